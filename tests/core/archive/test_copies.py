import os
import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.runs import cli, report_of, run
from support.videos import FPS, SIZE, encode, scene
from vsum_core.algorithms.hashing import near_pairs
from vsum_core.archive.copies.finding import find_copies
from vsum_core.archive.prune import plan_pruning


def film(order=(0, 1, 2, 3, 4, 5), seconds=8):
    def moved(number, frame):
        move = np.float32([[1.2, 0, -frame * 0.6], [0, 1.2, -frame * 0.3]])
        return cv2.warpAffine(scene(number), move, SIZE, borderMode=cv2.BORDER_REFLECT)

    return [moved(number, frame) for number in order for frame in range(seconds * FPS)]


def lecture(seed):
    """A logo, and then one room in which someone walks about."""
    rng, frames = np.random.default_rng(seed), [scene(6)] * (5 * FPS)
    for x in np.interp(np.arange(35 * FPS), np.arange(0, 36 * FPS, 3 * FPS), rng.uniform(20, 300, 12)):
        frames.append(cv2.ellipse(scene(2).copy(), ((x, 120), (30, 90), 0), (240, 220, 200), -1))
    return frames


def deck(seed):
    """Slides on one template, which change at the same moments in every deck."""
    rng, frames = np.random.default_rng(seed), []
    for _ in range(6):
        slide = np.full((180, 320, 3), 245, np.uint8)
        slide[:30] = 30, 70, 120
        for row in range(5):
            words = "".join(rng.choice(list("aeio stnr hl"), rng.integers(10, 34)))
            cv2.putText(slide, words, (15, 55 + 25 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (30, 30, 30))
        frames += [slide] * (6 * FPS)
    return frames


def marked(frame):
    return cv2.rectangle(np.ascontiguousarray(frame[6:-12, 20:-10]), (200, 130), (280, 155), (255, 255, 255), -1)


ALTERED = {
    "small.webm": lambda frame: cv2.resize(frame, (160, 90), interpolation=cv2.INTER_AREA),
    "boxed.mp4": lambda frame: cv2.copyMakeBorder(cv2.resize(frame, (240, 136)), 22, 22, 40, 40, cv2.BORDER_CONSTANT),
    "bright.mp4": lambda frame: cv2.convertScaleAbs(frame, alpha=1.1, beta=25),
    "marked.mp4": marked,
}


@pytest.fixture(scope="module")
def dest(tmp_path_factory):
    videos, frames = tmp_path_factory.mktemp("copies") / "in", film()
    encode(videos / "film.mp4", frames, options={"crf": "14"})
    shutil.copy(videos / "film.mp4", videos / "twin <b>.mp4")
    for name, alter in ALTERED.items():
        codec = ("libvpx", {"deadline": "realtime"}) if name.endswith("webm") else ("libx264", {"g": "37"})
        encode(videos / name, map(alter, frames), *codec)
    encode(videos / "excerpt.mp4", frames[133:343])
    encode(videos / "recut.mp4", film((5, 4, 2, 3, 0, 1)))
    for seed in 1, 2:
        encode(videos / f"lecture {seed}.mp4", lecture(seed))
        encode(videos / f"deck {seed}.mp4", deck(seed))
        encode(videos / f"black {seed}.mp4", [scene(0) * 0] * (25 + seed) * FPS)
    encode(videos / "lecture 1 again.mp4", map(ALTERED["small.webm"], lecture(1)[73:]))
    run(videos, videos.parent / "out")
    return videos.parent / "out"


def test_copies_are_found_and_what_only_shares_a_room_a_template_or_a_logo_is_not(dest):
    found = report_of("copies", dest)
    of_the_film = {pair["other"]: pair for pair in found["pairs"] if pair["video"] == "film.mp4"}
    kinds = dict.fromkeys(ALTERED, "copy") | {"twin <b>.mp4": "identical", "excerpt.mp4": "excerpt"}
    assert {name: pair["kind"] for name, pair in of_the_film.items()} == kinds
    assert [of_the_film["excerpt.mp4"][end] for end in ("start_s", "end_s")] == pytest.approx([13.3, 34.3], abs=1)
    others = [(pair["video"], pair["other"]) for pair in found["pairs"] if pair["other"] not in kinds]
    assert others == [("lecture 1.mp4", "lecture 1 again.mp4")]
    group = found["groups"][0]
    assert (group["best"], set(group["others"])) == ("film.mp4", set(kinds))
    assert group["spare_bytes"] == sum((dest.parent / "in" / name).stat().st_size for name in kinds)
    assert "excerpt.mp4: an excerpt, from 0:13 to 0:34" in cli("copies", dest).stdout


def test_they_are_found_from_the_cache_and_each_page_lists_its_own(dest, tmp_path, page):
    (dest.parent / "in").rename(tmp_path / "away")
    try:
        assert not find_copies(str(dest)).failures
    finally:
        (tmp_path / "away").rename(dest.parent / "in")
    page.open(dest / "videos/film.mp4/index.html")
    page.says("#copies", "twin <b>.mp4 is identical")
    page.click("#copies [href*=excerpt]")
    page.says("#copies", "film.mp4 is the longer video, which has this from 0:13")


def test_a_pruned_copy_leaves_the_pages(archive, out):
    shutil.copy(archive / "a.mp4", archive / "twin.mp4")
    (archive / "link.mp4").symlink_to(archive / "a.mp4")
    run(archive, out)
    assert find_copies(str(out)).spare_bytes == (archive / "a.mp4").stat().st_size
    assert "twin.mp4" in (out / "remarks.js").read_text()
    (archive / "twin.mp4").unlink()
    plan_pruning(str(out), gone=True).carry_out()
    assert "twin.mp4" not in (out / "remarks.js").read_text()


def test_a_copy_whose_name_is_not_utf_8_is_linked_by_its_bytes(archive, out):
    shutil.copy(archive / "a.mp4", archive / os.fsdecode(b"caf\xe9.mp4"))
    run(archive, out)
    find_copies(str(out))
    assert '"caf%E9.mp4"' in (out / "remarks.js").read_text()


@given(st.integers(0, 999), st.integers(0, 6))
def test_near_hashes_meet_and_others_do_not(seed, flips):
    rng = np.random.default_rng(seed)
    hashes = rng.integers(0, 2**64, (30, 8), np.uint64)
    hashes[17] = hashes[4] ^ np.uint64(sum(1 << int(bit) for bit in rng.permutation(64)[:flips]))
    pairs, votes = near_pairs(hashes.ravel(), np.repeat(np.arange(30), 8))
    assert pairs[votes > 1].tolist() == [[4, 17]]
