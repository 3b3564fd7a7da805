"""What a stream is, as far as showing it goes."""

import re
import sys
import threading
from dataclasses import dataclass
from fractions import Fraction

import av
import av.logging
import numpy as np

from vsum_core.errors import BadVideo
from vsum_core.media.colour import is_hdr
from vsum_core.media.container import Video, check_size
from vsum_core.media.memory import check_memory
from vsum_core.media.packets import PacketReader

NTSC = Fraction(1000, 1001)

_NEARLY = 0.005  # a phone's rate strays this far from the nominal one
_INTERLACED_ORDERS = range(2, 6)  # FFmpeg's AVFieldOrder, past unknown and progressive
_PROBED_PACKETS = 64
_SIDE_BY_SIDE, _TOP_AND_BOTTOM = 1, 2  # FFmpeg's AVStereo3DType
_NARROWEST, _WIDEST = 1.3, 2.6  # the shapes that a stereo film has
_OWN_COLOURS = re.compile(r"DOVI configuration record:.* profile: (5,|(10|20),.*compatibility id: 0)")
_PLAYED_AS_THEY_ARE = ("mov", "matroska", "ogg")  # by a browser; players of other formats count from 0
_logging = threading.Lock()

Crop = tuple[float, float, float, float]  # the shares of a frame that are not shown: left, right, top and bottom


@dataclass(frozen=True)
class Facts:
    codec: str
    frame_rate: float
    pixels: int  # of a frame as it is stored
    pixel_aspect: float  # set by the container over the codec's own, or 0
    crop: Crop
    transpose: bool  # the turns and mirrors that make the picture upright, in this order
    flip_x: bool
    flip_y: bool
    interlaced: bool
    hdr: bool
    width: int  # as it is shown
    height: int
    start_s: float  # what a browser's clock reads at vsum's time 0
    has_audio: bool


def orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool] | None:
    """A frame's display matrix, to the nearest quarter turn, as (transpose, flip_x, flip_y)."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return None
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()
    return (False, a < 0, d < 0) if abs(a) >= abs(b) else (True, c < 0, b < 0)


def read_facts(reader: PacketReader) -> Facts:
    """The container's display matrix shows only on a frame from the stream's own decoder, so this decodes one."""
    video = reader.video
    codec = video.stream.cctx
    own_aspect, aspect = codec.sample_aspect_ratio, video.stream.sample_aspect_ratio
    # Only these containers can turn a picture.
    frame = _first_frame(reader) if video.is_mp4 or "matroska" in video.container.format.name else None
    check_size(codec.width, codec.height)
    side_data = _side_data(video)
    if _OWN_COLOURS.search(side_data):
        raise BadVideo(
            "it is Dolby Vision with no HDR10 or HLG base layer, as profile 5 is, so its colours cannot be shown"
        )
    crop, pixel_aspect = _crop(side_data, codec.width, codec.height), float(aspect or 0) * (aspect != own_aspect)
    if frame and (packing := frame.side_data.get("STEREO3D")) is not None:
        crop, pixel_aspect = _one_eye(bytes(packing), frame, float(own_aspect or 1), crop) or (crop, pixel_aspect)
    turns = (frame and orientation(frame)) or (False, False, False)
    size = shown_size(codec.width, codec.height, crop, pixel_aspect or float(own_aspect or 1))
    width, height = map(round, reversed(size) if turns[0] else size)
    return Facts(
        codec.codec.canonical_name,
        1 / video.frame_s,
        codec.width * codec.height,
        pixel_aspect,
        crop,
        *turns,
        interlaced=codec.field_order in _INTERLACED_ORDERS,
        hdr=is_hdr(codec.color_trc),
        width=width,
        height=height,
        start_s=max(reader.start_s, 0) if video.container.format.name.startswith(_PLAYED_AS_THEY_ARE) else 0,
        has_audio=bool(video.container.streams.audio),
    )


def nominal_rate(frame_rate: float) -> Fraction:
    whole = max(round(frame_rate), 1)
    nearest = min([Fraction(whole), *[whole * NTSC] * (whole % 6 == 0)], key=lambda rate: abs(rate - frame_rate))
    return nearest if abs(nearest / frame_rate - 1) < _NEARLY else Fraction(frame_rate).limit_denominator(1001)


def window(width: int, height: int, crop: Crop) -> tuple[int, int, int, int]:
    """The left, top, width and height of what is shown. A frame may be decoded at less than its full size."""
    left, right = (round(share * width) for share in crop[:2])
    top, bottom = (round(share * height) for share in crop[2:])
    return left, top, max(width - left - right, 1), max(height - top - bottom, 1)


def shown_size(width: int, height: int, crop: Crop, pixel_aspect: float) -> tuple[float, float]:
    """A frame's width and height when cropped, with square pixels, before it is turned. No side is made smaller."""
    aspect = pixel_aspect if 0.1 <= pixel_aspect <= 10 else 1.0  # players ignore an absurd one too
    *_, width, height = window(width, height, crop)
    return (width * aspect, height) if aspect >= 1 else (width, height / aspect)


def _side_data(video: Video) -> str:
    """What the container says of the stream, which PyAV gives only within FFmpeg's description of the file."""
    with _logging:
        level = av.logging.get_level()
        av.logging.set_level(av.logging.INFO)
        try:
            text = video.container.dumps_format()
        finally:
            av.logging.set_level(level)
    own = re.search(rf"^ +Stream #0:{video.stream.index}\b.*\n((?: {{4}}.*\n)*)", text, re.MULTILINE)
    return f"\n{own[1]}".partition("\n    Side data:\n")[2] if own else ""


def _crop(side_data: str, width: int, height: int) -> Crop:
    """From an MP4's clean aperture or Matroska's crop tags. Like players, this ignores one that leaves nothing."""
    found = re.search(r"frame cropping: (\d+)/(\d+)/(\d+)/(\d+)", side_data, re.IGNORECASE)
    left, right, top, bottom = map(int, found.groups()) if found else (0, 0, 0, 0)
    if left + right >= width or top + bottom >= height:
        return 0, 0, 0, 0
    return left / width, right / width, top / height, bottom / height


def _one_eye(packing: bytes, frame: av.VideoFrame, pixel_aspect: float, crop: Crop) -> tuple[Crop, float] | None:
    """The crop and pixel aspect of the first view of a stereo pair.

    Muxers disagree on whether a display size is that of one view or of both. So the view's own shape tells whether it
    was squeezed to half.
    """
    (left, right, top, bottom), kind = crop, int.from_bytes(packing[:4], sys.byteorder)
    width, height = 1 - left - right, 1 - top - bottom
    shape = pixel_aspect * frame.width * width / (frame.height * height)
    if kind == _SIDE_BY_SIDE:
        is_squeezed = shape / 2 < _NARROWEST and abs(shape / 2 - 1) > 0.05  # for a headset, a view is square
        return (left, right + width / 2, top, bottom), pixel_aspect * (1 + is_squeezed)
    if kind == _TOP_AND_BOTTOM:
        return (left, right, top, bottom + height / 2), pixel_aspect / (1 + (shape * 2 > _WIDEST))
    return None


def _first_frame(reader: PacketReader) -> av.VideoFrame | None:
    codec = reader.video.stream.cctx
    codec.thread_count = 1
    for coded in reader.peek(_PROBED_PACKETS):
        try:
            if frames := codec.decode(coded.packet) or codec.decode(None):
                return frames[0]
        except av.FFmpegError as error:
            check_memory(codec.width * codec.height, error)
        codec.flush_buffers()
    return None
