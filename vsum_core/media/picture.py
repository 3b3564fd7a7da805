"""A decoded frame as a player shows it: upright, with square pixels, in SDR RGB."""

import threading
from fractions import Fraction

import av
import av.filter
import cv2
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from vsum_core.media.colour import WIDE_GAMUTS, is_hdr, narrow, tone_map
from vsum_core.media.decoder import Shown
from vsum_core.media.facts import Facts, shown_size, window

_BT709, _BT601, _BT2020 = 1, 6, 9  # FFmpeg's AVColorSpace
_KNOWN_MATRICES = {1, 4, 5, 6, 7, 9}
_DARK = 64  # a level: what is visible is put on white if it is darker than this, and otherwise on black
_SAMPLE_PIXELS = 256 * 144
_EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


class _Scalers(threading.local):
    """Setting a scaler up takes longer than using it, and it serves one thread."""

    def __init__(self) -> None:
        self.scaler = VideoReformatter()


_scalers = _Scalers()


def square_size(shown: Shown, facts: Facts) -> tuple[float, float]:
    return shown_size(shown.frame.width, shown.frame.height, facts.crop, facts.pixel_aspect or shown.pixel_aspect)


def sample_scale(width: float, height: float) -> float:
    """A small picture is not enlarged, since it would then pass for blurred."""
    return min((_SAMPLE_PIXELS / (width * height)) ** 0.5, 1)


def as_sample(shown: Shown, facts: Facts) -> np.ndarray:
    """The picture at about 256x144 or less, in its own shape."""
    size = square_size(shown, facts)
    scale = sample_scale(*size)
    width, height = (max(32, 2 * round(side * scale / 2)) for side in size)
    return _upright(_to_rgb(_cropped(shown.frame, facts), width, height, Interpolation.AREA), facts)


def as_thumbnail(frame: av.VideoFrame, width: int, height: int) -> np.ndarray:
    """The frame in RGB as it is stored, which will do for holding it against its neighbours."""
    frame.colorspace = _BT601
    return _scalers.scaler.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1).to_ndarray()


def as_still(frame: av.VideoFrame, size: tuple[float, float], facts: Facts, max_side_px: int) -> np.ndarray:
    scale = min(1, max_side_px / max(size)) if max_side_px else 1
    width, height = (max(1, round(side * scale)) for side in size)
    return _upright(_to_rgb(_cropped(frame, facts), width, height, _EXACT), facts)


def deinterlace(frame: av.VideoFrame, neighbour: av.VideoFrame | None) -> av.VideoFrame:
    """The frame's first field, made whole. A neighbour shows which parts hold still, and those keep both fields."""
    frames = [frame]
    if neighbour and (neighbour.width, neighbour.height) == (frame.width, frame.height):
        frames = [neighbour, frame, neighbour]
    name, options = ("bwdif", "mode=send_frame") if len(frames) > 1 else ("estdif", "mode=frame")
    return _filtered(frames, name, options, len(frames) // 2)


def _cropped(frame: av.VideoFrame, facts: Facts) -> av.VideoFrame:
    if not any(facts.crop):
        return frame
    return _filtered(
        [frame], "crop", "x={}:y={}:w={}:h={}:exact=1".format(*window(frame.width, frame.height, facts.crop))
    )


def _filtered(frames: list[av.VideoFrame], name: str, options: str, wanted: int = 0) -> av.VideoFrame:
    graph, first = av.filter.Graph(), frames[0]
    graph.threads = 1
    source = graph.add_buffer(width=first.width, height=first.height, format=first.format, time_base=Fraction(1, 25))
    graph.link_nodes(source, graph.add(name, options), graph.add("buffersink")).configure()
    for number, each in enumerate(frames):
        each.pts = number
        graph.vpush(each)
    graph.vpush(None)
    return [graph.vpull() for _ in range(wanted + 1)][-1]


def _to_rgb(frame: av.VideoFrame, width: int, height: int, interpolation: Interpolation) -> np.ndarray:
    def scaled(target: str) -> np.ndarray:
        return _scalers.scaler.reformat(
            frame, width, height, target, interpolation=interpolation, threads=1
        ).to_ndarray()

    hdr = is_hdr(frame.color_trc)
    if not frame.format.is_rgb and frame.colorspace not in _KNOWN_MATRICES:  # guess as players do
        frame.colorspace = _BT2020 if hdr else _BT709 if min(frame.width, frame.height) > 576 else _BT601
    if hdr:
        return tone_map(scaled("rgb48le"), frame.color_trc, frame.color_primaries)
    has_alpha = frame.format.has_palette or any(each.is_alpha for each in frame.format.components)
    rgb = _opaque(scaled("rgba")) if has_alpha else scaled("rgb24")
    return narrow(rgb, frame.color_primaries) if frame.color_primaries in WIDE_GAMUTS else rgb


def _opaque(rgba: np.ndarray) -> np.ndarray:
    """Alpha that is zero throughout is taken for a channel that nobody filled in."""
    rgb, alpha = np.ascontiguousarray(rgba[..., :3]), rgba[..., 3]
    if alpha.min() == 255 or not alpha.any():
        return rgb
    shares = alpha / np.float32(255)
    ground = 255 * (np.average(rgb.max(axis=2), weights=shares) < _DARK)
    return cv2.blendLinear(rgb, np.full_like(rgb, ground), shares, 1 - shares)


def _upright(picture: np.ndarray, facts: Facts) -> np.ndarray:
    if facts.transpose:
        picture = cv2.transpose(picture)
    if facts.flip_x:
        picture = cv2.flip(picture, 1)
    return cv2.flip(picture, 0) if facts.flip_y else picture
