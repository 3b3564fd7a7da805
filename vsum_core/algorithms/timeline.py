"""Samples are uneven in time. These functions spread choices over time, not over samples."""

import numpy as np


def nearest(times_s: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """For each sample, the one nearest in time among the `chosen`, which are in rising order."""
    return chosen[np.searchsorted((times_s[chosen][1:] + times_s[chosen][:-1]) / 2, times_s)]


def spread(seconds: np.ndarray, count: int) -> np.ndarray:
    """`count` different samples, or all there are, as near as can be to the middles of equal spans of time."""
    count = max(0, min(count, len(seconds)))
    middles = (np.arange(count) + 0.5) * seconds.sum() / max(count, 1)
    places = np.searchsorted(np.cumsum(seconds) - seconds / 2, middles)  # past halfway, the next sample is nearer
    # Push apart those that fell on one sample, keeping room for the ones after them.
    slack = np.minimum(np.maximum.accumulate(places - np.arange(count)), len(seconds) - count)
    return slack + np.arange(count)


def fillers(spare: np.ndarray, seconds: np.ndarray, count: int) -> np.ndarray:
    """`count` of the spare samples, or all there are, spread over the time that they fill."""
    return spare[spread(seconds[spare], count)]


def keep_more(proxy: np.ndarray, times_s: np.ndarray, seconds: np.ndarray, count: int) -> np.ndarray:
    """Widen a skim until it keeps `count` samples, or all. `proxy` gives the kept sample that stands for each."""
    is_kept = proxy == np.arange(len(proxy))
    others = np.flatnonzero(~is_kept)
    if is_kept.sum() >= count or not len(others):
        return proxy
    is_kept[fillers(others, seconds, count - is_kept.sum())] = True
    widened = proxy.copy()
    for old in np.unique(proxy[others]):
        members = np.flatnonzero(proxy == old)
        widened[members] = members[nearest(times_s[members], np.flatnonzero(is_kept[members]))]
    return widened


def most_keyframes(seconds: float, count_scale: float) -> int:
    """The length rule: the count grows with the fourth root of the length."""
    return max(1, round(count_scale * (seconds / 60) ** 0.25))
