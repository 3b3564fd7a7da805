"""A few pictures that between them show every view in a run of thumbnails."""

import cv2
import numpy as np

from vsum_core.algorithms.views import layouts

_BLANK = 4  # grey levels of contrast
_PATCH = 9, 8  # cells down and across
_FLAT = 6  # grey levels; less contrast than this is not stretched
_RESTLESS = 0.3  # the share of its worth that a picture loses for each neighbour that shows another view
_DETOUR, _MIXED = 1.2, 0.2  # of the distance between its neighbours: the way by a mix, and the least part of that
_SAME_VIEW = 0.55  # a distance, of which unrelated pictures are 1.4 apart
_SAME_PATCH = 0.5  # the same in the patch that differs most, where the rest is as it was


def cover(thumbnails: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The places of some thumbnails, in rising order, such that every other is near one, blanks and transitions apart.

    Each in turn is the one that is near the most time that is not yet covered, and is at rest, so it is typical.
    """
    rows = np.flatnonzero(thumbnails.mean(axis=3, dtype=np.float32).std(axis=(1, 2)) > _BLANK)
    rows = np.setdiff1d(rows, _in_transition(thumbnails))
    if not len(rows):
        return rows
    apart, uncovered, chosen = _distances(thumbnails[rows]), seconds[rows].copy(), []
    moves = np.pad(np.diagonal(apart, 1), 1, mode="constant").clip(max=1)
    worth = np.where(apart < 1, 2 - apart, 0) * (1 - _RESTLESS * (moves[:-1] + moves[1:]))[:, None]
    while uncovered.any():
        chosen.append(best := int((worth @ uncovered).argmax()))
        uncovered[apart[best] < 1] = 0
    return rows[np.sort(chosen)]


def _in_transition(thumbnails: np.ndarray) -> np.ndarray:
    """The places of those that lie, cell by cell, on the way from the one before to the one after."""

    def distances(lag: int) -> np.ndarray:
        return np.abs(thumbnails[lag:].astype(np.int16) - thumbnails[:-lag]).mean(axis=(1, 2, 3))

    steps, across = distances(1), distances(2)
    is_straight = (steps[:-1] + steps[1:] < _DETOUR * across) & (np.minimum(steps[:-1], steps[1:]) > _MIXED * across)
    return 1 + np.flatnonzero(is_straight & (across > 3 * _FLAT))


def _distances(thumbnails: np.ndarray) -> np.ndarray:
    """1 where two views become distinct: as a whole, or in one patch, as with a visitor or another slide."""
    count, height, *_ = thumbnails.shape
    whole = _between(layouts(thumbnails))
    grey = np.array([cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in thumbnails], np.float32)
    grey = (grey - grey.mean(axis=(1, 2), keepdims=True)) / (grey.std(axis=(1, 2), keepdims=True) + _FLAT)
    patches = grey.reshape(count, height // _PATCH[0], _PATCH[0], -1, _PATCH[1]).transpose(1, 3, 0, 2, 4)
    local = np.sort([_between(each) for each in patches.reshape(-1, count, np.prod(_PATCH))], axis=0)
    local /= np.sqrt(np.prod(_PATCH))
    standing_out = local[-1] - 2 * local[len(local) // 2]
    return np.maximum(whole / _SAME_VIEW, standing_out / _SAME_PATCH) * (1 - np.eye(count))


def _between(rows: np.ndarray) -> np.ndarray:
    lengths = np.einsum("ij,ij->i", rows, rows)
    return np.sqrt(np.maximum(lengths[:, None] + lengths - 2 * rows @ rows.T, 0))
