"""Shots are found to the frame, whatever the codec, the container and the keyframes."""

import csv
import json
from itertools import pairwise

import cv2
import numpy as np
import pytest

import vsum
from support.changes import f1
from support.runs import computed, run
from support.videos import SIZE, encode, scene

FPS = 25
SHOTS = {"render.formats": "shots"}


def take(number, count, speed=0.5):
    """A pan over a scene."""
    moves = (np.float32([[1.1, 0, -frame * speed], [0, 1.1, -8]]) for frame in range(count))
    return [cv2.warpAffine(scene(number), move, SIZE, borderMode=cv2.BORDER_REFLECT) for move in moves]


def shots_of(video, out):
    vsum.summarize(video, out, settings=SHOTS)
    with open(out / "videos" / video.name / "shots.csv", newline="") as file:
        return list(csv.DictReader(file))


def firsts(shots):
    return [int(shot["first_frame"]) for shot in shots]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("web.mp4", "libx264", {}),
        ("camera.mp4", "libx264", {"g": "25", "bf": "0", "sc_threshold": "0"}),
        ("open.mp4", "libx264", {"x264-params": "keyint=25:scenecut=0:open-gop=1:b-adapt=0"}),
        ("open.mkv", "libx265", {"x265-params": "keyint=25:scenecut=0:log-level=none"}),
        ("one-group.ts", "libx264", {"g": "9999", "sc_threshold": "0"}),
        ("refresh.mkv", "libx264", {"intra-refresh": "1", "g": "25"}),
        ("dvd.mpg", "mpeg2video", {"g": "12", "bf": "2"}),
        ("xvid.avi", "mpeg4", {"g": "100", "bf": "2"}),
        ("web.webm", "libvpx-vp9", {"deadline": "realtime", "cpu-used": "8"}),
        ("intra.mov", "mpeg4", {"g": "1"}),
    ],
)
def test_cuts_are_found_to_the_frame(tmp_path, out, name, codec, options):
    starts = [0, 150, 299, 307, 476, 598, 700]  # on, before and after a regular keyframe, and one brief shot
    frames = [frame for number, (start, end) in enumerate(pairwise(starts)) for frame in take(number, end - start, 0.1)]
    shots = shots_of(encode(tmp_path / name, frames, codec, options, fps=FPS), out)
    assert firsts(shots) == starts[:-1]
    assert [int(shot["last_frame"]) + 1 for shot in shots] == starts[1:]
    assert [shot["transition"] for shot in shots] == ["", *["cut"] * 5]
    assert np.diff([float(shot["start_s"]) for shot in shots]) == pytest.approx(np.diff(starts[:-1]) / FPS, abs=2e-3)


def dissolve(old, new, share):
    return cv2.addWeighted(old, 1 - share, new, share, 0)


def fade(old, new, share):
    return cv2.convertScaleAbs(old if share < 0.5 else new, alpha=abs(2 * share - 1))


def wipe(old, new, share):
    return np.hstack([new[:, : round(share * SIZE[0])], old[:, round(share * SIZE[0]) :]])


@pytest.mark.parametrize("length", [12, 40])
@pytest.mark.parametrize("effect", [dissolve, fade, wipe])
def test_a_gradual_change_is_a_range_and_its_shot_starts_at_its_middle(tmp_path, out, effect, length):
    old, new = take(0, 150 + length, 0.2), take(1, 150 + length, 0.2)
    mixed = [effect(old[150 + n], new[n], (n + 1) / (length + 1)) for n in range(length)]
    _, shot = shots_of(encode(tmp_path / "v.mp4", old[:150] + mixed + new[length:], fps=FPS), out)
    assert shot["transition"] == effect.__name__
    assert int(shot["first_frame"]) == pytest.approx(150 + length / 2, abs=1 + length / 10)
    ends = [float(shot[f"transition_{end}_s"]) * FPS for end in ("start", "end")]
    assert ends == pytest.approx([150, 149 + length], abs=1 + length / 4)


def test_flashes_fast_motion_and_fading_in_and_out_are_no_cuts(tmp_path, out):
    frames = take(3, 300, 12)
    for number in 60, 130, 131, 132, 200, 204:
        frames[number] = cv2.add(frames[number], (150, 150, 150))
    for number in range(25):
        for end in number, -1 - number:
            frames[end] = cv2.convertScaleAbs(frames[end], alpha=number / 25)
    assert firsts(shots_of(encode(tmp_path / "v.mp4", frames, fps=FPS), out)) == [0]


def test_a_recording_that_stores_a_frame_only_on_change_has_its_cuts(tmp_path, out):
    frames = [scene(number // 20) for number in range(60)]
    video = encode(tmp_path / "v.mkv", frames, fps=FPS, ticks=lambda number: number + number // 20 * 230)
    assert [float(shot["start_s"]) for shot in shots_of(video, out)] == [0, 10, 20]


def test_a_video_of_one_frame_is_one_shot(tmp_path, out):
    (shot,) = shots_of(encode(tmp_path / "v.mp4", [scene(0)]), out)
    assert (shot["first_frame"], shot["last_frame"], shot["keyframe"]) == ("0", "0", "1")


def test_shots_are_found_only_when_wanted_and_only_once(archive, out):
    run(archive, out)
    assert not list(out.glob("cache/*/*.shots.*"))
    assert computed(run(archive, out, SHOTS)) == ["features", "render"]
    assert "features" not in computed(run(archive, out, {"render.formats": "edl,otio,chapters", "keyframes": 2}))


@pytest.mark.parametrize("name", ["news", "trailer"])
def test_the_changes_that_people_marked_in_real_footage_are_found(data, out, name):
    marked = json.loads((data / f"footage/{name}.json").read_text())["shot_changes"]
    assert f1(firsts(shots_of(data / f"footage/{name}.mp4", out))[1:], marked) >= 0.9
