"""Colour and texture: section 2 of Wang, Chen and Liu 2021, Journal of Web Engineering."""

import cv2
import numpy as np
import pyarrow as pa

from vsum_core.steps.context import Context
from vsum_core.steps.samples import Batches, measure_each
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact

_HUE_BIN = (np.searchsorted([20, 40, 75, 155, 190, 270, 295, 315], np.arange(362)) % 8).astype(np.uint8)
_TURNS = [(code ^ (code >> 1 | code << 7 & 255)).bit_count() for code in range(256)]
_UNIFORM_BIN = np.where(np.less_equal(_TURNS, 2), np.cumsum(np.less_equal(_TURNS, 2)) - 1, 58)


def colour_histogram(rgb: np.ndarray) -> np.ndarray:
    """Eq. 2's 72 bins, 9H + 3S + V. The paper's third hue bin, misprinted, is 41 to 75 degrees."""
    hue, saturation, value = cv2.split(cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2HSV))
    bins = 9 * _HUE_BIN[(hue + 0.5).astype(np.uint16)]
    for channel, place in ((saturation, np.uint8(3)), (value, np.uint8(1))):
        bins += place * (channel > 0.2) + place * (channel > 0.7)
    return np.bincount(bins.ravel(), minlength=72) / bins.size


def lbp_histogram(grey: np.ndarray) -> np.ndarray:
    """Eqs. 3 and 4: LBP(8, 1) on a circle, with a strict comparison, in 58 uniform bins and one for the rest."""
    pixels, (height, width) = grey.astype(np.float32), grey.shape

    def rise(down: int, right: int) -> np.ndarray:
        return pixels[1 + down : height - 1 + down, 1 + right : width - 1 + right] - pixels[1:-1, 1:-1]

    codes = np.zeros((height - 2, width - 2), np.uint8)
    for bit, (down, right) in enumerate([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]):
        neighbour = rise(down, right)
        if down and right:  # on the circle, between four pixels
            neighbour = 0.5 * neighbour + (0.5**0.5 - 0.5) * (rise(down, 0) + rise(0, right))
        codes += np.uint8(1 << bit) * (neighbour > 0)
    return np.bincount(_UNIFORM_BIN, np.bincount(codes.ravel(), minlength=256), minlength=59) / codes.size


def fused(rgb: np.ndarray) -> np.ndarray:
    return np.append(colour_histogram(rgb), lbp_histogram(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)))


@step("features.hsv_lbp", stage="features", version=1, schema=pa.schema({"vector": pa.list_(pa.float32())}))
def hsv_lbp(context: Context, samples: Artifact) -> Batches:
    return measure_each(context, samples, lambda rgb: {"vector": fused(rgb)})
