"""preview.mp4: a silent moment around each keyframe."""

import numpy as np
import pyarrow as pa

from vsum_core.media.container import open_video
from vsum_core.media.filming import film
from vsum_core.media.packets import PacketReader
from vsum_core.steps.context import Context
from vsum_core.steps.samples import stream_of
from vsum_core.steps.step import Files, output, step
from vsum_core.steps.tables import keyframe_addresses
from vsum_core.storage.artifact import Artifact, Rows

PREVIEW = "preview.mp4"

_SIDE_PX = 480
_WHOLE_S, _SHORTEST_S, _LONGEST_S = 24, 0.25, 1.5  # the preview, and one moment of it
_SLACK_S = 1e-4  # for times that were rounded


@step("export.preview_film", stage="export", version=1, schema=pa.schema({"mp4": pa.binary()}), watchdog=True)
def film_moments(
    context: Context, samples: Artifact, select: Artifact, shots: Artifact, top_up: Artifact | None = None
) -> Rows:
    stream, times_s = stream_of(samples), np.array([*keyframe_addresses(samples, select, top_up)])
    moments_s = _moments_s(times_s, shots, stream.duration_s) - _SLACK_S
    with context.open_source() as file, open_video(file) as video:
        reader, is_trusted = PacketReader(video), stream.trusts_keyframes
        return {"mp4": [film(reader, stream, moments_s, _SIDE_PX, context.threads, trust_keyframes=is_trusted)]}


@output("formats.preview", version=1)
def write(context: Context, preview_film: Artifact) -> Files:
    return {PREVIEW: preview_film["mp4"][0]}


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
