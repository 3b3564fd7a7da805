"""A picture in small and in grey, fine enough to tell one slide's writing from another's."""

import cv2
import pyarrow as pa

from vsum_core.steps.context import Context
from vsum_core.steps.samples import Batches, measure_each
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact

WIDTH, HEIGHT = 72, 48


@step("features.grey", stage="features", version=1, schema=pa.schema({"levels": pa.list_(pa.uint8())}))
def grey(context: Context, samples: Artifact) -> Batches:
    def measure(rgb: cv2.typing.MatLike) -> dict:
        small = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        return {"levels": small.ravel()}

    return measure_each(context, samples, measure)
