"""Whether one video lies within another, and where: their pictures must agree, and so must the ways that they change.

Two recordings of one room agree in their pictures at any offset. Only a copy also changes as its original does.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from vsum_core.algorithms.hashing import SIDE

_MOST_PROBES = 160  # of the shorter video's samples
_ANCHORS = 12  # pairs of pictures, by which the crop is found
_CROPS = (0, 0.04, 0.08, 0.12, 0.16, 0.2)  # of each side
_OFFSETS = 24  # that are tried, of those that most samples vote for
_STEP_S = 0.25
_CLOSE_S = 0.5  # samples this near each other show one moment
_APART_S = 2.0  # between the two samples of a change
_OVERHANG = 0.2  # of the shorter video, which may lie outside the other
_SAME_PICTURE, _AGREEING = 0.5, 0.75  # a correlation, and the share of samples that must reach it
_CHANGE = 0.06  # against a picture of length 1; anything less is noise
_CLEAR_CHANGE = 0.4  # no change counts for more than one of this size, or a shared title would decide
_SAME_CHANGE = 0.33  # a correlation, which half of the changes must reach
_ONE_VIEW, _ODD = 0.85, 0.1  # the length of a fixed camera's mean picture, and the share of samples that may be off
_FEWEST_CHANGES = 3


class Clip(NamedTuple):
    times_s: np.ndarray
    pictures: np.ndarray  # grey squares
    duration_s: float


class Placement(NamedTuple):
    offset_s: float  # when, in the longer video, the shorter one starts
    agreement: float  # of their pictures
    likeness: float  # of their changes
    changes: int

    @property
    def holds(self) -> bool:
        return self.agreement >= _AGREEING and self.likeness >= _SAME_CHANGE and self.changes >= _FEWEST_CHANGES


def place(shorter: Clip, longer: Clip) -> Placement | None:
    """The best place for one in the other. It may still not hold."""
    rows = np.unique(np.linspace(0, len(shorter.times_s) - 1, _MOST_PROBES).round().astype(int))
    times_s, pictures = shorter.times_s[rows], shorter.pictures[rows]
    own_window, other_window = _crop(pictures, longer.pictures)
    own, other = _described(pictures, own_window), _described(longer.pictures, other_window)
    # Each sample votes for the offsets of those that are most like it, once what is always there is taken away.
    likeness = _unit(own - own.mean(axis=0)) @ _unit(other - own.mean(axis=0)).T
    nearest = np.argsort(-likeness, axis=1)[:, :4]
    votes_s, weights = longer.times_s[nearest] - times_s[:, None], np.take_along_axis(likeness, nearest, 1).clip(0) ** 2
    overhang_s = _OVERHANG * shorter.duration_s
    offsets_s = np.arange(-np.ceil(overhang_s), longer.duration_s - shorter.duration_s + overhang_s, _STEP_S)
    if len(offsets_s) < 2:
        return None
    counts = np.histogram(votes_s, np.append(offsets_s, offsets_s[-1] + _STEP_S) - _STEP_S / 2, weights=weights)[0]
    support = np.convolve(counts, np.hanning(9))[4:-4]
    ends_s = [0.0, longer.duration_s - shorter.duration_s]  # most copies start or end with their original
    tried_s = ends_s + offsets_s[np.argsort(-support)[:_OFFSETS]].tolist()
    tried = [_judge(offset_s, times_s, own, longer, other) for offset_s in tried_s]
    return max(tried, key=lambda each: (each.holds, round(each.agreement * each.likeness, 2)))


def _judge(offset_s: float, times_s: np.ndarray, own: np.ndarray, longer: Clip, other: np.ndarray) -> Placement:
    """Two encodings are sampled at different moments, so a sample is held against the other's before or after it."""
    is_inside = (times_s + offset_s > -_CLOSE_S) & (times_s + offset_s < longer.duration_s) & own.any(axis=1)
    at_s, own = times_s[is_inside] + offset_s, own[is_inside]
    if not len(at_s):
        return Placement(offset_s, 0, 0, 0)
    beside = (longer.times_s.searchsorted(at_s)[:, None] + np.array([-1, 0])).clip(0, len(other) - 1)
    away_s, alike = np.abs(longer.times_s[beside] - at_s[:, None]), np.einsum("id,ijd->ij", own, other[beside])
    side = np.where(away_s.min(axis=1) < _CLOSE_S / 2, away_s.argmin(axis=1), alike.argmax(axis=1))
    partners, alike = (each[np.arange(len(own)), side] for each in (beside, alike))
    # In fast motion, a sample that falls between two of the other's need be like neither.
    steadiness, agrees = np.einsum("id,id->i", *other[beside.T]), alike > _SAME_PICTURE
    can_tell = (away_s.min(axis=1) < _STEP_S / 2) | (steadiness > _SAME_PICTURE)
    if np.linalg.norm(own.mean(axis=0)) > _ONE_VIEW:  # there, all pictures are much alike, and small differences count
        is_off = alike < alike.max() - 2 * (1 - steadiness) - _CHANGE
        agrees &= is_off.mean() <= _ODD
    later = at_s.searchsorted(at_s + _APART_S)
    first, second = np.flatnonzero(later < len(own)), later[later < len(own)]
    changes = own[second] - own[first], other[partners[second]] - other[partners[first]]
    sizes = np.linalg.norm(changes, axis=2)
    counts = (sizes.max(axis=0) > _CHANGE) & (partners[first] != partners[second])
    if not counts.any() or not (can_tell | agrees).any():
        return Placement(offset_s, 0, 0, 0)
    likeness = np.einsum("id,id->i", *changes)[counts] / (sizes[:, counts] ** 2).mean(axis=0)
    weights = sizes.max(axis=0)[counts].clip(max=_CLEAR_CHANGE) ** 2
    typical = np.quantile(likeness, 0.5, weights=weights, method="inverted_cdf")
    return Placement(offset_s, float(agrees[can_tell | agrees].mean()), float(typical), len(likeness))


