"""Kernel temporal segmentation (Potapov et al. 2014), as in eqs. 3 to 7 of doi:10.1186/s13640-016-0122-9."""

import math

import numpy as np

from vsum_core.algorithms.distances import hellinger_kernel

_WINDOW = 600  # frames; time and memory grow with the square of this


def change_points(kernel: np.ndarray, weights: np.ndarray, penalty: float) -> list[int]:
    """The first frames of all segments but the first, which minimise eq. 4. Raising `penalty` gives fewer.

    A frame of weight w counts as w frames.
    """
    count = len(kernel)
    scatter = _scatter(kernel, weights)
    total = max(float(weights.sum()), count)
    least = scatter[0]  # least[end]: the best scatter of the frames before `end`, with the current number of changes
    best_cost, best_changes, previous = least[count], 0, []
    for changes in range(1, count):
        price = penalty * changes * (math.log(total / changes) + 1)  # eq. 6
        if price >= best_cost:
            break
        options = least[:, None] + scatter
        previous.append(options.argmin(axis=0))
        least = options.min(axis=0)
        if least[count] + price < best_cost - 1e-9:
            best_cost, best_changes = least[count] + price, changes
    points = [count]
    for choice in reversed(previous[:best_changes]):
        points.append(int(choice[points[-1]]))
    return points[:0:-1]


def segments(histograms: np.ndarray, weights: np.ndarray, penalty: float) -> np.ndarray:
    """Each frame's segment, from its Hellinger histogram. A long sequence is taken a window at a time."""
    starts = np.zeros(len(histograms), int)
    for window in np.array_split(np.arange(len(histograms)), math.ceil(len(histograms) / _WINDOW)):
        starts[window[[0, *change_points(hellinger_kernel(histograms[window]), weights[window], penalty)]]] = 1
    return np.cumsum(starts) - 1


def _scatter(kernel: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Eq. 7 for every run of frames [start, end); infinite for an empty one."""
    mass = np.r_[0, np.cumsum(weights)]
    norms = np.r_[0, np.cumsum(weights * kernel.diagonal())]
    sums = np.pad((kernel * np.outer(weights, weights)).cumsum(axis=0).cumsum(axis=1), (1, 0))
    block = sums.diagonal()[None] + sums.diagonal()[:, None] - sums - sums.T
    length = mass[None] - mass[:, None]
    return np.where(length > 0, norms[None] - norms[:, None] - block / np.maximum(length, 1e-12), np.inf)
