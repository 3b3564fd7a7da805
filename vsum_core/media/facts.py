"""What a stream is, as far as showing it goes."""

from dataclasses import dataclass

import av
import numpy as np

from vsum_core.media.container import check_size
from vsum_core.media.hdr import is_hdr
from vsum_core.media.packets import PacketReader

_INTERLACED_ORDERS = range(2, 6)  # FFmpeg's AVFieldOrder, past unknown and progressive
_PROBED_PACKETS = 64


@dataclass(frozen=True)
class Facts:
    codec: str
    frame_rate: float
    pixels: int  # of a frame as it is stored
    pixel_aspect: float  # set by the container over the codec's own, or 0
    transpose: bool  # the turns and mirrors that make the picture upright, in this order
    flip_x: bool
    flip_y: bool
    interlaced: bool
    hdr: bool


def orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool] | None:
    """A frame's display matrix, to the nearest quarter turn, as (transpose, flip_x, flip_y)."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return None
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()
    return (False, a < 0, d < 0) if abs(a) >= abs(b) else (True, c < 0, b < 0)


def read_facts(reader: PacketReader) -> Facts:
    """The container's display matrix shows only on a frame from the stream's own decoder, so this decodes one."""
    video = reader.video
    codec = video.stream.codec_context
    own_aspect, aspect = codec.sample_aspect_ratio, video.stream.sample_aspect_ratio
    # Only these containers can turn a picture.
    frame = _first_frame(reader) if video.is_mp4 or "matroska" in video.container.format.name else None
    check_size(codec.width, codec.height)
    return Facts(
        codec.codec.canonical_name,
        1 / video.frame_s,
        codec.width * codec.height,
        float(aspect) if aspect and aspect != own_aspect else 0.0,
        *((frame and orientation(frame)) or (False, False, False)),
        interlaced=codec.field_order in _INTERLACED_ORDERS,
        hdr=is_hdr(codec.color_trc),
    )


def _first_frame(reader: PacketReader) -> av.VideoFrame | None:
    codec = reader.video.stream.codec_context
    codec.thread_count = 1
    for coded in reader.peek(_PROBED_PACKETS):
        try:
            if frames := codec.decode(coded.packet) or codec.decode(None):
                return frames[0]
        except av.FFmpegError:
            pass
        codec.flush_buffers()
    return None
