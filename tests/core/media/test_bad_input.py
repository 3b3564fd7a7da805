import random
import resource
import shutil
from functools import partial
from types import SimpleNamespace

import av
import pytest

import vsum
from support.runs import cli, counts, run
from support.videos import encode, number_of, scene, scene_of, write_sound, write_video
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


def zeroed(video, from_share, to_share):
    content = bytearray(video.read_bytes())
    start, end = int(len(content) * from_share), int(len(content) * to_share)
    content[start:end] = bytes(end - start)
    video.write_bytes(content)
    return video


@pytest.mark.parametrize("to_share", [1, 0.995])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("v.mkv", {}),
        ("v.flv", {}),
        ("v.webm", {"codec": "libvpx", "muxing": {"live": "1"}}),
        ("v.avi", {"codec": "mpeg4"}),
        ("v.wmv", {"codec": "wmv2"}),
        ("v.ts", {}),
    ],
)
def test_a_download_that_stalled_is_incomplete(tmp_path, name, options, to_share):
    summary = vsum.summarize(zeroed(write_video(tmp_path / name, SCENES, options=EVERY_2_S, **options), 0.6, to_share))
    assert not summary.complete
    assert [scene_of(frame) for frame in summary.frames()][:2] == [0, 1]


@pytest.mark.parametrize("name", ["v.mkv", "v.flv", "v.avi"])
def test_zeros_after_a_whole_video_are_no_damage(tmp_path, name):
    video = write_video(tmp_path / name, SCENES, options=EVERY_2_S)
    video.write_bytes(video.read_bytes() + bytes(200_000))
    assert vsum.summarize(video).complete


@pytest.mark.parametrize("codec", ["mpeg4", "msmpeg4"])
def test_past_a_hole_in_an_avi_the_times_are_still_right(tmp_path, codec):
    summary = vsum.summarize(zeroed(write_video(tmp_path / "v.avi", SCENES, codec, EVERY_2_S), 0.4, 0.6), keyframes=8)
    assert (summary.complete, summary.duration_s, scene_of(summary.frames()[-1])) == (False, 32, 3)
    assert [number_of(frame) for frame in summary.frames()] == [round(10 * k.time_s) for k in summary.keyframes]


def test_a_hole_in_an_avi_with_no_index_is_reported(tmp_path):
    video = zeroed(write_video(tmp_path / "v.avi", SCENES, "mpeg4", EVERY_2_S), 0.4, 0.6)
    video.write_bytes(video.read_bytes().replace(b"idx1", b"JUNK"))
    assert not vsum.summarize(video).complete


def test_an_avi_that_was_written_to_a_pipe_is_whole(tmp_path):
    with open(tmp_path / "v.avi", "wb") as file, av.open(SimpleNamespace(write=file.write), "w", "avi") as container:
        stream = container.add_stream("mpeg4", 10, width=320, height=180)
        for picture in [scene(0)] * 30:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    assert vsum.summarize(tmp_path / "v.avi").complete


def scrambled(content, size, place, bits):
    content = bytearray(content)
    content[place::size] = bytes(each | bits for each in content[place::size])
    return content


@pytest.mark.parametrize("kind", ["cenc", "fragments", "broken index", "fairplay", "broadcast", "dvd"])
def test_encrypted_video_is_called_so(tmp_path, kind):
    cipher = {"encryption_scheme": "cenc-aes-ctr", "encryption_key": "01" * 16, "encryption_kid": "02" * 16}
    name, options, change = {
        "cenc": ("v.mp4", {"muxing": cipher}, bytes),
        "fragments": ("v.mp4", {"muxing": cipher | {"movflags": "frag_keyframe"}}, bytes),
        "broken index": ("v.mp4", {"muxing": cipher}, lambda content: content.replace(b"stsz", b"senc")),
        "fairplay": ("v.mp4", {}, lambda content: b"drmi".join(content.rsplit(b"avc1", 1))),
        "broadcast": ("v.ts", {}, lambda content: scrambled(content, 188, 3, 0x80)),
        "dvd": ("v.vob", {"codec": "mpeg2video", "format": "dvd"}, lambda content: scrambled(content, 2048, 20, 0x10)),
    }[kind]
    video = write_video(tmp_path / name, SCENES[:2], **options)
    video.write_bytes(change(video.read_bytes()))
    with pytest.raises(vsum.VsumError, match="it is encrypted"):
        vsum.summarize(video)


def test_running_out_of_memory_is_not_held_against_a_video(tmp_path, out):
    video = write_video(tmp_path / "v.mp4", [(0, 0.3)], size=(7680, 4320), options={"preset": "ultrafast"})
    limit = partial(resource.setrlimit, resource.RLIMIT_DATA, (450 << 20,) * 2)
    for _ in range(2):
        assert "memory ran out" in cli("summarize", video, "--out", out, status=1, preexec_fn=limit).stderr
    assert vsum.summarize(video, out, settings={"export.max_side_px": 320}).complete
