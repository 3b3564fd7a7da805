"""Spectral clustering and skimming: section 3.1 of doi:10.1186/s13640-016-0122-9."""

import numpy as np

from vsum_core.algorithms.distances import centres, euclidean, hellinger_kernel
from vsum_core.algorithms.kmeans import kmeans


def spectral_clusters(similarity: np.ndarray, weights: np.ndarray, min_eigenvalue: float) -> np.ndarray:
    """One cluster for each eigenvalue of D^-1/2 A D^-1/2 above `min_eigenvalue`, so raising that gives fewer.

    A frame of weight w counts as w equal frames.
    """
    scale = np.sqrt(weights / (similarity @ weights))
    values, vectors = np.linalg.eigh(similarity * np.outer(scale, scale))
    count = max(1, int((values > min_eigenvalue).sum()))
    embedding = vectors[:, -count:]
    return kmeans(embedding / np.maximum(np.linalg.norm(embedding, axis=1, keepdims=True), 1e-12), count, weights)


def skim_window(
    histograms: np.ndarray, seconds: np.ndarray, min_eigenvalue: float, keep_share: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, the frame that would stand for it, and the seconds that its cluster lasts.

    Each cluster offers the frames nearest its centre: `keep_share` for each second that it lasts, and at least one.
    """
    clusters = spectral_clusters(hellinger_kernel(histograms), seconds, min_eigenvalue)
    off_centre = np.linalg.norm(histograms - centres(histograms, clusters, seconds)[clusters], axis=1)
    proxy = np.empty(len(histograms), int)
    for cluster in range(clusters.max() + 1):
        members = np.flatnonzero(clusters == cluster)
        count = max(1, round(keep_share * seconds[members].sum()))
        kept = members[np.argsort(off_centre[members], kind="stable")[:count]]
        proxy[members] = kept[euclidean(histograms[members], histograms[kept]).argmin(axis=1)]
        proxy[kept] = kept
    return proxy, np.bincount(clusters, seconds)[clusters]


def is_lasting(proxy: np.ndarray, cluster_s: np.ndarray, transient_s: float, least: int) -> np.ndarray:
    """Which frames are in no transient cluster. The longest of those stay too, if `least` frames need them."""
    longest = np.sort(cluster_s[np.unique(proxy)])[::-1][:least]
    return cluster_s >= min(transient_s, longest[-1])
