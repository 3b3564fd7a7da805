from fractions import Fraction

import numpy as np
import pytest

import vsum
from support.videos import encode, repeat, scene, scene_of, write_video
from vsum_core.engine.registry import registry

pytestmark = pytest.mark.parametrize("method", registry().methods)


def test_one_frame_gives_one_keyframe(tmp_path, method):
    summary = vsum.summarize(encode(tmp_path / "v.mp4", [scene(0)]), method=method)
    assert [keyframe.time_s for keyframe in summary.keyframes] == [0]


@pytest.mark.parametrize("picture", [scene(1), np.zeros_like(scene(1))], ids=["still", "black"])
def test_one_scene_gives_one_keyframe(tmp_path, method, picture):
    assert len(vsum.summarize(encode(tmp_path / "v.mp4", [picture] * 140), method=method).keyframes) == 1


@pytest.mark.parametrize("count", [1, 2, 4, 9])
def test_a_count_is_met_exactly_and_the_spans_cover_the_video_once(clips, method, count):
    summary = vsum.summarize(
        clips / "trips/c.mp4", method=method, keyframes=count, settings={"decode.sampling": "even"}
    )
    spans = sorted((span.start_s, span.end_s) for keyframe in summary.keyframes for span in keyframe.spans)
    assert len({keyframe.time_s for keyframe in summary.keyframes}) == count
    assert [start for start, _ in spans] + [28] == [0] + [end for _, end in spans]
    assert all(any(span.start_s <= k.time_s < span.end_s for span in k.spans) for k in summary.keyframes)
    if count == 4:
        assert [scene_of(frame) for frame in summary.frames()] == [5, 0, 3, 1]


def test_a_count_is_met_on_a_black_video_too(tmp_path, method):
    video = encode(tmp_path / "v.mp4", [np.zeros_like(scene(0))] * 100)
    assert len(vsum.summarize(video, method=method, keyframes=5).keyframes) == 5


def test_a_count_past_the_samples_is_made_up_and_one_past_the_frames_says_so(tmp_path, method):
    video = write_video(tmp_path / "v.mp4", [(0, 3), (1, 3)])
    assert len(vsum.summarize(video, method=method, keyframes=20).keyframes) == 20
    with pytest.warns(UserWarning, match="fewer than 70 keyframes"):
        assert len(vsum.summarize(video, method=method, keyframes=70).keyframes) == 60


@pytest.fixture(scope="module")
def ten_hours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    frames = [scene(number // 10, (96, 54)) for number in range(60)]
    return repeat(encode(folder / "part.mp4", frames, options={"g": "1"}, fps=Fraction(1, 10)), folder / "v.mp4", 60)


def test_ten_hours_give_a_storyboard(ten_hours, method):
    summary = vsum.summarize(ten_hours, ten_hours.parent / "out", method=method)
    assert summary.duration_s == pytest.approx(36_000)
    # sparse gives each of the 360 stays a keyframe or a few; the others merge returns or follow the length rule.
    assert len(summary.keyframes) in (range(360, 3 * 360) if method == "sparse" else range(6, 120))
