import uuid

import pytest
from selenium.webdriver import Keys

import vsum
from support import servers
from support.runs import upload
from support.videos import FPS, number_of, scene, write_video

AWKWARD = "<img src=x onerror=alert(1)> \"a'&#%?.webm"
SCENES = [(0, 7), (1, 7), (2, 7)]
VP8 = "libvpx", {"deadline": "realtime"}
both = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """The page of a video with a dark spell, and a return to its first scene."""
    folder = tmp_path_factory.mktemp("film")
    video = write_video(folder / AWKWARD, [(0, 7), (scene(1) // 10, 3), (2, 7), (0, 4)], *VP8)
    vsum.summarize(video, folder / "out", settings={"export.max_side_px": 200, "render.formats": "sheet,html,csv"})
    return folder / "out/videos" / AWKWARD / "index.html"


def played_frame(page, keyframe=2):
    """The number of the frame at which Play starts. The video is held there."""
    page.click(f".frames [data-number='{keyframe}']")
    page.evaluate("(video.playbackRate = video.defaultPlaybackRate = 0)")
    page.click("#play")
    page.expect("$('#trouble').textContent || (still.hidden && !video.seeking && video.readyState > 1)")
    page.evaluate("Object.assign(video, {controls: false}).style.cssText = 'width: 320px; height: 180px'")
    page.evaluate("new Promise((resolve) => setTimeout(resolve, 300))")
    return number_of(page.picture_of("video"))


def second_still(summary):
    return round(summary.keyframes[1].time_s * FPS)


@both
@pytest.mark.parametrize(("name", "codec"), [("a.mp4", ()), ("a.webm", VP8), ("a.mkv", ("libx264", {"bf": "0"}))])
def test_play_starts_on_the_very_frame_of_the_still_though_the_file_starts_late(page, tmp_path, out, name, codec):
    video = write_video(tmp_path / name, SCENES, *codec, ticks=lambda number: number + 10 * FPS)
    summary = vsum.summarize(video, out)
    page.open(out / "videos" / name / "index.html")
    assert played_frame(page) == number_of(summary.frame(1)) == second_still(summary)


@both
@pytest.mark.parametrize("sends_ranges", [True, False])
def test_it_plays_from_a_web_server(page, tmp_path, sends_ranges):
    summary = vsum.summarize(write_video(tmp_path / "a.mp4", SCENES), tmp_path / "out")
    with servers.web_server(tmp_path, sends_ranges) as server:
        page.open(f"{server.url}/out/videos/a.mp4/index.html")
        assert played_frame(page) == second_still(summary)


@both
def test_pages_and_sources_work_from_a_bucket(page, clips, s3_server):
    place = f"{servers.PUBLIC_BUCKET}/{uuid.uuid4().hex}"
    summary = vsum.summarize(upload(clips, f"s3://{place}/in") + "/a.mp4", f"s3://{place}/out")
    page.open(f"{s3_server.url}/{place}/out/index.html")
    assert page.pictures("#videos img") == 1
    page.click("#videos a")
    page.shows("h1", "a.mp4")
    assert played_frame(page) == second_still(summary)


@pytest.mark.parametrize("way", ["link", "far/away/out"])
def test_it_plays_through_and_past_a_link_to_the_dest(page, tmp_path, way):
    (tmp_path / "far/away/out").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "far/away/out")
    summary = vsum.summarize(write_video(tmp_path / "a.mp4", SCENES), tmp_path / "link")
    page.open(tmp_path / way / "videos/a.mp4/index.html")
    assert played_frame(page) == second_still(summary)


@both
@pytest.mark.parametrize(("name", "why"), [("gone.mp4", "it has been moved"), ("a.avi", "cannot play mpeg4")])
def test_a_source_that_cannot_be_played_is_explained(page, tmp_path, out, name, why):
    vsum.summarize(video := write_video(tmp_path / name, SCENES, "mpeg4"), out)
    (tmp_path / "gone.mp4").unlink(missing_ok=True)
    page.open(f"{(out / 'videos' / name / 'index.html').as_uri()}#keyframe=1")
    page.click("#play")
    page.says("#trouble", why)
    page.says("#trouble", str(video))


@both
def test_it_works_by_keyboard_and_back_closes_the_viewer(page, film):
    page.open(film)
    page.shows("h1", AWKWARD)
    page.find(".frames a").send_keys(Keys.ENTER)
    page.press(Keys.RIGHT)
    page.says("output", "Keyframe 2")
    page.expect("location.hash", "#keyframe=2")
    page.press(Keys.SPACE)
    page.expect("video.currentTime > current.time + 0.3")
    page.press(Keys.SPACE)
    page.expect("video.paused && video.currentTime > current.time + 0.3")
    page.driver.back()
    page.expect("[dialog.open, location.hash, document.activeElement.dataset.number]", [False, "", "2"])
    page.driver.forward()
    page.says("output", "Keyframe 2")
    page.press(Keys.ESCAPE)
    page.expect("[dialog.open, location.hash]", [False, ""])
    page.click("header a")
    page.shows("h1", "Storyboards")


def test_a_link_opens_its_keyframe(page, film):
    page.open(f"{film.as_uri()}#keyframe=2")
    page.says("output", "Keyframe 2")
    page.click("#close")
    page.expect("[dialog.open, location.href]", [False, film.as_uri()])


def test_it_gives_the_videos_own_size_and_links_to_the_exports(page, film):
    page.open(film)
    page.says(".facts", "320×180")
    page.shows(".files a", "keyframes.csv", "storyboard.jpg", "summary.json")
    assert page.evaluate("performance.getEntriesByType('resource').every(({name}) => name.startsWith('file:'))")


def test_it_shows_what_was_merged_and_left_out(page, film):
    page.open(film)
    page.click("#why summary")
    page.says(".reason", "Merged with keyframe 1")
    page.says("#why", "too dark to make out")
    servers.wait_for(lambda: page.picture_of(".reason .sample").mean() == pytest.approx(scene(0).mean(), abs=6), 20)
    assert page.picture_of("#why > .samples .sample").mean() < 30


def test_on_a_phone_the_filmstrip_stays_in_view(page, film):
    page.resize(360, 400)
    page.open(film)
    page.shows("#timeline .badge", "1", "2", "1")
    page.evaluate("($('#why').open = true, scrollTo(0, 1e4))")
    page.expect("[scrollY > 300, timeline.getBoundingClientRect().top]", [True, 0])
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
