"""The Comparison of User Summaries (de Avila, Lopes, da Luz and Araújo 2011), as its authors' program computes it."""

from typing import NamedTuple

import cv2
import numpy as np

_MATCH = 0.5  # an L1 distance


class Agreement(NamedTuple):
    cus_a: float
    cus_e: float
    precision: float
    recall: float
    f: float


def hue_histogram(rgb: np.ndarray) -> np.ndarray:
    """16 bins of the hue in whole degrees, which is 0 for grey."""
    degrees = (cv2.cvtColor(rgb.astype(np.float32), cv2.COLOR_RGB2HSV)[..., 0] + 1e-3).astype(int) % 360
    return np.bincount((255 * degrees // 360 // 16).ravel(), minlength=16) / degrees.size


def agreement(automatic: list[np.ndarray], user: list[np.ndarray]) -> Agreement:
    """Each of a user's frames takes the first unused automatic frame whose histogram is near enough."""
    unused = list(automatic)
    for picked in user:
        match = next((place for place, own in enumerate(unused) if np.abs(own - picked).sum() < _MATCH), None)
        if match is not None:
            del unused[match]
    matches = len(automatic) - len(unused)
    recall = matches / len(user)
    f = 2 * matches / (len(automatic) + len(user))
    return Agreement(recall, len(unused) / len(user), matches / max(len(automatic), 1), recall, f)
