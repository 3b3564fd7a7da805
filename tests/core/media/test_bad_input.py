import random
import shutil

import pytest

import vsum
from support.runs import counts, run
from support.videos import encode, scene, scene_of, write_sound, write_video
from vsum_core.stages import decode

SCENES = [(0, 8), (1, 8), (2, 8), (3, 8)]
EVERY_2_S = {"g": "20", "sc_threshold": "0"}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("v.mp4", {"muxing": {"movflags": "faststart"}}),
        ("v.mp4", {"muxing": {"movflags": "frag_keyframe+empty_moov"}}),
        ("v.mkv", {}),
        ("v.avi", {"codec": "mpeg4"}),
        ("v.wmv", {"codec": "wmv2"}),
    ],
)
def test_a_file_that_is_cut_short_is_summarized_as_far_as_it_goes(tmp_path, name, options):
    video = write_video(tmp_path / name, SCENES, options=EVERY_2_S, **options)
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 6 // 10])
    summary = vsum.summarize(video)
    assert not summary.complete
    assert "cut short" in summary.incomplete_reason
    assert [scene_of(frame) for frame in summary.frames()][:2] == [0, 1]
    assert summary.duration_s < 26


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv", "v.ts"])
def test_damage_in_the_middle_is_reported_and_what_follows_is_still_summarized(tmp_path, name):
    video = write_video(tmp_path / name, SCENES, options=EVERY_2_S | {"crf": "12"})
    content = bytearray(video.read_bytes())
    content[len(content) * 2 // 5 : len(content) * 3 // 5] = bytes(len(content) * 3 // 5 - len(content) * 2 // 5)
    video.write_bytes(content)
    summary = vsum.summarize(video)
    assert not summary.complete
    assert {0, 3} <= {scene_of(frame) for frame in summary.frames()}


@pytest.mark.parametrize("seed", range(12))
def test_random_damage_gives_a_summary_or_a_reason_and_never_an_internal_error(clips, tmp_path, seed):
    rng, name = random.Random(seed), ["a.mp4", "b.MKV"][seed % 2]
    content = bytearray((clips / name).read_bytes())
    for _ in range(10):
        content[rng.choice([rng.randrange(len(content)), rng.randrange(-2500, 900)])] = rng.randrange(256)
    (tmp_path / name).write_bytes(content)
    run(tmp_path / name, tmp_path / "out")
    assert set(counts(run(tmp_path / name, tmp_path / "out"))) <= {"up_to_date", "known_bad", "skipped"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"<html>Not found</html>", "a web page"),
        (b"ffconcat version 1.0\nfile neighbour.bin\n", "a playlist"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:30\n#EXTINF:30,\nneighbour.bin\n#EXT-X-ENDLIST\n", "a playlist"),
        (b"just some words\n" * 500, "no video format"),
    ],
)
def test_what_is_no_video_fails_with_its_cause_and_opens_nothing_else(clips, tmp_path, monkeypatch, content, cause):
    shutil.copy(clips / "a.mp4", tmp_path / "neighbour.bin")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "v.mp4").write_bytes(content)
    with pytest.raises(vsum.VsumError, match=cause):
        vsum.summarize(tmp_path / "v.mp4")


def test_an_mp4_without_its_index_says_so(clips, tmp_path):
    (tmp_path / "v.mp4").write_bytes((clips / "a.mp4").read_bytes()[:20_000])
    with pytest.raises(vsum.VsumError, match="moov"):
        vsum.summarize(tmp_path / "v.mp4")


def test_sound_alone_is_skipped(tmp_path, out):
    report = run(write_sound(tmp_path / "sound.mp4"), out)
    assert counts(report) == {"skipped": 1}
    assert report.skipped[0].reason == "it has no video stream"


def test_a_picture_past_the_limit_is_refused_from_its_header(tmp_path):
    (tmp_path / "v.y4m").write_bytes(b"YUV4MPEG2 W12000 H12000 F25:1 Ip C420\nFRAME\n" + bytes(1000))
    with pytest.raises(vsum.VsumError, match="12000x12000 is past the limit"):
        vsum.summarize(tmp_path / "v.y4m")


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv"])
def test_too_many_samples_are_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(decode, "MAX_SAMPLES", 600)
    video = encode(tmp_path / name, [scene(0, (32, 32))] * 1100, options={"g": "1"}, ticks=lambda number: 40 * number)
    with pytest.raises(vsum.VsumError, match="limit of 600 samples"):
        vsum.summarize(video)
