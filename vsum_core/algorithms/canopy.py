"""Density canopies with a searched threshold: section 3.2 of doi:10.3934/mbe.2021457, rebuilt from its prose."""

import numpy as np

from vsum_core.algorithms.distances import best_in_each, euclidean
from vsum_core.algorithms.kmeans import kmeans

_GOLDEN = 0.618
_WIDTH = 0.001
_NOISE = 0.03  # an encoder alone moves a still picture's scaled features by less


def fidelity(distances_to_keyframes: np.ndarray, scale: float) -> float:
    """1 where every frame equals a keyframe. Rows are frames, and columns keyframes."""
    return 1 - float(distances_to_keyframes.min(axis=1).max()) / scale


def ratio(keyframes: int, frames: float) -> float:
    return 1 - keyframes / max(frames, keyframes)


def density_weight(distances: np.ndarray, weights: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """ρ, the weight of the frames within the threshold, and ρ/η, where η is their mean distance.

    A frame with no neighbour has no η; the threshold stands in, as the farthest that one could be.
    """
    near = distances <= threshold
    density = near @ weights
    neighbours = density - weights
    mean_distance = np.where(neighbours > 1e-9, (distances * near) @ weights / np.maximum(neighbours, 1e-9), threshold)
    return density, density / np.maximum(mean_distance, 1e-9)


def canopies(distances: np.ndarray, weights: np.ndarray, threshold: float) -> list[int]:
    """The densest frame, then again and again the one of largest ω = ρ·φ/η, each removing all within the threshold."""
    density, tightness = density_weight(distances, weights, threshold)
    chosen = [int(density.argmax())]
    apart = distances[chosen[0]]  # φ
    while (left := apart > threshold).any():
        chosen.append(int(np.where(left, tightness * apart, -1).argmax()))
        apart = np.minimum(apart, distances[chosen[-1]])
    return chosen


def search_threshold(distances: np.ndarray, weights: np.ndarray, most: int) -> float:
    """Algorithm 1: by golden section, where fidelity and ratio are closest. Raising `most` lowers the threshold.

    Against all frames the ratio is above 0.99 whatever is chosen, and only a threshold near 0 has such a fidelity. So
    both are put on the video's own scale: ratio is 0 at `most` keyframes, and fidelity is 0 where some frame is as far
    from every keyframe as two frames are on average.
    """
    pairs = distances[np.triu_indices(len(distances), 1)]
    if not pairs.any():
        return _NOISE
    typical = float(weights @ distances @ weights / weights.sum() ** 2)
    low, high = (max(pairs.mean() + deviations * pairs.std(), _NOISE) for deviations in (-3, 3))
    while high - low > _WIDTH:
        trial = low + _GOLDEN * (high - low)
        chosen = canopies(distances, weights, trial)
        if fidelity(distances[:, chosen], typical) < ratio(len(chosen), most):
            high = trial
        else:
            low = trial
    return float(low + high) / 2


def clusters(rows: np.ndarray, weights: np.ndarray, threshold: float) -> np.ndarray:
    return kmeans(rows, rows[canopies(euclidean(rows), weights, threshold)], weights)


def representatives(rows: np.ndarray, groups: np.ndarray, weights: np.ndarray, threshold: float) -> tuple:
    """Each cluster's frame of largest ω, and every frame's ω. Here φ is the distance to the nearest other cluster."""
    distances, same = euclidean(rows), groups[:, None] == groups
    apart = np.where(same, np.inf, distances).min(axis=1) if groups.any() else np.ones(len(rows))
    omega = apart * density_weight(np.where(same, distances, 2 * threshold + 1), weights, threshold)[1]
    return best_in_each(groups, -omega), omega
