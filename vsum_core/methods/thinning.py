"""The skim of the methods that compare every frame with every other."""

from pydantic import Field

from vsum_core.algorithms.timeline import nearest, spread
from vsum_core.settings.general import Count
from vsum_core.settings.parameters import Parameters
from vsum_core.steps import tables
from vsum_core.steps.context import Context
from vsum_core.steps.samples import seconds_of
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact, Rows


class Thinning(Parameters):
    table = "skim"

    max_samples: int = Field(default=2000, ge=10, le=20_000)
    """The most samples that are clustered; a longer video is thinned evenly. Memory grows with its square."""


@step("thinning.skim", stage="skim", version=1, schema=tables.SKIM)
def thin_evenly(context: Context, samples: Artifact, *, thinning: Thinning, count: Count) -> Rows:
    kept = spread(seconds_of(samples), max(thinning.max_samples, count.keyframes or 0))
    return tables.skim_rows(nearest(samples["time_s"], kept))
