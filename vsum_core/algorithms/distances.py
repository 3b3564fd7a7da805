"""Distances, kernels and projections that several algorithms share."""

import numpy as np


def euclidean(rows: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
    """The distance from each row to each other row, or to each of `others`."""
    rows = rows.astype(float)
    others = rows if others is None else others.astype(float)
    squares = (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * rows @ others.T
    return np.sqrt(np.where(squares > 1e-12, squares, 0))


def hellinger_kernel(unit_rows: np.ndarray) -> np.ndarray:
    """Eq. 3 of doi:10.1186/s13640-016-0122-9, for rows of unit length with no negative entry."""
    return np.maximum(1 - euclidean(unit_rows) / np.sqrt(2), 0)


def centres(rows: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean row of each group, where groups are numbered from 0 without gaps."""
    sums = np.zeros((groups.max() + 1, rows.shape[1]))
    np.add.at(sums, groups, rows * weights[:, None])
    return sums / np.bincount(groups, weights)[:, None]


def principal_components(rows: np.ndarray, count: int) -> np.ndarray:
    """The rows' coordinates along at most `count` of their principal axes."""
    left, spread, _ = np.linalg.svd(rows - rows.mean(axis=0, dtype=float), full_matrices=False)
    return (left * np.where(spread > 1e-6, spread, 0))[:, :count]


def renumber(groups: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 in the order in which they first appear."""
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def best_in_each(groups: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """The place of each group's cheapest member; the earliest wins a tie."""
    order = np.lexsort((cost, groups))
    return order[np.unique(groups[order], return_index=True)[1]]
