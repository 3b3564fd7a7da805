import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.runs import report_of, run
from support.videos import scene, write_video
from vsum_core.render.templates import fill

AWKWARD = "<img src=x onerror=alert(1)> \"a'&#%?.webm"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def site(clips, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(clips, folder / "in")
    write_video(
        folder / "in/<" / f"script>{AWKWARD}", [(0, 4), (scene(1) // 10, 3), (2, 4)], "libvpx", {"deadline": "realtime"}
    )
    (folder / "in/<b>broken.mp4").write_bytes(b"")
    run(folder / "in", folder / "out")
    return folder / "out"


@pytest.fixture
def page(browser):
    """A page on which no script fails, no alert opens, and nothing is asked of a network."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    yield page
    page.close()
    assert not faults


def pictures_load(page):
    return page.evaluate(
        "Promise.all([...document.querySelectorAll('main img')].map(i => i.decode())).then(all => all.length)"
    )


def test_the_archive_is_searched_sorted_and_filtered_and_shows_its_failures(page, site):
    page.goto((site / "index.html").as_uri())
    names = page.locator("#videos .name")
    expect(names).to_have_text([f"</script>{AWKWARD}", "a.mp4", "b.MKV", "trips/c.mp4"])
    assert pictures_load(page) == 4
    expect(page.locator("#problems td")).to_have_text(["<b>broken.mp4", "failed", "the file is empty"])
    page.select_option("#sort", "longest")
    expect(names.first).to_have_text("trips/c.mp4")
    page.fill("#search", "mkv")
    expect(names).to_have_text(["b.MKV"])
    page.fill("#search", "")
    page.select_option("#folder", "trips/")
    expect(names).to_have_text(["trips/c.mp4"])


def test_a_videos_page_works_by_keyboard_plays_the_source_and_says_why(page, site):
    page.goto((site / "index.html").as_uri())
    page.locator("#videos a").first.press("Enter")
    expect(page.locator("h1")).to_have_text(f"</script>{AWKWARD}")
    assert pictures_load(page) == 2
    page.locator(".frames a").first.press("Enter")
    page.keyboard.press("ArrowRight")
    expect(page.locator("output")).to_contain_text("Keyframe 2")
    page.click("#play")
    assert page.evaluate("document.querySelector('video').currentTime") >= 7
    page.keyboard.press("Escape")
    expect(page.locator(".frames a").last).to_be_focused()
    page.click("#why summary")
    expect(page.locator("#why")).to_contain_text("too dark to make out")
    page.click("text=All videos")
    expect(page.locator("h1")).to_have_text("Storyboards")


@pytest.mark.parametrize("name", ["index.html", "videos/trips/c.mp4/index.html"])
def test_pages_fit_a_phone_and_follow_the_colour_scheme(page, site, name):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((site / name).as_uri())
    page.evaluate("document.querySelector('details').open = true")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_ten_thousand_videos_are_drawn_a_screenful_at_a_time(page, tmp_path):
    videos = [[f"{n % 50}/clip {n}.mp4", None, "index.html", "strip.jpg", n, 5, 1, n] for n in range(10_000)]
    (tmp_path / "index.html").write_bytes(fill("archive.html", videos=videos, problems=[], total_s=1, keyframes=1))
    page.goto((tmp_path / "index.html").as_uri())
    expect(page.locator("#videos li")).to_have_count(50)
    page.keyboard.press("End")
    expect(page.locator("#videos li").nth(99)).to_be_attached()
    page.fill("#search", "clip 9999")
    expect(page.locator("#videos li")).to_have_count(1)


def test_compare_shows_every_combination_and_leaves_the_summary_alone(page, archive, out):
    run(archive, out)
    before = (out / "videos/a.mp4/summary.json").read_bytes(), list(out.glob("cache/*/decode.*"))
    result = report_of(
        "compare", archive / "a.mp4", "--out", out, "--vary", "method=story,uniform", "--vary", "keyframes=1,auto,4"
    )
    assert [len(trial["times_s"]) for trial in result["trials"]] == [1, 3, 4, 1, 2, 4]
    assert result["trials"][0]["fidelity"] < result["trials"][1]["fidelity"]
    assert ((out / "videos/a.mp4/summary.json").read_bytes(), list(out.glob("cache/*/decode.*"))) == before
    page.goto(f"file://{result['page']}")
    assert pictures_load(page) == 15
