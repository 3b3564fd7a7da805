"""Merging what shows the same thing, by average linkage in which a brief group gives way sooner than a long one."""

import numpy as np

from vsum_core.algorithms.distances import renumber

_USUAL_S, _USUAL_SHARE = 5, 0.06  # what counts as brief: in a short video, a share of it


def merge_alike(distances: np.ndarray, seconds: np.ndarray, limit: float) -> np.ndarray:
    """Groups, merged while any two are within `limit`. Raising it gives fewer."""
    return _link(distances, seconds, np.arange(len(seconds)), power=0.3, most=2, limit=limit, count=1)


def merge_to_count(distances: np.ndarray, seconds: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The groups, merged further until there are `count`. Length weighs more here, since something must go."""
    return _link(distances, seconds, renumber(groups), power=0.5, most=np.inf, limit=np.inf, count=count)


def _link(
    distances: np.ndarray,
    seconds: np.ndarray,
    groups: np.ndarray,
    *,
    power: float,
    most: float,
    limit: float,
    count: int,
) -> np.ndarray:
    size, length_s = np.bincount(groups).astype(float), np.bincount(groups, seconds)
    usual_s = min(_USUAL_S, _USUAL_SHARE * seconds.sum())
    shares = np.eye(len(size))[groups] / size
    apart = shares.T @ distances @ shares
    np.fill_diagonal(apart, np.inf)
    firmness = np.clip(length_s / usual_s, 0.2, most) ** power
    cost = apart * np.minimum.outer(firmness, firmness)
    for _ in range(len(size) - count):
        kept, gone = divmod(int(cost.argmin()), len(cost))
        if cost[kept, gone] > limit:
            break
        groups = np.where(groups == gone, kept, groups)
        apart[kept] = apart[:, kept] = (size[kept] * apart[kept] + size[gone] * apart[gone]) / (size[kept] + size[gone])
        apart[gone] = apart[:, gone] = cost[gone] = cost[:, gone] = np.inf
        size[kept] += size[gone]
        length_s[kept] += length_s[gone]
        firmness[kept] = np.clip(length_s[kept] / usual_s, 0.2, most) ** power
        cost[kept] = cost[:, kept] = apart[kept] * np.minimum(firmness, firmness[kept])
    return renumber(groups)