def _crop(pictures: np.ndarray, others: np.ndarray) -> tuple[tuple[int, int], tuple[int, int]]:
    """The window on each in which the two look most alike: one of them may have been cropped."""
    alike = _described(pictures, (0, 0), 8) @ _described(others, (0, 0), 8).T
    rows = np.argsort(-alike.max(axis=1))[: max(len(pictures) // 2, _ANCHORS)]
    rows = rows[:: len(rows) // _ANCHORS + 1]
    pairs = pictures[rows], others[alike[rows].argmax(axis=1)]
    places = range(len(_spans()))

    def fit(windows: tuple[tuple[int, int], tuple[int, int]]) -> float:
        return float(np.vdot(*map(_described, pairs, windows, strict=True)))

    best = []
    for is_first in True, False:

        def sided(window: tuple[int, int], is_first: bool = is_first) -> tuple[tuple[int, int], tuple[int, int]]:
            return (window, (0, 0)) if is_first else ((0, 0), window)

        down = across = max(places, key=lambda each: fit(sided((each, each))))
        for _ in range(2):
            down = max(places, key=lambda each: fit(sided((each, across))))
            across = max(places, key=lambda each: fit(sided((down, each))))
        best.append(sided((down, across)))
    return max(best, key=fit)


@cache
def _spans() -> list[tuple[float, float]]:
    """The parts of a side that a crop may leave, as shares. The first is the whole."""
    return list(
        dict.fromkeys(
            (crop * share, 1 - crop * (1 - share)) for crop, share in product(_CROPS, (0.5, 0.25, 0.75, 0, 1))
        )
    )


@cache
def _sampling(span: int, count: int) -> np.ndarray:
    """A matrix that takes so many soft samples along a part of a side, clear of its ends."""
    start, end = _spans()[span]
    places = SIDE * (start + (end - start) * np.linspace(0.08, 0.92, count)) - 0.5
    weights = np.exp(-0.5 * ((np.arange(SIDE) - places[:, None]) / (0.5 * (places[1] - places[0]))) ** 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _described(pictures: np.ndarray, window: tuple[int, int], count: int = 20) -> np.ndarray:
    """Each picture's slopes as a row of length 1, or 0 if it is blank. Steep ones count less, as a watermark's are."""
    small = _sampling(window[0], count) @ pictures.astype(np.float32) @ _sampling(window[1], count).T
    slopes = np.concatenate([np.diff(small, axis=axis).reshape(len(small), -1) for axis in (1, 2)], axis=1)
    usual = np.abs(slopes).mean(axis=1, keepdims=True)
    return _unit(slopes / (np.abs(slopes) + 2 * usual + 1)) * (usual > 0.3)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
