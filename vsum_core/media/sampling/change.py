"""Whether two keyframes show different things, judged from their thumbnails."""

from collections.abc import Sequence

import cv2
import numpy as np

from vsum_core.algorithms.views import layout_distances

STILL = 0.12  # a distance in place, under which the camera has not moved
UNRELATED = 0.6  # a distance in place, over which there may have been a cut

_OTHER_VIEW = 0.15  # a layout distance
_UNUSUAL = 3.0  # times the usual distance between keyframes
_NOISE = 0.02  # a distance in place
_FLAT = 2  # grey levels; less contrast than this is not stretched
_MOST = 0.6  # of the cells
_UNMOVED = 0.05  # of a thumbnail's contrast
_OTHER_CONTRAST = 0.4  # the logarithm of a ratio
_OTHER_BRIGHTNESS = 40  # grey levels


def thumbnail_of(rgb: np.ndarray) -> np.ndarray:
    return cv2.resize(rgb, (32, 18), interpolation=cv2.INTER_AREA).astype(np.float32)


def distance_in_place(first: np.ndarray, second: np.ndarray) -> float:
    """How far apart two thumbnails are, cell by cell, against their own contrast. Unrelated ones are 1.4 apart."""
    patterns = [(each - each.mean()) / (each.std() + _FLAT) for each in (first, second)]
    return float(np.sqrt(((patterns[0] - patterns[1]) ** 2).mean()))


def differ(first: np.ndarray, second: np.ndarray, recent: Sequence[float]) -> bool:
    """`recent` holds the distances in place between the keyframes before these."""
    apart, usual = distance_in_place(first, second), float(np.median(recent)) if recent else 0.0
    if apart > _UNUSUAL * usual + _NOISE or _is_relit(first, second):
        return True
    return apart > STILL and layout_distances(first[None], second[None]).item() > _OTHER_VIEW


def is_held_still(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether most cells are as they were, whatever has come or gone in the others."""
    return bool(np.quantile(np.abs(first - second), _MOST) < _UNMOVED * (first.std() + _FLAT))


def _is_relit(first: np.ndarray, second: np.ndarray) -> bool:
    contrast = abs(np.log((first.std() + _FLAT) / (second.std() + _FLAT)))
    return bool(contrast > _OTHER_CONTRAST or abs(first.mean() - second.mean()) > _OTHER_BRIGHTNESS)
