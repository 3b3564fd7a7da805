"""How poor a keyframe each frame would make: eqs. 9 and 11 of doi:10.1186/s13640-016-0122-9."""

import numpy as np

from vsum_core.algorithms.distances import centres

_SHRINKAGE = 0.5


def _eq_9(contrast: np.ndarray, blur: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """c and b. Eq. 9 falls as its blur measure rises, so it is fed sharpness."""
    return 2 / (1 + np.exp(20 * contrast)), 2 / (1 + np.exp(5 * (1 - blur)))


def is_poor(contrast: np.ndarray, blur: np.ndarray) -> np.ndarray:
    """Whether contrast and blur alone pass the knee of eq. 11's g, where the paper lets skew cease to matter."""
    c, b = _eq_9(contrast, blur)
    return c + b >= 1


def badness(contrast: np.ndarray, blur: np.ndarray, skew_rad: np.ndarray) -> np.ndarray:
    """The square root in eq. 11: 0 for a crisp, level picture, and up to √3."""
    c, b = _eq_9(contrast, blur)
    total = c + b + np.minimum(2 * np.abs(skew_rad), 1)
    return np.sqrt(c + b + total / (1 + total**10) ** 0.1)


def mahalanobis(rows: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's distance from its group's centre.

    A group has fewer members than dimensions, so its covariance is shrunk halfway to a multiple of the identity.
    """
    offsets = rows - centres(rows, groups, weights)[groups]
    distances = np.zeros(len(rows))
    for group in range(groups.max() + 1):
        members = groups == group
        own = offsets[members]
        covariance = (own.T * weights[members]) @ own / weights[members].sum()
        if (spread := covariance.trace() / len(covariance)) > 1e-14:
            shrunk = (1 - _SHRINKAGE) * covariance + _SHRINKAGE * spread * np.eye(len(covariance))
            distances[members] = np.sqrt((own * np.linalg.solve(shrunk, own.T).T).sum(axis=1))
    return distances
