import shutil
from itertools import pairwise

import cv2
import numpy as np
import pytest

import vsum
from support.events import sample_times
from support.runs import keyframes, plan, report_of, run
from support.videos import encode, number_of, scene, scene_of, write_video
from vsum_core.engine.pipeline import Pipeline
from vsum_core.media import decoder, groups, stills

ENCODINGS = {
    "camera": {"g": "10", "sc_threshold": "0", "bf": "0"},
    "web": {"g": "100"},
    "recorder": {"g": "200", "sc_threshold": "0"},
    "padded": {
        "g": "200",
        "sc_threshold": "0",
        "b": "900k",
        "maxrate": "900k",
        "bufsize": "900k",
        "x264-params": "nal-hrd=cbr",
    },
    "starved": {"g": "200", "sc_threshold": "0", "b": "60k", "maxrate": "60k", "bufsize": "12k", "bf": "0"},
}


def samples_of(video, threads=1, **choices):
    planned = plan(video, f"{video}.{threads}.out", {"decode": choices})
    pipeline = Pipeline(planned.job(planned.only_source(), threads))
    return pipeline.apply(lambda samples: (samples["time_s"].tolist(), samples["jpeg"].tolist()), ("samples",))


@pytest.fixture
def decoded(monkeypatch):
    """The packets that are handed to a decoder."""
    fed, decode = [], decoder.Playback._decode
    monkeypatch.setattr(
        decoder.Playback, "_decode", lambda self, codec, coded: fed.append(coded) or decode(self, codec, coded)
    )
    return lambda: len([coded for coded in fed if coded])


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("seed", range(3))
def test_no_scene_or_small_event_of_three_seconds_is_missed(tmp_path, encoding, seed):
    rng = np.random.default_rng(seed)
    visited = scene(0).copy()
    visited[70:130, 40:90] = scene(1, (50, 60))
    waits = rng.integers(40, 190, 3) / 10
    video = write_video(
        tmp_path / "v.mp4",
        [(0, waits[0]), (2, 3), (0, waits[1]), (visited, 3), (0, waits[2] + 20)],
        options=ENCODINGS[encoding],
    )
    times_s = np.array(samples_of(video)[0]) + 1e-3
    for start_s in (waits[0], waits[0] + 3 + waits[1]):
        assert ((start_s <= times_s) & (times_s < start_s + 3)).any()


@pytest.mark.parametrize("encoding", ["recorder", "starved"])
def test_an_event_that_fades_in_and_out_between_like_keyframes_is_seen(tmp_path, encoding):
    shares = np.interp(np.arange(600) / 10, [24, 27, 30, 33], [0, 1, 1, 0])
    frames = (cv2.addWeighted(scene(0), 1 - share, scene(1), share, 0) for share in shares)
    assert any(
        27 <= time_s <= 30 for time_s in samples_of(encode(tmp_path / "v.mp4", frames, options=ENCODINGS[encoding]))[0]
    )


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_fast_path_finds_the_scenes_that_even_sampling_does(tmp_path, encoding):
    video = write_video(
        tmp_path / "v.mp4", [(0, 11), (1, 3), (2, 17), (3, 3.5), (0, 9), (4, 3)], options=ENCODINGS[encoding]
    )
    fast, even = (vsum.summarize(video, settings={"decode.sampling": sampling}) for sampling in ("fast", "even"))
    assert len(fast.keyframes) == len(even.keyframes) == 5
    assert even.samples >= 46 > fast.samples


@pytest.mark.parametrize("as_large", [False, True])
@pytest.mark.parametrize("options", [{"g": "250"}, {"g": "50", "sc_threshold": "0"}], ids=["cuts", "regular"])
def test_quickly_cut_shots_are_sampled_away_from_their_ends(tmp_path, options, as_large):
    lengths_s = [10.2, 0.6, 0.48, 0.8, 0.52, 0.48, 1.2, 0.56, 0.48, 0.64, 12]
    shots = [(number % 7, length_s) for number, length_s in enumerate(lengths_s)]
    times_s = np.array(sample_times(write_video(tmp_path / "v.mp4", shots, options=options, fps=25), as_large=as_large))
    for start_s, end_s in pairwise(np.cumsum(lengths_s)):
        assert ((start_s + 0.07 < times_s) & (times_s < end_s - 0.07)).any(), start_s
    assert np.diff(times_s[times_s > 18]).min(initial=1) > 0.7


def test_open_groups_leave_no_gap_of_over_three_seconds(tmp_path):
    frames = (np.roll(scene(0), 3 * number, axis=1) for number in range(400))
    options = {"x264-params": "open-gop=1:keyint=80:scenecut=0:b-adapt=0:bframes=5"}
    assert np.diff(sample_times(encode(tmp_path / "v.mp4", frames, options=options), as_large=False)).max() < 3.01


def test_even_sampling_keeps_its_pace_through_quick_cuts(tmp_path):
    video = write_video(tmp_path / "v.mp4", [(number % 7, 0.6) for number in range(40)], options={"g": "999"}, fps=25)
    assert len(samples_of(video, sampling="even")[0]) <= 25


