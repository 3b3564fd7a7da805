"""The 14 features of doi:10.3934/mbe.2021457, section 3.1: colour moments, texture and entropy."""

import cv2
import numpy as np
import pyarrow as pa

from vsum_core.steps.context import Context
from vsum_core.steps.samples import Batches, measure_each
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact

GREY_LEVELS = 16
# The least and the most that each feature can be, so that every video is measured on one scale.
_LEAST = np.array([0, 0, -0.5] * 3 + [0, 0, -1, 0, 0])
_MOST = np.array([1, 0.5, 0.5] * 3 + [1, (GREY_LEVELS - 1) ** 2, 1, 1, 16])


def _joint(first: np.ndarray, second: np.ndarray, levels: int) -> np.ndarray:
    counts = cv2.calcHist([first, second], [0, 1], None, [levels, levels], [0, 256, 0, 256]).astype(float)
    return counts / counts.sum()


def colour_moments(rgb: np.ndarray) -> np.ndarray:
    """The mean, the deviation and the cube root of the third central moment, of each of H, S and V from 0 to 1."""
    hsv, values = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV_FULL), np.arange(256) / 255
    moments = []
    for channel in range(3):
        shares = cv2.calcHist([hsv], [channel], None, [256], [0, 256]).ravel().astype(float) / hsv[..., 0].size
        mean = shares @ values
        moments += [mean, np.sqrt(shares @ (values - mean) ** 2), np.cbrt(shares @ (values - mean) ** 3)]
    return np.array(moments)


def texture(grey: np.ndarray) -> np.ndarray:
    """Angular second moment, contrast, correlation and homogeneity of the GLCM, averaged over four directions."""
    i, j = np.indices((GREY_LEVELS, GREY_LEVELS))
    pairs = (grey[:, :-1], grey[:, 1:]), (grey[:-1], grey[1:])
    pairs += (grey[:-1, :-1], grey[1:, 1:]), (grey[:-1, 1:], grey[1:, :-1])  # type: ignore[assignment]
    statistics = []
    for first, second in pairs:
        p = _joint(first, second, GREY_LEVELS)
        p = (p + p.T) / 2
        mean = (p * i).sum()
        variance = (p * (i - mean) ** 2).sum()
        correlation = (p * (i - mean) * (j - mean)).sum() / variance if variance > 1e-12 else 1
        statistics.append([(p**2).sum(), (p * (i - j) ** 2).sum(), correlation, (p / (1 + (i - j) ** 2)).sum()])
    return np.mean(statistics, axis=0)


def entropy_2d(grey: np.ndarray) -> float:
    """The entropy, in bits, of the pair of a pixel's level and its neighbourhood's mean level."""
    p = _joint(grey, cv2.blur(grey, (3, 3)), 256)
    return float(-(p[p > 0] @ np.log2(p[p > 0])))


def scaled_features(rgb: np.ndarray) -> np.ndarray:
    """All 14, each from 0 to 1."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    return (np.array([*colour_moments(rgb), *texture(grey), entropy_2d(grey)]) - _LEAST) / (_MOST - _LEAST)


@step("features.moments", stage="features", version=1, schema=pa.schema({"vector": pa.list_(pa.float32())}))
def moments(context: Context, samples: Artifact) -> Batches:
    return measure_each(context, samples, lambda rgb: {"vector": scaled_features(rgb)})
