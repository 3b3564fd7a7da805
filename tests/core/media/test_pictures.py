"""Every kind of file gives the frame that a player shows at the stated time."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

import vsum
from support.videos import FPS, encode, frames_of, number_of, numbered, scene, scene_of, write_video

SCENES = [(0, 6), (1, 6), (2, 6), (3, 6)]
CLOCKED = {"g": "70", "sc_threshold": "0"}  # keyframes that pay no heed to the scenes
KINDS = {
    "plain.mp4": {"options": CLOCKED},
    "one-keyframe.mp4": {"options": {"g": "9999", "sc_threshold": "0"}},
    "intra-refresh.mp4": {"options": {"x264-params": "intra-refresh=1:keyint=20:scenecut=0"}},
    "open-gop.mkv": {"options": {"x264-params": "open-gop=1:keyint=70:scenecut=0"}},
    "open-gop-hevc.mp4": {"codec": "libx265", "options": {"x265-params": "keyint=70:scenecut=0:log-level=none"}},
    "fragmented.mp4": {"options": CLOCKED, "muxing": {"movflags": "frag_keyframe+empty_moov+delay_moov"}},
    "no-duration.webm": {"codec": "libvpx", "options": {"g": "70", "deadline": "realtime"}, "muxing": {"live": "1"}},
    "starts-late.ts": {"options": CLOCKED, "ticks": lambda number: number + 36_000},
    "rollover.ts": {"options": CLOCKED, "ticks": lambda number: number + 954_330},
    "program.mpg": {"codec": "mpeg2video", "options": {"bf": "2", "g": "70"}},
    "raw.h264": {"options": CLOCKED},
    "flash.flv": {"options": CLOCKED},
    "windows.wmv": {"codec": "wmv2", "options": {"g": "70"}},
    "intra.avi": {"codec": "mjpeg", "prepare": lambda stream: setattr(stream.cctx, "pix_fmt", "yuvj420p")},
    "ten-bit.mov": {"codec": "prores", "prepare": lambda stream: setattr(stream.cctx, "pix_fmt", "yuv422p10le")},
}


def shown(summary):
    return [scene_of(frame) for frame in summary.frames()]


@pytest.mark.parametrize("name", KINDS)
def test_each_still_is_the_frame_at_its_time(tmp_path, name):
    summary = vsum.summarize(write_video(tmp_path / name, SCENES, **KINDS[name]))
    assert shown(summary) == [0, 1, 2, 3]
    assert [number_of(frame) for frame in summary.frames()] == [round(k.time_s * FPS) for k in summary.keyframes]
    assert summary.complete
    assert summary.duration_s == pytest.approx(24, abs=0.25)


@pytest.mark.parametrize(("codec", "delay"), [("libx264", 2), ("mpeg4", 1)])
def test_frames_without_timestamps_take_the_time_at_which_they_leave_the_decoder(tmp_path, codec, delay):
    summary = vsum.summarize(write_video(tmp_path / "b.avi", SCENES, codec, {"bf": "2", "g": "70"}), keyframes=12)
    assert [number_of(frame) + delay for frame in summary.frames()] == [
        round(k.time_s * FPS) for k in summary.keyframes
    ]


def test_an_edit_list_hides_what_comes_before_it(tmp_path):
    video = write_video(
        tmp_path / "trimmed.mp4", SCENES, options={"g": "100", "sc_threshold": "0"}, ticks=lambda n: n - 65
    )
    summary = vsum.summarize(video)
    assert shown(summary) == [1, 2, 3]
    assert [number_of(frame) - 65 for frame in summary.frames()] == [round(k.time_s * FPS) for k in summary.keyframes]


@pytest.mark.parametrize("name", ["gap.mkv", "gap.mp4"])
def test_a_gap_of_days_in_the_timestamps_costs_nothing(tmp_path, name):
    gap = 1_800_000
    summary = vsum.summarize(
        write_video(tmp_path / name, SCENES, options={"bf": "0"}, ticks=lambda n: n + gap * (n >= 120))
    )
    assert shown(summary) == [0, 1, 2, 3]
    assert summary.keyframes[3].time_s * FPS == pytest.approx(number_of(summary.frame(3)) + gap)
    assert summary.samples < 40
    assert [k.image for k in summary.keyframes] == sorted(k.image for k in summary.keyframes)


def test_one_frame_a_slide_is_enough(tmp_path):
    summary = vsum.summarize(
        encode(tmp_path / "v.mp4", map(scene, range(4)), options={"sc_threshold": "0"}, ticks=lambda n: 90 * n)
    )
    assert shown(summary) == [0, 1, 2, 3]


def test_recordings_joined_end_to_end_run_on_and_keep_their_own_sizes(tmp_path):
    parts = write_video(tmp_path / "1.ts", SCENES[:2]), write_video(tmp_path / "2.ts", SCENES[2:], size=(640, 360))
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    summary = vsum.summarize(tmp_path / "joined.ts")
    assert shown(summary) == [0, 1, 2, 3]
    assert [(k.time_s // 6, k.width) for k in summary.keyframes] == [(0, 320), (1, 320), (2, 640), (3, 640)]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_still_is_upright(tmp_path, turns, mirrored):
    stored = np.rot90(scene(1)[:, ::-1] if mirrored else scene(1), -turns).copy()
    video = encode(
        tmp_path / "v.mov", [stored] * 3, prepare=lambda s: s.set_display_rotation(90 * turns, hflip=mirrored)
    )
    assert shown(vsum.summarize(video)) == [1]


@pytest.mark.parametrize(
    ("stored", "aspect", "size"), [((160, 180), 2, (320, 180)), ((320, 90), Fraction(1, 2), (320, 180))]
)
def test_pixels_are_made_square_without_losing_any(tmp_path, stored, aspect, size):
    def prepare(stream):
        stream.cctx.sample_aspect_ratio = Fraction(aspect)

    (keyframe,) = vsum.summarize(encode(tmp_path / "v.mp4", [scene(1, stored)] * 3, prepare=prepare)).keyframes
    assert (keyframe.width, keyframe.height) == size


@pytest.mark.parametrize("count", [1, 20])
def test_interlaced_frames_lose_their_combing(tmp_path, count):
    def woven(number):
        frame = np.roll(scene(0), 16 * number, axis=1)
        frame[1::2] = np.roll(frame, 8, axis=1)[1::2]
        return frame

    def combing(picture):
        return np.abs(np.diff(picture.astype(int), axis=0)).mean()

    video = encode(tmp_path / "v.ts", map(woven, range(count)), options={"x264-params": "tff=1"})
    assert combing(vsum.summarize(video).frame(0)) < 0.5 * combing(woven(0))


def tagged(frame, **tags):
    def prepare(stream):
        for name, value in {"pix_fmt": frame.format.name, **tags}.items():
            setattr(stream.cctx, name, value)

    return {"frames": [frame], "prepare": prepare}


@pytest.mark.parametrize(("matrix", "tag"), [("ITU709", 1), ("ITU601", 6), ("BT2020", 9), ("ITU601", 3)])
@pytest.mark.parametrize("levels", [1, 2])
def test_colours_follow_the_matrix_and_the_range(tmp_path, matrix, tag, levels):
    frame = av.VideoFrame.from_ndarray(scene(1), "rgb24").reformat(
        format="yuv420p", dst_colorspace=matrix, dst_color_range=levels
    )
    still = vsum.summarize(encode(tmp_path / "v.mkv", **tagged(frame, colorspace=tag, color_range=levels))).frame(0)
    assert still.mean(axis=(0, 1)) == pytest.approx(scene(1).mean(axis=(0, 1)), abs=1.5)
    assert still.std() == pytest.approx(scene(1).std(), rel=0.02)


@pytest.mark.parametrize("transfer", [16, 18], ids=["pq", "hlg"])
def test_hdr_comes_out_as_the_sdr_picture_that_it_was_made_from(tmp_path, transfer):
    picture = (scene(1) * 0.75).astype(np.uint8)  # below the knee
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    nits = 203 * (picture / 255) ** 2.4 @ to_bt2020.T + 1e-6
    if transfer == 16:
        power = (nits / 10000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        light = nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000)[..., None] ** (-0.2 / 1.2)
        upper = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-6)) + 0.55991073
        signal = np.where(light <= 1 / 12, np.sqrt(3 * light), upper)
    frame = av.VideoFrame.from_ndarray((signal * 65535).astype(np.uint16), "rgb48le")
    frame = frame.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range=1)
    video = encode(
        tmp_path / "v.mp4", options={"crf": "8"}, **tagged(frame, colorspace=9, color_primaries=9, color_trc=transfer)
    )
    summary = vsum.summarize(video)
    assert summary.stream.hdr
    assert np.abs(cv2.blur(summary.frame(0), (5, 5)).astype(int) - cv2.blur(picture, (5, 5))).mean() < 4


def test_the_moving_stream_is_chosen_over_a_larger_still(tmp_path):
    with av.open(tmp_path / "v.mkv", "w") as container:
        cover, main = container.add_stream("mjpeg", FPS), container.add_stream("libx264", FPS)
        cover.cctx.width, cover.cctx.height, cover.cctx.pix_fmt = 800, 800, "yuvj420p"
        main.cctx.width, main.cctx.height = 320, 180
        container.mux(
            cover.encode(av.VideoFrame.from_ndarray(numbered(scene(5, (800, 800)), 0), "rgb24")) + cover.encode()
        )
        for picture in frames_of(SCENES[:2]):
            container.mux(main.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(main.encode())
    assert shown(vsum.summarize(tmp_path / "v.mkv")) == [0, 1]


def test_every_real_format_with_a_picture_is_summarized_whole(data):
    for video in sorted((data / "formats").iterdir()):
        if video.suffix in (".mp3", ".flac") or "audio_only" in video.name:
            with pytest.raises(vsum.VsumError, match="no video stream"):
                vsum.summarize(video)
        else:
            assert vsum.summarize(video).complete, video.name
