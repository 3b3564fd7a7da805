import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

import vsum
from support.runs import ROOT, run
from support.videos import FPS, SIZE, encode, scene, scene_of, write_video
from vsum_core.evaluation.evaluate import evaluate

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


def lettered(lines, paper=(0, 0, 0), ink=(255, 255, 255), scale=0.4, size=SIZE, left=20):
    picture = np.full((size[1], size[0], 3), paper, np.uint8)
    for row, line in enumerate(lines):
        cv2.putText(
            picture, line, (left, round(40 + 50 * scale * row)), cv2.FONT_HERSHEY_SIMPLEX, scale, ink, 1, cv2.LINE_AA
        )
    return picture


def slide(seed):
    rng = np.random.default_rng(seed)
    words = ("".join(rng.choice(list("aeiostrnlmdk"), rng.integers(3, 9))) for _ in range(99))
    lines = [" ".join(next(words) for _ in range(rng.integers(3, 7))) for _ in range(5)]
    return lettered(lines, (255, 255, 255), (0, 0, 0), size=(960, 540))


BARS = 191 * np.array([[(1, 1, 1), (1, 1, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1), (1, 0, 0), (0, 0, 1)]], np.uint8)
LEADERS = {
    "blue": lambda rng: np.full_like(scene(0), (0, 0, 250)),
    "bars": lambda rng: cv2.resize(BARS, SIZE, interpolation=cv2.INTER_NEAREST),
    "snow": lambda rng: rng.integers(0, 256, (180, 320, 1), np.uint8).repeat(3, axis=2),
    "clock": lambda rng: lettered([f"12:00:{rng.integers(60):02}"], left=4),
}


@pytest.mark.parametrize("leader", LEADERS)
def test_what_a_tape_shows_before_its_picture_is_left_out(tmp_path, leader):
    rng = np.random.default_rng(0)
    frames = [LEADERS[leader](rng) for _ in range(50)] + [scene(number) for number in range(3) for _ in range(60)]
    assert shown(encode(tmp_path / "v.mp4", frames, options=CAMERA)) == [0, 1, 2]


def test_a_credit_roll_is_left_out(tmp_path):
    roll = lettered(
        [f"{['Camera', 'Sound', 'Light', 'Music'][n % 4]}   Name Number {n}" for n in range(40)],
        size=(320, 900),
        left=70,
    )
    frames = [scene(number) for number in range(3) for _ in range(100)] + [
        roll[2 * n : 2 * n + 180] for n in range(120)
    ]
    summary = vsum.summarize(encode(tmp_path / "v.mp4", frames, options=CAMERA))
    assert ([scene_of(frame) for frame in summary.frames()], summary.left_out[-1].reason) == ([0, 1, 2], "credits")


def test_a_wide_surround_hides_no_scene_and_dusk_is_a_scene(tmp_path):
    def mounted(picture):
        return cv2.copyMakeBorder(
            cv2.resize(picture, (128, 72)), 54, 54, 96, 96, cv2.BORDER_CONSTANT, value=(90, 20, 60)
        )

    frames = [mounted(scene(number)) for number in range(5) for _ in range(60)]
    assert list(times(encode(tmp_path / "a.mp4", frames)) // 6) == list(range(5))
    frames = [scene(number) // (4 if number in (1, 2) else 1) for number in range(5) for _ in range(60)]
    assert list(times(encode(tmp_path / "b.mp4", frames)) // 6) == list(range(5))


@pytest.mark.parametrize("only_on_change", [False, True])
def test_slides_of_small_text_each_get_a_keyframe(tmp_path, only_on_change):
    frames = [slide(number) for number in range(6) for _ in range(1 if only_on_change else 16)] + [slide(5)]
    video = encode(tmp_path / "v.mp4", frames, fps=2, ticks=lambda number: number * (16 if only_on_change else 1))
    assert list(np.minimum(times(video) // 8, 5)) == list(range(6))


@pytest.fixture(scope="module")
def titled(tmp_path_factory):
    card = cv2.resize(lettered(["A FILM"], scale=0.8, size=(160, 70)), SIZE)
    scenes = [(card, 12), (0, 7), (1, 7), (0, 5), (scene(1) * 0, 4), (2, 7), (3, 7)]
    return encode(
        tmp_path_factory.mktemp("titled") / "v.mp4",
        [scene(w) if isinstance(w, int) else w for w, s in scenes for _ in range(s * FPS)],
        options=CAMERA,
    )


def test_the_poster_is_no_title_card_and_is_the_same_at_every_count(titled):
    posters = {count: vsum.summarize(titled, keyframes=count) for count in (None, 1, 2, 12)}
    (time_s,) = {summary.poster.time_s for summary in posters.values()}
    assert time_s >= 12
    assert all(
        (s.poster.time_s, s.poster.image) in [(k.time_s, k.image) for k in s.keyframes] for s in posters.values()
    )


@pytest.mark.parametrize("method", ["story", "uniform", "density"])
def test_the_catalog_marks_the_poster_and_a_format_writes_it(titled, out, method):
    summary = vsum.summarize(titled, out, method=method, settings={"render.formats": "poster", "export.format": "png"})
    rows = pq.read_table(out / "catalog.parquet").to_pylist()
    assert [row["time_s"] for row in rows if row["poster"]] == [summary.poster.time_s]
    still, poster = (Image.open(out / "videos/v.mp4" / name) for name in (summary.poster.image, "poster.jpg"))
    assert (poster.format, scene_of(np.array(poster))) == ("JPEG", scene_of(np.array(still)))
    assert scene_of(np.array(poster)) is not None


def test_reasons_are_true_of_the_method(titled):
    def why(time_s, **options):
        summary = vsum.summarize(titled, **options)
        return summary, next((each for each in summary.left_out if each.start_s <= time_s < each.end_s), None)

    summary, blank = why(33)
    assert (blank.reason, blank.keyframe) == ("blank", None)
    merged = [each for each in summary.left_out if each.keyframe]
    assert [(each.reason, scene_of(summary.frame(each.keyframe - 1))) for each in merged] == [
        (f"merged with keyframe {merged[0].keyframe}", 0)
    ]
    assert any(each.reason.endswith("to stay within 2") for each in why(0, keyframes=2)[0].left_out)
    assert {each.reason for each in why(0, method="uniform")[0].keyframes} == {"picked by time alone"}
    assert "picked by time alone, to make up the count" in {each.reason for each in why(0, keyframes=12)[0].keyframes}


def test_distinctness_moves_the_count(data):
    video = data / "footage/caminandes.mp4"
    counts = [len(times(video, settings={"cluster.distinctness": each})) for each in (0.5, 1, 2)]
    assert counts[0] > counts[1] > counts[2]


def test_real_footage_keeps_its_score(data, out):
    """The weights were fitted to these videos, so this guards the code. docs/quality.md has the fair figure."""
    run(data / "footage", out)
    mean = evaluate(str(out), labels=str(data / "footage")).mean
    assert (mean["f"] > 0.89, mean["junk"] < 0.045, mean["poster"] > 0.7) == (True, True, True), mean


def test_a_drive_along_a_road_is_one_scene(data):
    assert len(times(data / "scenes/udacity_solidWhiteRight.mp4")) == 1
