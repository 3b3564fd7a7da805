"""`uniform`: the baseline, which takes the samples nearest to evenly spaced times."""

import numpy as np

from vsum_core.algorithms.timeline import most_keyframes, nearest, spread
from vsum_core.graph import step
from vsum_core.job import Job
from vsum_core.methods import tables
from vsum_core.samples import seconds_of
from vsum_core.storage.artifact import Artifact, Rows

_USUAL_S = 12  # a keyframe, unless the length rule allows fewer


@step("cluster", version=1, schema=tables.CLUSTER)
def equal_spans(job: Job, samples: Artifact, *, count_scale: float, keyframes: int | None) -> Rows:
    seconds = seconds_of(samples)
    count = keyframes or min(most_keyframes(seconds.sum(), count_scale), max(1, round(seconds.sum() / _USUAL_S)))
    chosen = spread(seconds, count)
    return tables.cluster_rows(nearest(samples["time_s"], chosen), np.arange(len(chosen)))


@step("select", version=1, schema=tables.SELECT)
def middles(job: Job, samples: Artifact, cluster: Artifact) -> Rows:
    rows, groups = tables.candidates_of(cluster)
    return tables.select_rows(rows, groups, seconds=np.bincount(cluster["group"], seconds_of(samples)))


STEPS = equal_spans, middles
