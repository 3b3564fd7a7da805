"""What a container says of cropping, stereo, colour and transparency."""

import struct

import av
import cv2
import numpy as np
import pytest

import vsum
from support.videos import encode, scene, scene_of, write_video


def with_box(video, entry, kind, body):
    """Adds a box to an MP4's sample entry. Its index comes last, so no packet moves."""
    content = bytearray(video.read_bytes())
    at, box = content.rindex(b"moov"), struct.pack(">I4s", 8 + len(body), kind) + body
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", entry):
        at = content.index(parent, at)
        (size,) = struct.unpack_from(">I", content, at - 4)
        struct.pack_into(">I", content, at - 4, size + len(box))
    video.write_bytes(content[: at - 4 + size] + box + content[at - 4 + size :])
    return video


def remuxed(video, path):
    with av.open(video) as reading, av.open(path, "w") as writing:
        stream = writing.add_stream_from_template(reading.streams.video[0])
        for packet in (each for each in reading.demux() if each.size):
            packet.stream = stream
            writing.mux(packet)
    return path


def only_still(video):
    (frame,) = vsum.summarize(video, keyframes=1, settings={"export.format": "png"}).frames()
    return frame


@pytest.mark.parametrize("container", ["mp4", "mkv"])
def test_what_is_cropped_away_is_not_shown(tmp_path, container):
    padded = cv2.copyMakeBorder(scene(1), 10, 50, 40, 0, cv2.BORDER_CONSTANT, value=(255, 0, 255))
    aperture = struct.pack(">8i", 320, 1, 180, 1, 20, 1, -20, 1)  # a size, and an offset from the centre
    video = with_box(encode(tmp_path / "v.mp4", [padded] * 20), b"avc1", b"clap", aperture)
    still = only_still(remuxed(video, tmp_path / "v.mkv") if container == "mkv" else video)
    assert still.shape == (180, 320, 3)
    assert np.abs(still - scene(1).astype(int))[[0, -1]].mean() < 30  # a row of the padding would be 150 off
    assert scene_of(still) == 1


@pytest.mark.parametrize(
    ("mode", "view_size"),
    [("left_right", (320, 180)), ("left_right", (160, 180)), ("top_bottom", (320, 180)), ("top_bottom", (320, 90))],
)
def test_stereo_gives_one_view_in_its_own_shape(tmp_path, mode, view_size):
    pair = np.concatenate([scene(1, view_size), scene(2, view_size)], axis=int(mode == "left_right"))
    video = encode(tmp_path / "v.mkv", [pair] * 20, prepare=lambda stream: stream.metadata.update(stereo_mode=mode))
    still = only_still(video)
    assert (still.shape, scene_of(still)) == ((180, 320, 3), 1)


@pytest.mark.parametrize(("primaries", "stored"), [("bt2020", (171, 83, 59)), ("smpte432", (185, 70, 56))])
def test_a_wide_gamut_is_converted(tmp_path, primaries, stored):
    """The stored colours are BT.709's 200, 60, 50 in the wider primaries."""
    video = encode(
        tmp_path / "v.mp4",
        [np.full((180, 320, 3), stored, np.uint8)] * 10,
        options={"x264-params": f"colorprim={primaries}"},
    )
    assert only_still(video)[90, 160].tolist() == pytest.approx([200, 60, 50], abs=7)


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [("v.mov", "qtrle", "argb"), ("v.mov", "prores_ks", "yuva444p10le"), ("v.webm", "libvpx-vp9", "yuva420p")],
)
def test_a_title_that_exists_only_in_alpha_is_seen(tmp_path, name, codec, pixels, ink):
    rgba = np.full((180, 320, 4), (ink, ink, ink, 0), np.uint8)
    rgba[60:120, 80:240, 3] = 255
    frames = (av.VideoFrame.from_ndarray(rgba, "rgba") for _ in range(10))
    still = only_still(
        encode(tmp_path / name, frames, codec, prepare=lambda stream: setattr(stream.cctx, "pix_fmt", pixels))
    )
    assert [still[90, 160, 0], still[10, 10, 0]] == pytest.approx([ink, 255 - ink], abs=4)


def dolby_vision(tmp_path, profile, compatibility):
    video = write_video(tmp_path / "v.mp4", [(1, 1)], "libx265", {"x265-params": "log-level=none"})
    record = struct.pack(">BBHB19x", 1, 0, profile << 9 | 1 << 3 | 0b101, compatibility << 4)
    return with_box(video, b"hev1", b"dvcC" if profile < 8 else b"dvvC", record)


def test_dolby_vision_is_refused_only_where_it_has_no_ordinary_base_layer(tmp_path):
    assert scene_of(only_still(dolby_vision(tmp_path, 8, 2))) == 1
    with pytest.raises(vsum.VsumError, match="Dolby Vision with no HDR10 or HLG base layer"):
        only_still(dolby_vision(tmp_path, 5, 0))


def test_av1_under_dolby_visions_tag_is_read(tmp_path):
    video = write_video(tmp_path / "v.mp4", [(1, 1)], "libsvtav1", {"preset": "12"})
    video.write_bytes(b"dav1".join(video.read_bytes().rsplit(b"av01", 1)))
    assert scene_of(only_still(video)) == 1


def test_frames_that_are_shown_before_the_first_keyframe_do_not_lengthen_a_video(data):
    assert vsum.summarize(data / "formats/media3_sample_vvc.mp4").duration_s == pytest.approx(5, abs=0.001)
