"""A picture in small: its colours on a coarse grid, and what it is made of wherever that lies."""

import cv2
import numpy as np
import pyarrow as pa

from vsum_core.steps.context import Context
from vsum_core.steps.samples import Batches, measure_each
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact

WIDTH, HEIGHT = 48, 27
_SCHEMA = pa.schema({"cells": pa.list_(pa.uint8()), "texture": pa.list_(pa.float16())})


def cells(rgb: np.ndarray) -> np.ndarray:
    return cv2.resize(rgb, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)


def texture(rgb: np.ndarray) -> np.ndarray:
    """A square-rooted histogram of brightness, edge strength and edge direction, all relative to the exposure."""
    grey = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), 0.7)
    grey = grey / (grey.mean() + 25)
    strength, angle = cv2.cartToPolar(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))
    level = np.minimum(grey * 4, 6).astype(np.uint8)
    edge = (strength > 0.08).astype(np.uint8) + (strength > 0.25) + (strength > 0.7)
    direction = (angle * (4 / np.pi) + 0.5).astype(np.uint8) % 4 * (edge > 0)
    counts = np.bincount((16 * level + 4 * edge + direction).ravel(), minlength=112)
    return np.sqrt(counts / counts.sum())


@step("features.thumbnail", stage="features", version=1, schema=_SCHEMA)
def thumbnail(context: Context, samples: Artifact) -> Batches:
    return measure_each(context, samples, lambda rgb: {"cells": cells(rgb).ravel(), "texture": texture(rgb)}, shrink=2)
