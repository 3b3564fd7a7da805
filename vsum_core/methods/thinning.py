"""The skim of the methods that compare every frame with every other."""

from vsum_core.algorithms.timeline import nearest, spread
from vsum_core.graph import step
from vsum_core.job import Job
from vsum_core.methods import tables
from vsum_core.samples import seconds_of
from vsum_core.storage.artifact import Artifact, Rows


@step("skim", version=1, schema=tables.SKIM)
def thin_evenly(job: Job, samples: Artifact, *, max_samples: int, keyframes: int | None) -> Rows:
    return {"proxy": nearest(samples["time_s"], spread(seconds_of(samples), max(max_samples, keyframes or 0)))}
