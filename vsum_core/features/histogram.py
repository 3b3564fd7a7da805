"""The HSV histogram of doi:10.1186/s13640-016-0122-9, square-rooted so that Euclidean distance is Hellinger's."""

import cv2
import numpy as np
import pyarrow as pa
from pydantic import Field

from vsum_core.settings.parameters import Parameters
from vsum_core.steps.context import Context
from vsum_core.steps.samples import Batches, measure_each
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact


class Bins(Parameters):
    table = "features"

    hue_bins: int = Field(default=16, ge=2, le=64)
    """Hue bins of the HSV histogram, beside 4 each of saturation and value. Raising it tells closer colours apart."""


def hellinger_histogram(rgb: np.ndarray, hue_bins: int) -> np.ndarray:
    hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
    counts = cv2.calcHist([hsv], [0, 1, 2], None, [hue_bins, 4, 4], [0, 180, 0, 256, 0, 256]).ravel()
    return np.sqrt(counts / counts.sum())


@step("features.histogram", stage="features", version=1, schema=pa.schema({"vector": pa.list_(pa.float16())}))
def histogram(context: Context, samples: Artifact, *, bins: Bins) -> Batches:
    return measure_each(context, samples, lambda rgb: {"vector": hellinger_histogram(rgb, bins.hue_bins)}, shrink=2)
