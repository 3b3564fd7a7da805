"""Agglomeration, k-means and the silhouette: section 3 of Wang, Chen and Liu 2021, Journal of Web Engineering."""

import math

import numpy as np

from vsum_core.algorithms.distances import centres, euclidean
from vsum_core.algorithms.kmeans import kmeans

_MOST_TRIALS = 16


def first_estimate(rows: np.ndarray) -> int:
    """Eq. 7: how many steps between adjacent frames exceed their mean by two deviations."""
    steps = np.linalg.norm(np.diff(rows, axis=0), axis=1)
    return int((steps > steps.mean() + 2 * steps.std()).sum()) if len(steps) else 0


def counts_to_try(estimate: int, count_range: float, most: int) -> list[int]:
    """Values of K around an estimate, from 2, which is the least that has a silhouette."""
    estimate = min(max(estimate, 2), most)
    low, high = max(2, math.floor(estimate / count_range)), min(most, math.ceil(estimate * count_range))
    return sorted({round(count) for count in np.linspace(low, high, _MOST_TRIALS)}) if low <= high else [1]


def mean_silhouette(distances: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> float:
    """Eq. 9, averaged by weight. A frame that is alone in its cluster scores 0."""
    if not groups.any():
        return 0.0
    membership = np.eye(groups.max() + 1)[groups] * weights[:, None]
    sums, mass, own = distances @ membership, membership.sum(axis=0), (np.arange(len(groups)), groups)
    is_alone = np.bincount(groups)[groups] == 1
    inside = sums[own] / np.where(is_alone, 1, mass[groups] - weights)
    sums[own] = np.inf
    outside = (sums / mass).min(axis=1)
    scores = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-12)
    return float(np.average(np.where(is_alone, 0, scores), weights=weights))


def clusters(rows: np.ndarray, weights: np.ndarray, counts: list[int], linkage: str) -> np.ndarray:
    """For each K, agglomerate to K clusters and run k-means from their centres; keep the best silhouette."""
    if counts == [1] or len(rows) == 1:
        return np.zeros(len(rows), int)
    from scipy.cluster import hierarchy  # slow to import, and only this method needs it

    tree, distances = hierarchy.linkage(rows.astype(float), linkage), euclidean(rows)
    starts = (hierarchy.fcluster(tree, count, "maxclust") - 1 for count in counts)
    trials = (kmeans(rows, centres(rows, start, weights), weights) for start in starts)
    return max(trials, key=lambda groups: mean_silhouette(distances, groups, weights))
