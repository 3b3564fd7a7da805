"""`uniform`: the baseline, which takes the samples nearest to evenly spaced times."""

import numpy as np
from pydantic import Field

from vsum_core.algorithms.timeline import most_keyframes, nearest, spread
from vsum_core.methods.story.poster import pick_poster
from vsum_core.settings.general import Count
from vsum_core.settings.parameters import Parameters
from vsum_core.steps import tables
from vsum_core.steps.context import Context
from vsum_core.steps.samples import seconds_of
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact, Rows

_USUAL_S = 12  # a keyframe, unless the length rule allows fewer


class LengthRule(Parameters):
    table = "cluster"

    count_scale: float = Field(default=24.0, ge=1)
    """Without `keyframes`, a video gets at most this times the fourth root of its minutes."""


@step("uniform.cluster", stage="cluster", version=2, schema=tables.CLUSTER)
def equal_spans(context: Context, samples: Artifact, *, length: LengthRule, count: Count) -> Rows:
    seconds = seconds_of(samples)
    usual = min(most_keyframes(seconds.sum(), length.count_scale), max(1, round(seconds.sum() / _USUAL_S)))
    chosen = spread(seconds, count.keyframes or usual)
    return tables.cluster_rows(
        tables.skim_rows(nearest(samples["time_s"], chosen)),
        np.arange(len(chosen)),
        "nearest in time to keyframe {keyframe}",
    )


@step("uniform.select", stage="select", version=2, schema=tables.SELECT)
def middles(context: Context, samples: Artifact, cluster: Artifact) -> Rows:
    rows, groups = tables.candidates_of(cluster)
    return tables.select_rows(rows, groups, tables.BY_TIME, seconds=np.bincount(cluster["group"], seconds_of(samples)))


STEPS = equal_spans, middles, pick_poster
