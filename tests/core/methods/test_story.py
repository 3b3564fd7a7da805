import cv2
import numpy as np
import pytest

import vsum
from support.runs import ROOT
from support.videos import FPS, SIZE, encode, scene, scene_of, write_video

CAMERA = {"g": "10", "sc_threshold": "0", "bf": "0"}
FLAWS = {
    "dark": lambda picture: picture // 9,
    "blown out": lambda picture: cv2.add(picture, (190, 190, 190)),
    "blurred": lambda picture: cv2.GaussianBlur(picture, (0, 0), 4),
    "smeared": lambda picture: cv2.blur(picture, (45, 1)),
    "tilted": lambda picture: cv2.warpAffine(
        picture, cv2.getRotationMatrix2D((160, 90), 20, 1), SIZE, borderMode=cv2.BORDER_REFLECT
    ),
}


def shown(video, **options):
    return [scene_of(frame) for frame in vsum.summarize(video, **options).frames()]


def times(video, **options):
    return np.array([keyframe.time_s for keyframe in vsum.summarize(video, **options).keyframes])


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_spell_of_flawed_frames_never_stands_for_a_scene(tmp_path, flaw):
    scenes = [(0, 8), (FLAWS[flaw](scene(1)), 6), (1, 9), (2, 8)]
    assert shown(write_video(tmp_path / "v.mp4", scenes, options=CAMERA)) == [0, 1, 2]


def test_a_dissolve_gets_no_keyframe(tmp_path):
    mixes = [(cv2.addWeighted(scene(0), 1 - share, scene(2), share, 0), 0.1) for share in np.linspace(0.2, 0.8, 20)]
    assert shown(write_video(tmp_path / "v.mp4", [(0, 5.5), *mixes, (2, 6)], options=CAMERA)) == [0, 2]


@pytest.mark.parametrize("flaw", ["dark", "blurred"])
def test_a_video_that_is_dark_or_soft_throughout_keeps_its_scenes(tmp_path, flaw):
    video = encode(tmp_path / "v.mp4", [FLAWS[flaw](scene(number)) for number in range(3) for _ in range(8 * FPS)])
    assert list(times(video) // 8) == [0, 1, 2]


def test_plain_colours_are_scenes_and_black_is_not(tmp_path):
    colours = (200, 0, 0), (0, 0, 0), (0, 160, 0), (0, 0, 200)
    video = encode(tmp_path / "v.mp4", [np.full_like(scene(0), colour) for colour in colours for _ in range(6 * FPS)])
    assert list(times(video) // 6) == [0, 2, 3]


def test_a_return_to_a_scene_is_merged_unless_returns_are_kept(tmp_path):
    video = write_video(tmp_path / "v.mp4", [(0, 7), (1, 7), (0, 7), (2, 7), (1, 7)])
    assert [len(keyframe.spans) for keyframe in vsum.summarize(video).keyframes] == [2, 2, 1]
    assert shown(video, settings={"cluster.keep_returns": True}) == [0, 1, 0, 2, 1]


def test_scenes_are_told_apart_without_colour(tmp_path):
    greys = [np.repeat(scene(number).mean(axis=2, keepdims=True), 3, axis=2).astype(np.uint8) for number in range(6)]
    assert list(times(write_video(tmp_path / "v.mp4", [(grey, 5) for grey in greys])) // 5) == list(range(6))


def test_slides_on_one_template_each_get_a_keyframe():
    assert sorted(np.array([0, 1, 2, 1, 3])[(times(ROOT / "examples/videos/lecture.mp4") // 8).astype(int)]) == [
        0,
        1,
        2,
        3,
    ]


def test_a_fixed_camera_gives_the_empty_view_and_each_visitor_in_changing_light(tmp_path):
    def frame(number):
        picture, (period, moment) = scene(2).copy(), divmod(number, 20 * FPS)
        if period < 3 and moment >= 13 * FPS:
            left = 30 + 3 * (moment - 13 * FPS)
            picture[70:140, left : left + 44] = scene((1, 4, 5)[period], (44, 70))
        return cv2.convertScaleAbs(picture, alpha=1 + 0.12 * np.sin(number / 200))

    found = times(encode(tmp_path / "v.mp4", map(frame, range(70 * FPS)), options=CAMERA))
    assert sorted(int(t // 20) if t % 20 >= 13 else -1 for t in found) == [-1, 0, 1, 2]


def test_flawed_frames_make_up_a_count_only_when_they_must_and_are_flagged(tmp_path):
    video = write_video(tmp_path / "v.mp4", [(0, 4), (FLAWS["dark"](scene(1)), 6)])
    assert [k.filler for k in vsum.summarize(video, keyframes=4).keyframes] == [False] * 4
    assert [k.filler for k in vsum.summarize(video, keyframes=6).keyframes] == [False] * 4 + [True] * 2


def test_a_video_of_quick_cuts_is_not_reduced_to_its_one_long_shot(tmp_path):
    rng = np.random.default_rng(0)
    shots = [
        cv2.resize(rng.integers(0, 256, (4, 6, 3), np.uint8), SIZE, interpolation=cv2.INTER_NEAREST) for _ in range(40)
    ]
    assert len(shown(write_video(tmp_path / "v.mp4", [(0, 5), *((shot, 1) for shot in shots)], options=CAMERA))) > 10


def test_the_length_rule_caps_the_count(tmp_path):
    video = write_video(tmp_path / "v.mp4", [(number, 10) for number in range(6)])
    assert len(shown(video, settings={"cluster.count_scale": 4})) == 4


def test_real_footage_shows_its_subjects(data):
    people = vsum.summarize(data / "scenes/intel_one-by-one-person-detection.mp4")
    assert 5 <= len(people.keyframes) <= 8
    assert len(vsum.summarize(data / "scenes/udacity_solidWhiteRight.mp4").keyframes) == 1
