"""The HSV histogram of doi:10.1186/s13640-016-0122-9, square-rooted so that Euclidean distance is Hellinger's."""

import cv2
import numpy as np
import pyarrow as pa

from vsum_core.graph import step
from vsum_core.job import Job
from vsum_core.samples import Batches, measure_each
from vsum_core.storage.artifact import Artifact


def hellinger_histogram(rgb: np.ndarray, hue_bins: int) -> np.ndarray:
    hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
    counts = cv2.calcHist([hsv], [0, 1, 2], None, [hue_bins, 4, 4], [0, 180, 0, 256, 0, 256]).ravel()
    return np.sqrt(counts / counts.sum())


@step("features", name="histogram", version=1, schema=pa.schema({"vector": pa.list_(pa.float16())}))
def histogram(job: Job, samples: Artifact, *, hue_bins: int) -> Batches:
    return measure_each(job, samples, lambda rgb: {"vector": hellinger_histogram(rgb, hue_bins)}, shrink=2)
