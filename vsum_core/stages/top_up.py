"""More samples, for a video that has fewer than the number of keyframes that was asked for."""

import numpy as np

from vsum_core.media.container import open_video
from vsum_core.media.packets import PacketReader
from vsum_core.media.sampling.decisions import Pace
from vsum_core.settings.general import Count
from vsum_core.stages.decode import sample_batches
from vsum_core.steps.context import Context
from vsum_core.steps.samples import SCHEMA, stream_of
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact, Rows

_CANDIDATES = 2  # for each keyframe


@step("export.top_up", stage="export", version=1, schema=SCHEMA, watchdog=True)
def top_up(context: Context, samples: Artifact, *, count: Count) -> Rows:
    """Each is the frame that lies furthest from all the others, so that the widest gaps are filled first."""
    stream, wanted = stream_of(samples), count.keyframes or 0
    if wanted <= len(samples):
        return dict.fromkeys(SCHEMA.names, ())
    interval_s = stream.duration_s / (_CANDIDATES * wanted)
    pace = Pace(interval_s, interval_s, even=True, follows_cuts=False)
    with context.open_source() as file, open_video(file) as video:
        reader = PacketReader(video)
        batches = list(sample_batches(context, reader, stream, pace, trust_keyframes=stream.trusts_keyframes))
    columns = {name: [value for rows in batches for value in rows[name]] for name in SCHEMA.names}
    times_s, chosen = np.array(columns["time_s"]), list[int]()
    room_s = np.abs(times_s[:, None] - samples["time_s"]).min(axis=1)
    while len(samples) + len(chosen) < wanted and room_s.max() > 0:
        chosen.append(int(room_s.argmax()))
        room_s = np.minimum(room_s, np.abs(times_s - times_s[chosen[-1]]))
    return {name: [values[row] for row in sorted(chosen)] for name, values in columns.items()}
