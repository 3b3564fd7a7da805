"""The step that finds a video's shots. It runs only if a format asks for `shots`."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pyarrow as pa

from vsum_core.features.thumbnail import HEIGHT, WIDTH
from vsum_core.media.container import open_video
from vsum_core.media.decoder import decoders_for
from vsum_core.media.groups import read_groups
from vsum_core.media.packets import PacketReader
from vsum_core.media.passages import Frame, read_passages
from vsum_core.media.picture import as_thumbnail
from vsum_core.shots import cues, search
from vsum_core.shots.detector import WEIGHTS, Transition, find_transitions
from vsum_core.steps.context import Context
from vsum_core.steps.samples import first_frame_s, stream_of
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact, Rows

# A row for each shot: its time, and the kind, first and last frame of the change that leads to it.
SCHEMA = pa.schema(
    {**dict.fromkeys(("start_s", "end_s", "from_s", "until_s"), pa.float64()), "transition": pa.string()}
)
_SHORTCUTS = {"skip_loop_filter": "all"}  # what that loses does not show in a thumbnail


@step("shots.shots", stage="features", version=1, schema=SCHEMA, files=[WEIGHTS], watchdog=True)
def find_shots(context: Context, samples: Artifact, thumbnail: Artifact) -> Rows:
    stream, start_s = stream_of(samples), first_frame_s(samples)
    changing = search.between_samples(samples["time_s"], thumbnail["cells"].reshape(-1, HEIGHT, WIDTH, 3))
    times_s: list[float] = []  # of the frames that were looked at
    found: list[Transition] = []

    def thumbnails(passage: Iterator[Frame[np.ndarray] | None]) -> Iterator[np.ndarray]:
        for frame in filter(None, passage):
            times_s.append(round(frame.time_s, 6))
            yield frame.picture

    with context.open_source() as file, open_video(file) as video:
        groups = read_groups(PacketReader(video), trust_keyframes=stream.trusts_keyframes)
        with decoders_for(video, context.threads, options=_SHORTCUTS) as decoders:
            frames = read_passages(
                decoders,
                search.within_groups(groups, changing, start_s - 0.5 / stream.frame_rate),
                lambda shown: as_thumbnail(shown.frame, cues.WIDTH, cues.HEIGHT),
            )
            for passage in (own for is_decoded, own in groupby(frames, bool) if is_decoded):
                before = len(times_s)
                own = find_transitions(thumbnails(passage))
                found += [Transition(kind, before + first, before + last) for kind, first, last in own]
    starts_s = [times_s[each.middle] for each in found]
    # Where frames have no timestamps, the last is shown a little after the stream seems to end.
    end_s = max(stream.duration_s, round(max(times_s, default=0) + 1 / stream.frame_rate, 6))
    return {
        "start_s": [start_s, *starts_s],
        "end_s": [*starts_s, end_s],
        "from_s": [None, *(times_s[each.first] for each in found)],
        "until_s": [None, *(times_s[each.last] for each in found)],
        "transition": [None, *(each.kind for each in found)],
    }
