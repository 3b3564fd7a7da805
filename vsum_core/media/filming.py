"""Some moments of a video as a silent film in H.264, which every browser plays."""

import tempfile
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import groupby, takewhile

import av
import cv2
import numpy as np

from vsum_core.errors import BadVideo
from vsum_core.media.decoder import Shown, decoders_for
from vsum_core.media.facts import Facts, nominal_rate
from vsum_core.media.groups import read_groups
from vsum_core.media.packets import PacketReader
from vsum_core.media.passages import Frame, Passages, read_passages
from vsum_core.media.picture import as_still

_RATES = 5, 30  # the least and the most frames a second
_BT601 = 6  # FFmpeg's AVColorSpace
_X264 = {"preset": "veryfast", "crf": "26", "profile": "main"}


def film(
    reader: PacketReader, facts: Facts, moments_s: np.ndarray, side_px: int, threads: int, *, trust_keyframes: bool
) -> bytes:
    """Each row of the moments is a start and an end. They are in order, and do not overlap."""
    scale = min(1, side_px / max(facts.width, facts.height))
    size = [max(16, 2 * round(side * scale / 2)) for side in (facts.width, facts.height)]
    rate = max(nominal_rate(facts.frame_rate), Fraction(_RATES[0]))
    rate /= -(-rate // _RATES[1])

    def convert(shown: Shown) -> av.VideoFrame:
        stored = (size[1], size[0]) if facts.transpose else (size[0], size[1])
        planes = cv2.cvtColor(as_still(shown.frame, stored, facts, 0), cv2.COLOR_RGB2YUV_I420)
        return av.VideoFrame.from_ndarray(np.asarray(planes, np.uint8), "yuv420p")

    groups, wanted = read_groups(reader, trust_keyframes=trust_keyframes), Passages(moments_s)
    groups = takewhile(lambda group: group.start_s < moments_s[-1, 1] + 1, groups)
    with decoders_for(reader.video, threads) as decoders:
        frames = filter(None, read_passages(decoders, ((group, wanted.hold) for group in groups), convert))
        return _encode(_at_one_rate(frames, moments_s, rate), size, rate)


def _at_one_rate(
    frames: Iterable[Frame[av.VideoFrame]], moments_s: np.ndarray, rate: Fraction
) -> Iterator[av.VideoFrame]:
    """A frame that stays on screen is repeated, and one of a faster video may be left out."""
    for number, own in groupby(frames, lambda frame: moments_s[:, 0].searchsorted(frame.time_s, "right") - 1):
        times_s, pictures = zip(*own, strict=True)
        ticks_s = np.arange(times_s[0], moments_s[number, 1], float(1 / rate))
        yield from (pictures[place - 1] for place in np.searchsorted(times_s, ticks_s + 0.25 / float(rate)))


def _encode(frames: Iterable[av.VideoFrame], size: list[int], rate: Fraction) -> bytes:
    """Into a file, since the index can be moved to the front only there."""
    with tempfile.NamedTemporaryFile(suffix=".mp4") as file:
        with av.open(file.name, "w", options={"movflags": "+faststart"}) as container:
            stream = container.add_stream("libx264", rate, options=_X264)
            stream.cctx.width, stream.cctx.height = size
            stream.cctx.colorspace, stream.cctx.thread_count = _BT601, 1
            for number, frame in enumerate(frames):
                frame.pts, frame.time_base = number, 1 / rate
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        if not (content := file.read()):
            raise BadVideo("no frame decodes at the moments that are wanted")
        return content
