"""A decoded frame as a player shows it: upright, with square pixels, in SDR RGB."""

import threading
from fractions import Fraction

import av
import av.filter
import cv2
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from vsum_core.media.decoder import Shown
from vsum_core.media.facts import Facts
from vsum_core.media.hdr import is_hdr, tone_map

_BT709, _BT601, _BT2020 = 1, 6, 9  # FFmpeg's AVColorSpace; 9 is also BT.2020 among its primaries
_KNOWN_MATRICES = {1, 4, 5, 6, 7, 9}
_UNSPECIFIED = 2
_SAMPLE_PIXELS = 256 * 144
_EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


class _Scalers(threading.local):
    """Setting a scaler up takes longer than using it, and it serves one thread."""

    def __init__(self) -> None:
        self.scaler = VideoReformatter()


_scalers = _Scalers()


def square_size(shown: Shown, facts: Facts) -> tuple[float, float]:
    """A frame's width and height with square pixels, before it is turned. No side is made smaller."""
    frame, aspect = shown.frame, facts.pixel_aspect or shown.pixel_aspect
    aspect = aspect if 0.1 <= aspect <= 10 else 1.0  # players ignore an absurd one too
    return (frame.width * aspect, frame.height) if aspect >= 1 else (frame.width, frame.height / aspect)


def sample_scale(width: float, height: float) -> float:
    """A small picture is not enlarged, since it would then pass for blurred."""
    return min((_SAMPLE_PIXELS / (width * height)) ** 0.5, 1)


def as_sample(shown: Shown, facts: Facts) -> np.ndarray:
    """The picture at about 256x144 or less, in its own shape."""
    size = square_size(shown, facts)
    scale = sample_scale(*size)
    width, height = (max(32, 2 * round(side * scale / 2)) for side in size)
    return _upright(_to_rgb(shown.frame, width, height, Interpolation.AREA), facts)


def as_still(frame: av.VideoFrame, size: tuple[float, float], facts: Facts, max_side_px: int) -> np.ndarray:
    scale = min(1, max_side_px / max(size)) if max_side_px else 1
    width, height = (max(1, round(side * scale)) for side in size)
    return _upright(_to_rgb(frame, width, height, _EXACT), facts)


def deinterlace(frame: av.VideoFrame, neighbour: av.VideoFrame | None) -> av.VideoFrame:
    """The frame's first field, made whole. A neighbour shows which parts hold still, and those keep both fields."""
    frames = [frame]
    if neighbour and (neighbour.width, neighbour.height) == (frame.width, frame.height):
        frames = [neighbour, frame, neighbour]
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1, 25))
    weave = graph.add("bwdif", "mode=send_frame") if len(frames) > 1 else graph.add("estdif", "mode=frame")
    graph.link_nodes(source, weave, graph.add("buffersink")).configure()
    for number, each in enumerate(frames):
        each.pts = number
        graph.vpush(each)
    graph.vpush(None)
    return [graph.vpull() for _ in range(len(frames) // 2 + 1)][-1]


def _to_rgb(frame: av.VideoFrame, width: int, height: int, interpolation: Interpolation) -> np.ndarray:
    hdr = is_hdr(frame.color_trc)
    if not frame.format.is_rgb and frame.colorspace not in _KNOWN_MATRICES:  # guess as players do
        frame.colorspace = _BT2020 if hdr else _BT709 if min(frame.width, frame.height) > 576 else _BT601
    target = "rgb48le" if hdr else "rgb24"
    rgb = _scalers.scaler.reformat(frame, width, height, target, interpolation=interpolation, threads=1).to_ndarray()
    return tone_map(rgb, frame.color_trc, wide_gamut=frame.color_primaries in (_BT2020, _UNSPECIFIED)) if hdr else rgb


def _upright(picture: np.ndarray, facts: Facts) -> np.ndarray:
    if facts.transpose:
        picture = cv2.transpose(picture)
    if facts.flip_x:
        picture = cv2.flip(picture, 1)
    return cv2.flip(picture, 0) if facts.flip_y else picture
