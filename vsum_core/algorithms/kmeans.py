"""Weighted k-means that gives the same answer on every machine."""

import warnings

import numpy as np

from vsum_core.algorithms.distances import renumber
from vsum_core.concurrency import single_threaded


def kmeans(rows: np.ndarray, start: int | np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's cluster, from a number of clusters or from their first centres. Equal rows may give fewer."""
    count = start if isinstance(start, int) else len(start)
    if count == 1:
        return np.zeros(len(rows), int)
    from sklearn.cluster import KMeans  # a second's import, which the default method is spared
    from sklearn.exceptions import ConvergenceWarning

    model = KMeans(count, init="k-means++" if isinstance(start, int) else start, n_init=1, random_state=0)
    with single_threaded(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return renumber(model.fit_predict(rows.astype(float), sample_weight=weights))
