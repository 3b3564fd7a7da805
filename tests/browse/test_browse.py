import http.client
import shutil
from urllib.parse import urlsplit

import httpx
import pytest
from selenium.webdriver import Keys

from support.runs import browsing, cli, run, upload
from support.videos import scene_of
from vsum.browse.guard import Guard
from vsum.browse.serving import token_for

TOKEN = "a-token-for-the-tests"
both = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


def ask(url, path, method="GET", **headers):
    """The path goes as it is written, which a client library would tidy."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request(method, path, headers=headers)
    return connection.getresponse()


def state_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def plain(clips, tmp_path_factory):
    videos = shutil.copytree(clips, tmp_path_factory.mktemp("plain") / "in")
    shutil.copy(videos / "a.mp4", videos / "twin #?.mp4")
    run(videos, dest := videos.parent / "out", save=True)
    cli("copies", dest)
    (videos / "private.mp4").write_text("secret")
    (dest / "videos/a.mp4/notes.txt").write_text("secret")
    before = state_of(videos.parent)
    with browsing(dest) as url:
        yield url
    assert state_of(videos.parent) == before


@pytest.fixture(scope="module")
def served(searchable):
    with browsing(searchable) as url:
        yield url


def played_scene(page):
    page.evaluate("(video.playbackRate = video.defaultPlaybackRate = 0)")
    page.click("#play")
    page.expect("still.hidden && !video.seeking && video.readyState > 1")
    page.evaluate("Object.assign(video, {controls: false}).style.cssText = 'width: 320px; height: 180px'")
    page.evaluate("new Promise((resolve) => setTimeout(resolve, 300))")
    return scene_of(page.picture_of("video"), 12)


@both
def test_a_search_leads_to_its_moment_and_on_to_more_like_it(page, served):
    assert httpx.get(f"{served}/search?q=a", timeout=120).is_success  # the model loads
    page.open(served)
    page.find(".finder input").send_keys("a cup of coffee <i>", Keys.ENTER)
    page.shows("h1", "Find a moment")
    assert page.pictures("#videos img") > 5
    page.click("#videos a")
    assert played_scene(page) == 1
    page.click("#like")
    page.shows("h1", "Find a moment")
    page.pictures("#videos img")
    assert scene_of(page.picture_of("#videos li:nth-child(2) img"), 12) == 1


@both
def test_a_codec_that_the_browser_lacks_is_played_as_a_clip(page, served):
    page.open(f"{served}/videos/trips/old%20%3Cb%3E.avi/index.html#keyframe=2")
    assert played_scene(page) == 2
    page.says("#trouble", "a short, silent clip")


def test_copies_are_side_by_side(page, plain):
    page.open(plain)
    page.click(".finder a")
    page.shows(".pair .name", "a.mp4", "twin #?.mp4")
    page.evaluate(
        "Promise.all([...document.querySelectorAll('video')].map((each) => ((each.muted = true), each.play())))"
    )
    page.click(".pair div + div a")
    page.says("#copies", "a.mp4 is identical")
    assert "add --searchable" in httpx.get(f"{plain}/search?q=a+cat").text


def test_a_private_bucket_is_served_with_its_sources(page, clips, bucket):
    run(upload(clips, f"{bucket}/in"), f"{bucket}/out")
    with browsing(f"{bucket}/out") as url:
        page.open(f"{url}/videos/trips/c.mp4/index.html#keyframe=3")
        assert played_scene(page) == 3
        assert page.evaluate("video.src").startswith(f"{url}/source/")


@pytest.mark.parametrize(
    ("asked", "part"),
    [("10-19", slice(10, 20)), ("500-", slice(500, None)), ("-7", slice(-7, None)), ("0-99999999", slice(None))],
)
def test_a_source_comes_in_ranges(plain, clips, asked, part):
    response = ask(plain, "/source/trips/c.mp4", Range=f"bytes={asked}")
    assert (response.status, response.read()) == (206, (clips / "trips/c.mp4").read_bytes()[part])
    assert ask(plain, "/source/trips/c.mp4", Range="bytes=99999999-").status == 416


@pytest.mark.parametrize(
    "path",
    [
        "/vsum.toml",
        "/runs/copies.json",
        "/cache/archive/hashes.parquet",
        "/videos/a.mp4/notes.txt",
        "/videos/../vsum.toml",
        "/videos/a.mp4/%2e%2e/%2e%2e/vsum.toml",
        "/compare/../../in/private.mp4",
        "/source/private.mp4",
        "/source/trips/../private.mp4",
        "/clip/private.mp4?t=0",
        "/search?like=../in/private.mp4",
        "/videos/%00/%ff",
    ],
)
def test_nothing_is_served_but_pages_and_catalogued_sources(plain, path):
    assert ask(plain, path).status == 404


def test_it_answers_only_to_its_own_name_and_only_reads(plain):
    for host, status in {"localhost:1": 200, "[::1]": 200, "example.test": 403, "127.0.0.1.test": 403, "": 403}.items():
        assert ask(plain, "/", Host=host).status == status
    assert {ask(plain, "/index.html", method).status for method in ("POST", "PUT", "DELETE")} == {405}
    assert ask(plain, "/remarks.js").headers["Cross-Origin-Resource-Policy"] == "same-origin"
    assert {ask(plain, f"/clip/a.mp4?t={time}").status for time in ("-1", "nan", "99", "x")} == {400}


def test_any_address_but_loopback_gets_a_token_and_takes_no_strange_name():
    assert [token_for(host, None) for host in ("127.0.0.1", "::1", "localhost")] == [None] * 3
    assert all(len(token_for(host, None)) >= 32 for host in ("0.0.0.0", "", "192.0.2.7", "nas.test"))
    is_own = Guard(None, "0.0.0.0", TOKEN)._is_own
    assert [is_own(name) for name in ("192.0.2.7:80", "localhost", "example.test", "a@192.0.2.7")] == [1, 1, 0, 0]


def test_with_a_token_nobody_else_gets_in(clips, out):
    run(clips / "a.mp4", out)
    with browsing(out, "--token", TOKEN) as url, httpx.Client(base_url=url, follow_redirects=True) as client:
        paths = "/", "/source/a.mp4", "/search", "/?token=wrong", "/?token=é"
        assert {client.get(path).status_code for path in paths} == {401}
        assert str(client.get(f"/?token={TOKEN}").url) == f"{url}/"
        assert {client.get(path).status_code for path in paths} == {200}
