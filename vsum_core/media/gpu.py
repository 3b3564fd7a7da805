"""Deciding whether NVDEC can sample a stream."""

import av
from av.codec.hwaccel import HWAccel

from vsum_core.media.decoder import Playback, decoders_for
from vsum_core.media.packets import PacketReader

_TRIED_PACKETS = 64


def try_gpu(reader: PacketReader) -> HWAccel | str:
    """The GPU, if it decodes the stream's first frames, or else the reason why not."""
    video, gpu = reader.video, HWAccel("cuda", allow_software_fallback=False)
    errors: list[tuple[float, str]] = []
    try:
        with decoders_for(video, 1, gpu=gpu) as decoders:
            if not decoders.take().is_hwaccel:
                return f"NVDEC does not decode {video.stream.cctx.codec.canonical_name}"
            packets = list(reader.peek(_TRIED_PACKETS))
            if next(Playback(decoders, errors).play(packets, {0}, is_last=True), None):
                return gpu
    except (av.FFmpegError, RuntimeError, NotImplementedError) as error:
        return f"CUDA is not available ({getattr(error, 'strerror', error)})"
    return "the GPU cannot decode this stream"
