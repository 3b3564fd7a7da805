"""Bringing a grouping to an exact number of groups."""

import heapq

import numpy as np

from vsum_core.algorithms.distances import centres, euclidean, principal_components, renumber


def regroup(rows: np.ndarray, groups: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Merge the closest groups, or split the widest, until there are `count`, or one for each row."""
    groups = renumber(groups)
    if groups.max() >= count:
        return renumber(_merge(centres(rows, groups, weights), np.bincount(groups, weights), count)[groups])
    return split(rows, groups, weights, count)


def _merge(means: np.ndarray, mass: np.ndarray, count: int) -> np.ndarray:
    """Ward's method: always the merge that adds the least scatter."""
    mass, merged, is_alive = mass.astype(float), np.arange(len(means)), np.ones(len(means), bool)

    def nearest(group: int) -> tuple[float, int, int]:
        cost = euclidean(means[[group]], means)[0] ** 2 * mass * mass[group] / (mass + mass[group])
        cost[~is_alive] = cost[group] = np.inf
        return float(cost.min()), group, int(cost.argmin())

    # A merge never brings a group nearer to the others, so an old entry is a lower bound.
    waiting = sorted(map(nearest, range(len(means))))
    while is_alive.sum() > count:
        entry = heapq.heappop(waiting)
        _, group, other = entry
        if not is_alive[group]:
            continue
        if nearest(group) == entry:
            means[group] = np.average(means[[group, other]], axis=0, weights=mass[[group, other]])
            mass[group] += mass[other]
            is_alive[other], merged[merged == other] = False, group
        heapq.heappush(waiting, nearest(group))
    return merged


def split(rows: np.ndarray, groups: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Halve the group with the most scatter, across its main axis, until there are `count`, or one for each row."""
    groups = renumber(groups)

    def entry(group: int) -> tuple[bool, float, int, int]:
        members = np.flatnonzero(groups == group)
        offsets = rows[members] - np.average(rows[members], axis=0, weights=weights[members])
        return len(members) == 1, -round(float(weights[members] @ (offsets**2).sum(axis=1)), 9), -len(members), group

    waiting = sorted(map(entry, range(groups.max() + 1)))
    while len(waiting) < min(count, len(rows)):
        group = heapq.heappop(waiting)[-1]
        members, new = np.flatnonzero(groups == group), len(waiting) + 1
        side = principal_components(rows[members], 1)[:, 0] > 0
        groups[members[side] if 0 < side.sum() < len(side) else members[len(members) // 2 :]] = new
        heapq.heappush(waiting, entry(group))
        heapq.heappush(waiting, entry(new))
    return renumber(groups)
