import os
import shutil

import numpy as np
import pytest
from selenium.webdriver import Keys

from support.runs import run
from support.servers import wait_for, web_server
from support.videos import scene_of, write_sound, write_video
from vsum_core.render.templates import fill

AWKWARD = "</script><img src=x onerror=alert(1)> \"a'&#%?.webm"
FOREIGN = "Łódź Straße Anna’s ΟΔΟΣΑ.mp4"
NAMES = "#videos .name"
both = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


@pytest.fixture(scope="module")
def site(clips, tmp_path_factory):
    videos = shutil.copytree(clips, tmp_path_factory.mktemp("site") / "in")
    write_video(videos / AWKWARD, [(0, 4), (2, 4)], "libvpx", {"deadline": "realtime"})
    write_video(videos / FOREIGN, [(6, 3)])
    write_sound(videos / "trips/song.mp4")
    (videos / "<b>broken.mp4").write_bytes(b"")
    os.truncate(videos / "b.MKV", (videos / "b.MKV").stat().st_size * 9 // 10)
    os.utime(videos / "a.mp4", (2e9, 2e9))
    run(videos, videos.parent / "out")
    return videos.parent / "out"


@both
def test_it_is_searched_sorted_and_filtered(page, site):
    page.open(site / "index.html")
    page.shows(NAMES, AWKWARD, "a.mp4", "b.MKV", FOREIGN, "trips/c.mp4", "<b>broken.mp4", "trips/song.mp4")
    assert page.pictures("#videos img") == 5
    for sort, first in ("longest", "trips/c.mp4"), ("newest", "a.mp4"):
        page.fill("[name=sort]", sort)
        page.shows("#videos li:first-child .name", first)
    for words in "lodz", "STRASSE", "anna's", "οδος":
        page.fill("[name=q]", words)
        page.shows(NAMES, FOREIGN)
    page.fill("[name=q]", "broken")
    page.shows("#videos .why", "failed: the file is empty")
    page.fill("[name=q]", "")
    page.fill("[name=folder]", "trips/")
    page.shows(NAMES, "trips/c.mp4", "trips/song.mp4")


def test_it_counts_each_kind_of_trouble_and_shows_its_reasons(page, site):
    page.open(site / "index.html")
    page.shows("#kinds button", "1 failed", "1 incomplete", "1 skipped")
    page.click("[value=incomplete]")
    page.shows(NAMES, "b.MKV")
    page.says("#videos .why", "the file is cut short")


def test_it_lists_the_videos_that_a_time_budget_left(page, archive, out):
    run(archive, out, time_budget_s=0)
    page.open(out / "index.html")
    page.shows("#kinds button", "2 waiting")
    run(archive, out)
    page.driver.refresh()
    page.shows("#kinds button")


@both
def test_back_finds_the_list_as_it_was_left(page, site):
    page.open(site / "index.html")
    for name, value in {"q": "mp4", "folder": "trips/", "sort": "longest"}.items():
        page.fill(f"[name={name}]", value)
    page.click("#videos a")
    page.shows("h1", "trips/c.mp4")
    page.driver.back()
    page.shows(NAMES, "trips/c.mp4", "trips/song.mp4")
    page.expect("[$('[name=q]').value, location.hash]", ["mp4", "#q=mp4&folder=trips%2F&sort=longest"])


@both
def test_behind_a_cache_a_reload_shows_a_replaced_video(page, tmp_path):
    def poster():
        page.pictures("#videos img")
        return scene_of(page.picture_of("#videos img"), 12)

    video = write_video(tmp_path / "in/a.mp4", [(1, 4)])
    run(video, tmp_path / "out")
    os.utime(tmp_path / "out/index.html", (1e9, 1e9))  # the server's dates are in whole seconds
    with web_server(tmp_path, headers={"Cache-Control": "max-age=3600"}) as server:
        page.open(f"{server.url}/out/index.html")
        assert poster() == 1
        page.click("#videos a")
        page.says(".facts", "0:04")
        page.driver.back()
        run(write_video(video, [(3, 6)]), tmp_path / "out")
        page.driver.refresh()
        assert poster() == 3
        page.click("#videos a")
        page.says(".facts", "0:06")


def test_a_video_that_was_replaced_by_a_damaged_file_says_so_on_both_pages(page, archive, out):
    run(archive, out)
    (archive / "a.mp4").write_bytes(b"")
    run(archive, out)
    page.open(out / "index.html")
    page.says("#videos a", "failed: the file is empty; its storyboard is of the file that was there before")
    page.click("#videos a")
    page.says("#remark", "Failed: the file is empty")


@both
@pytest.mark.parametrize("formats", ["html", "html,preview"])
def test_a_poster_moves_under_the_pointer(page, clips, out, formats):
    run(clips / "a.mp4", out, {"render.formats": formats})
    page.open(out / "index.html")
    page.pictures("#videos img")
    page.hover("#videos a")
    seen = set()
    wait_for(lambda: seen.add(scene_of(page.picture_of(".picture"), 14)) or seen >= {0, 1, 2}, 30)
    assert page.evaluate("$$('.picture video').length") == ("preview" in formats)


def test_on_a_phone_strips_scroll_and_the_page_does_not(page, site):
    page.resize(360, 700)
    for view in "", "strips":
        page.open(f"{(site / 'index.html').as_uri()}#view={view}&q=c.mp4")
        page.pictures("#videos img")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("($('.picture').scrollLeft = 40, $('.picture').scrollLeft)") == 40


def test_it_follows_the_colour_scheme(page, site):
    page.open(site / "index.html")
    levels = []
    for scheme in "dark", "light":
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        levels.append(np.median(page.picture_of("header")))
    assert levels[0] < 50 < 200 < levels[1]


def test_ten_thousand_videos_are_drawn_a_screenful_at_a_time(page, tmp_path):
    videos = [{"name": f"{n % 50}/clip {n}.mp4", "seconds": n, "count": 5} for n in range(10_000)]
    (tmp_path / "index.html").write_bytes(
        fill("archive.html", videos=videos, troubles={}, usual={}, total_s=1, keyframes=1)
    )
    page.open(tmp_path / "index.html")
    page.expect("$$('#videos li').length", 60)
    page.press(Keys.END)
    page.expect("$$('#videos li').length >= 120 && scrollY > 2000")
    page.evaluate("$$('#videos a')[40].focus()")
    for _ in range(24):
        page.evaluate("document.activeElement.closest('li').previousSibling.firstChild.focus()")
        page.expect("document.activeElement.getBoundingClientRect().top >= $('form').getBoundingClientRect().bottom")
    page.fill("[name=sort]", "longest")
    page.expect("scrollY", 0)
    page.fill("[name=q]", "clip 9999")
    page.shows(NAMES, "49/clip 9999.mp4")