def test_large_pictures_with_a_keyframe_a_second_cost_only_keyframes(tmp_path, decoded):
    shots = [(number % 7, 0.7) for number in range(40)]
    times_s = sample_times(write_video(tmp_path / "v.mp4", shots, options=ENCODINGS["camera"]), as_large=True)
    assert decoded() == len(times_s) <= 28


@pytest.mark.parametrize("as_large", [False, True])
@pytest.mark.parametrize("name", ["v.mp4", "v.mkv"])
@pytest.mark.parametrize("group", ["1", "3", "4", "7", "250"])
@pytest.mark.parametrize("burst", [1, 4])
def test_each_slide_is_sampled_when_a_frame_is_stored_only_on_change(tmp_path, name, group, burst, as_large):
    """A slide is complete on the last frame of its burst."""
    starts = np.cumsum([0, 80, 35, 120, 40, 36, 200, 60])
    ticks = [start + frame for start in starts.tolist() for frame in range(burst)]
    slides = [
        cv2.putText(np.full((180, 320, 3), 255, np.uint8), f"Topic {number}", (20, 40), 0, 0.6, (0, 0, 0))
        for number in range(8)
        for _ in range(burst)
    ]
    video = encode(tmp_path / name, slides, options={"g": group}, ticks=ticks.__getitem__)
    times_s = np.array(sample_times(video, as_large=as_large)) + 1e-3
    for start_s, end_s in pairwise(starts / 10):
        assert ((start_s + (burst - 1) / 10 <= times_s) & (times_s < end_s)).any(), start_s
    assert times_s[-1] >= starts[-1] / 10


def test_where_keyframes_are_dense_nothing_else_is_decoded(tmp_path, decoded):
    times_s, _ = samples_of(encode(tmp_path / "v.mp4", [scene(0)] * 600, options=ENCODINGS["camera"]))
    assert times_s[:15] == list(range(0, 45, 3))
    assert decoded() == len(times_s) < 25


def test_intra_only_video_decodes_only_what_it_samples(tmp_path, decoded):
    video = write_video(
        tmp_path / "v.avi", [(0, 20), (1, 20)], "mjpeg", prepare=lambda s: setattr(s.cctx, "pix_fmt", "yuvj420p")
    )
    assert len(samples_of(video)[0]) == decoded() < 25


def test_quiet_groups_are_passed_over(tmp_path, decoded):
    samples_of(encode(tmp_path / "v.mp4", [scene(0)] * 2000, options=ENCODINGS["recorder"]))
    assert decoded() < 400


@pytest.mark.parametrize("name", ["v.mp4", "v.ts"])
def test_the_number_of_threads_changes_nothing(tmp_path, name):
    video = write_video(
        tmp_path / name, [(n % 6, 2 + n % 5) for n in range(14)], options={"g": "45", "sc_threshold": "0"}
    )
    assert samples_of(video, threads=1) == samples_of(video, threads=5)


def test_a_group_too_long_to_hold_is_sampled_and_exported_in_pieces(tmp_path, monkeypatch):
    for module in (groups, stills):
        monkeypatch.setattr(module, "fills_a_piece", lambda packets, size: packets >= 37)
    summary = vsum.summarize(
        write_video(tmp_path / "v.mp4", [(n, 8) for n in range(4)], options={"g": "999", "sc_threshold": "0"})
    )
    assert [(scene_of(frame), number_of(frame)) for frame in summary.frames()] == [
        (place, round(10 * keyframe.time_s)) for place, keyframe in enumerate(summary.keyframes)
    ]
    assert len(summary.keyframes) == 4


@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="there is no GPU")
def test_the_gpu_decodes_and_gives_the_keyframes_that_the_cpu_does(clips, tmp_path, monkeypatch):
    run(clips / "a.mp4", tmp_path / "cpu")
    on_gpu, decode = [], decoder.Playback._decode
    monkeypatch.setattr(
        decoder.Playback,
        "_decode",
        lambda self, codec, coded: on_gpu.append(codec.is_hwaccel) or decode(self, codec, coded),
    )
    assert run(clips / "a.mp4", tmp_path / "gpu", {"decode.device": "cuda"}).notes == []
    assert any(on_gpu)
    assert keyframes(tmp_path / "gpu") == keyframes(tmp_path / "cpu")


def test_without_a_gpu_the_cpu_decodes_and_the_report_says_so(clips, out):
    arguments = "summarize", clips / "a.mp4", "--out", out, "--set", "decode.device=cuda"
    (note,) = report_of(*arguments, env={"CUDA_VISIBLE_DEVICES": ""})["notes"]
    assert note.startswith("a.mp4: decoding on the CPU: CUDA is not available")
    assert [frame["time_s"] // 7 for frame in keyframes(out)["a.mp4"]] == [0, 1, 2]


def test_444_from_an_old_x264_gives_one_result_whatever_the_threads(data, tmp_path):
    video = shutil.copy(data / "footage/mouse.mp4", tmp_path)
    assert samples_of(video, threads=1) == samples_of(video, threads=2)
    assert vsum.summarize(video).complete
