"""preview.mp4: a silent moment around each keyframe, in H.264, which every browser plays."""

import tempfile
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import groupby

import av
import cv2
import numpy as np
import pyarrow as pa

from vsum_core.errors import BadVideo
from vsum_core.media.container import open_video
from vsum_core.media.decoder import Shown, decoders_for
from vsum_core.media.groups import read_groups
from vsum_core.media.packets import PacketReader
from vsum_core.media.passages import Frame, Passages, read_passages
from vsum_core.media.picture import as_still
from vsum_core.render.timecode import nominal_rate
from vsum_core.steps.context import Context
from vsum_core.steps.samples import stream_of
from vsum_core.steps.step import Files, output, step
from vsum_core.steps.tables import keyframe_addresses
from vsum_core.storage.artifact import Artifact, Rows

PREVIEW = "preview.mp4"

_SIDE_PX = 480
_WHOLE_S, _SHORTEST_S, _LONGEST_S = 24, 0.25, 1.5  # the preview, and one moment of it
_RATES = 5, 30  # the least and the most frames a second
_SLACK_S = 1e-4  # for times that were rounded
_BT601 = 6  # FFmpeg's AVColorSpace
_X264 = {"preset": "veryfast", "crf": "26", "profile": "main"}


@step("export.moments", stage="export", version=1, schema=pa.schema({"mp4": pa.binary()}), watchdog=True)
def film_moments(
    context: Context, samples: Artifact, select: Artifact, shots: Artifact, top_up: Artifact | None = None
) -> Rows:
    stream, times_s = stream_of(samples), np.array([*keyframe_addresses(samples, select, top_up)])
    moments_s = _moments_s(times_s, shots, stream.duration_s) - _SLACK_S
    scale = min(1, _SIDE_PX / max(stream.width, stream.height))
    size = [max(16, 2 * round(side * scale / 2)) for side in (stream.width, stream.height)]
    rate = max(nominal_rate(stream.frame_rate), Fraction(_RATES[0]))
    rate /= -(-rate // _RATES[1])

    def convert(shown: Shown) -> av.VideoFrame:
        stored = (size[1], size[0]) if stream.transpose else (size[0], size[1])
        planes = cv2.cvtColor(as_still(shown.frame, stored, stream, 0), cv2.COLOR_RGB2YUV_I420)
        return av.VideoFrame.from_ndarray(np.asarray(planes, np.uint8), "yuv420p")

    with context.open_source() as file, open_video(file) as video, decoders_for(video, context.threads) as decoders:
        groups, wanted = read_groups(PacketReader(video), trust_keyframes=stream.trusts_keyframes), Passages(moments_s)
        frames = filter(None, read_passages(decoders, ((group, wanted.hold) for group in groups), convert))
        return {"mp4": [_encode(_at_one_rate(frames, moments_s, rate), size, rate)]}


@output("formats.preview", version=1)
def write(context: Context, moments: Artifact) -> Files:
    return {PREVIEW: moments["mp4"][0]}


STEPS = film_moments, write


def _moments_s(times_s: np.ndarray, shots: Artifact, duration_s: float) -> np.ndarray:
    """Each stays within its shot, clear of the transitions if its keyframe is, and does not run into the next."""
    length_s = np.clip(_WHOLE_S / len(times_s), _SHORTEST_S, _LONGEST_S)
    after_s = np.where(shots["transition"] == "cut", np.nan, shots["until_s"] + 2 * _SLACK_S)
    walls_s = np.concatenate(
        [[0, duration_s], shots["start_s"], shots["from_s"], after_s, (times_s[1:] + times_s[:-1]) / 2]
    )
    walls_s = np.sort(walls_s[~np.isnan(walls_s)])
    beyond = walls_s.searchsorted(times_s, "right")
    low_s, high_s = walls_s[beyond - 1], walls_s[beyond]
    starts_s = np.maximum(np.minimum(times_s - length_s / 2, high_s - length_s), low_s)
    return np.column_stack([starts_s, np.minimum(starts_s + length_s, high_s)])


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
            stream.width, stream.height = size
            stream.codec_context.colorspace, stream.codec_context.thread_count = _BT601, 1
            for number, frame in enumerate(frames):
                frame.pts, frame.time_base = number, 1 / rate
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        if not (content := file.read()):
            raise BadVideo("no frame of its preview decodes")
        return content
