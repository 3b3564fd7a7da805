"""The formats that rest on shots, read back with OpenTimelineIO's adapters and with FFmpeg."""

import csv
from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import pytest
import webvtt
from hypothesis import given
from hypothesis import strategies as st

import vsum
from support.videos import number_of, scene_of, with_tags, write_video
from vsum_core.media.facts import nominal_rate
from vsum_core.render.timecode import Counter

NTSC = Fraction(30000, 1001)
CUTS = [0, 210, 420, 630, 840]
FORMATS = {"render.formats": "shots,edl,otio,chapters,preview"}


@pytest.fixture(scope="module", params=[(NTSC, "00:59:50;00"), (NTSC, "10:00:00:00"), (Fraction(25), "01:02:03:04")])
def film(request, tmp_path_factory):
    """Four shots of 210 frames, with sound. The third is the first again."""
    (rate, timecode), folder = request.param, tmp_path_factory.mktemp("film")
    silent = write_video(folder / "silent.mov", [(number, 210 / rate) for number in (0, 1, 0, 2)], fps=rate)
    video = with_tags(silent, folder / "my\nfilm.mov", {"timecode": timecode}, sound=True)
    return vsum.summarize(video, folder / "out", settings=FORMATS), folder / "out/videos" / video.name, rate, timecode


@pytest.mark.parametrize("name", ["timeline.otio", "timeline.edl"])
def test_a_timeline_has_a_clip_a_shot_from_the_sources_timecode(otio, film, name):
    summary, folder, rate, timecode = film
    timeline = otio.adapters.read_from_file(str(folder / name), **{"rate": float(rate)} if "edl" in name else {})
    origin = otio.opentime.from_timecode(timecode, float(rate)).value
    assert [track.kind for track in timeline.tracks] == ["Video", "Audio"]
    for track in timeline.tracks:
        ranges = [clip.source_range for clip in track]
        assert [(each.start_time.value - origin, each.duration.value) for each in ranges] == [
            (n, 210) for n in CUTS[:-1]
        ]
        assert {each.start_time.rate for each in ranges} == {float(rate)}
    markers = [marker.marked_range.start_time.value - origin for clip in timeline.tracks[0] for marker in clip.markers]
    if ";" not in timecode or "otio" in name:  # the EDL adapter passes over a marker in drop-frame
        assert markers == [number_of(frame) for frame in summary.frames()]


def test_the_shot_list_has_timecodes_and_each_shots_keyframe(otio, film):
    summary, folder, rate, timecode = film
    with open(folder / "shots.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    origin = otio.opentime.from_timecode(timecode, float(rate))
    codes = [(origin + otio.opentime.RationalTime(n, rate)).to_timecode(rate, ";" in timecode) for n in CUTS]
    assert [(row["timecode_in"], row["timecode_out"]) for row in rows] == list(pairwise(codes))
    assert [scene_of(summary.frame(int(row["keyframe"]) - 1)) for row in rows] == [0, 1, 0, 2]
    assert ("FCM: DROP FRAME" in (folder / "timeline.edl").read_text()) == (";" in timecode)


def test_chapters_start_on_cuts_and_are_numbered_in_order(film):
    _, folder, rate, _ = film
    cues = webvtt.read(str(folder / "chapters.vtt"))
    assert [cue.text for cue in cues] == ["Scene 1", "Scene 2", "Scene 3", "Scene 4"]
    assert [float(cue.start[-6:]) for cue in cues] == pytest.approx([n / rate for n in CUTS[:-1]], abs=1e-3)


def test_the_preview_is_a_moment_around_each_keyframe_and_crosses_no_cut(film):
    summary, folder, *_ = film
    with av.open(folder / "preview.mp4") as container:
        (stream,) = container.streams
        assert (stream.cctx.name, stream.cctx.format.name) == ("h264", "yuv420p")
        numbers = np.array([number_of(frame.to_ndarray(format="rgb24")) for frame in container.decode(stream)])
    moments = np.split(numbers, 1 + np.flatnonzero(np.diff(numbers) != 1))
    assert all(number_of(frame) in moment for frame, moment in zip(summary.frames(), moments, strict=True))
    assert all(len(set(moment // 210)) == 1 and len(moment) > 30 for moment in moments)
    assert (content := (folder / "preview.mp4").read_bytes()).index(b"moov") < content.index(b"mdat")


def test_a_moment_is_no_longer_than_its_shot(tmp_path, out):
    video = write_video(tmp_path / "v.mp4", [(number, 0.6) for number in range(5)], fps=25)
    summary = vsum.summarize(video, out, settings=FORMATS)
    with av.open(out / "videos/v.mp4/preview.mp4") as container:
        scenes = [scene_of(frame.to_ndarray(format="rgb24")) for frame in container.decode()]
    assert scenes == [scene_of(frame) for frame in summary.frames() for _ in range(15)]


def test_a_silent_video_has_no_audio_track(otio, clips, out):
    vsum.summarize(clips / "a.mp4", out, settings=FORMATS)
    assert len(otio.adapters.read_from_file(str(out / "videos/a.mp4/timeline.otio")).tracks) == 1


@given(st.integers(0, 2_000_000), st.sampled_from([(NTSC, ";"), (2 * NTSC, ";"), (NTSC, ":"), (Fraction(24), ":")]))
def test_timecodes_agree_with_opentimelineio(otio, frame, kind):
    rate, mark = kind
    expected = otio.opentime.RationalTime(frame, rate).to_timecode(rate, mark == ";")
    assert Counter(rate, start=f"00:00:00{mark}00").timecode(frame) == expected
    assert Counter(rate, start=expected).origin == frame


def test_a_rate_that_strays_a_little_is_the_nominal_one():
    assert list(map(nominal_rate, [30.0003, 29.98, 23.976, 24.98, 12.5])) == [30, NTSC, NTSC * 4 / 5, 25, 12.5]
