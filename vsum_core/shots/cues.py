"""What each frame says of a change of shot: how the frames before it differ from those after it, near and far.

Arrays have time as their last axis, so that every operation runs over many frames at once.
"""

from itertools import product

import cv2
import numpy as np

WIDTH, HEIGHT = 32, 18  # of a thumbnail
REACH = 32  # frames either side, that a frame's cues depend on

SPANS = (1, 2, 4, 8, 16, 32, 64)  # frames between the two that are compared
_FOLLOWED_SPANS = (1, 8, 32)  # over which motion is followed
_SHIFTS = tuple(product((-2, -1, 0, 1, 2), (-4, -2, -1, 0, 1, 2, 4)))  # cells down and across
_BLOCK = 6, 8  # cells that move as one
_LEVELS = 5  # of each colour, in a histogram
_NOTICEABLE = 14  # grey levels
_MOST, _OTHER_COLOURS = 0.6, 0.55  # a share of the cells, and a distance between histograms
_FLAT = 2.0  # grey levels; less contrast than this is not stretched
_NAMES = ["level", "contrast", "detail"] + [  # of the cues, in the order of their columns
    name
    for span in SPANS
    for name in ("distance", "changed", "edges", "colours", "histogram")
    + ("detour", "aside", "along") * (span > 1)
    + ("in place", "moved", "best moved") * (span in _FOLLOWED_SPANS)
]


def cues_of(thumbnails: np.ndarray) -> np.ndarray:
    """A row for each RGB thumbnail but the `REACH` first and last. A cut shows in the row of its shot's first frame."""
    count = len(thumbnails) - 2 * REACH
    stacked = thumbnails.reshape(-1, WIDTH, 3)
    grey = _time_last(cv2.cvtColor(stacked, cv2.COLOR_RGB2GRAY), (HEIGHT, WIDTH))
    halved = cv2.resize(stacked, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    colours = _time_last(halved, (HEIGHT * WIDTH // 4 * 3,))
    level, contrast = grey.mean(axis=(0, 1)), grey.std(axis=(0, 1))
    relit = ((grey - level) * (32 / (contrast + _FLAT))).astype(np.int16)
    edges = np.concatenate([np.diff(grey, axis=axis).reshape(-1, len(thumbnails)) for axis in (0, 1)])
    # Faint edges count nearly as much as strong ones, so that black bars and logos do not outweigh the picture.
    patterns = _unit(edges / (np.abs(edges) + 4 * _FLAT), 0.05), _unit(colours - level, _FLAT), _histograms(halved)

    def at(values: np.ndarray, offset: int = 0) -> np.ndarray:
        return values[..., REACH + offset : REACH + offset + count]

    columns = [at(level) / 128, np.log1p(at(contrast)) / 2, np.log1p(np.abs(at(edges)).mean(axis=0)) / 2]
    for span in SPANS:
        before, after = -((span + 1) // 2), span // 2
        change = at(colours, after) - at(colours, before)
        sizes = np.abs(change)
        distance = sizes.mean(axis=0)
        columns += [np.log1p(distance) / 2, np.sqrt((sizes > _NOTICEABLE).mean(axis=0, dtype=np.float32))]
        for each in patterns:
            apart = at(each, after) - at(each, before)
            columns.append(np.sqrt(_dot(apart, apart)))
        if span > 1:
            columns += _straightness(at(colours) - at(colours, before), change, distance)
        if span in _FOLLOWED_SPANS:
            columns += _after_motion(at(relit, before), at(relit, after))
    return np.stack(columns, axis=1, dtype=np.float32)


def is_blank(cues: np.ndarray) -> np.ndarray:
    """Whether each of some frames has next to no contrast."""
    return np.expm1(2 * cues[:, _NAMES.index("contrast")]) < 3 * _FLAT


def is_replaced(cues: np.ndarray) -> np.ndarray:
    """For each of some frames and each span around it, whether most of the picture, and its colours, have changed."""
    changed, histograms = (cues[:, np.equal(_NAMES, name)] for name in ("changed", "histogram"))
    return (changed**2 > _MOST) & (histograms > _OTHER_COLOURS)


def _time_last(stacked: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.transpose(stacked.reshape(-1, np.prod(shape))).reshape(*shape, -1).astype(np.float32)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("it,it->t", first, second)


def _unit(values: np.ndarray, floor: float) -> np.ndarray:
    return values / np.sqrt(_dot(values, values) + floor**2 * len(values))


def _histograms(halved: np.ndarray) -> np.ndarray:
    """Square-rooted, so that they have unit length."""
    levels = (halved.reshape(-1, HEIGHT * WIDTH // 4, 3) // (256 // _LEVELS + 1)).astype(np.intp)
    count, cells, _ = levels.shape
    bins = ((levels[..., 0] * _LEVELS + levels[..., 1]) * _LEVELS + levels[..., 2]) * count + np.arange(count)[:, None]
    return np.sqrt(np.bincount(bins.ravel(), minlength=_LEVELS**3 * count).reshape(-1, count) / cells, dtype=np.float32)


def _straightness(so_far: np.ndarray, change: np.ndarray, distance: np.ndarray) -> list[np.ndarray]:
    """How far a frame lies off the way between two others: cell by cell, and as a whole.

    In a wipe each cell goes straight from one picture to the other, and in a dissolve they all keep in step too.
    Motion does neither.
    """
    detour = (np.abs(so_far).mean(axis=0) + np.abs(change - so_far).mean(axis=0) + 0.5) / (distance + 0.5)
    whole, along = _dot(change, change) + len(change), _dot(so_far, change)
    aside = np.maximum(_dot(so_far, so_far) - along**2 / whole, 0) / whole
    return [np.sqrt(np.abs(np.log(detour))), 2 * np.log1p(np.sqrt(aside)), np.clip(along / whole, -1, 2)]


def _after_motion(before: np.ndarray, after: np.ndarray) -> list[np.ndarray]:
    """The difference as it stands, and what is left of it once each block has moved to where it fits best."""
    down, across = _SHIFTS[-1]
    padded, left_over = np.pad(before, ((down, down), (across, across), (0, 0)), "edge"), []
    for y, x in _SHIFTS:
        errors = np.abs(padded[down + y : down + y + HEIGHT, across + x : across + x + WIDTH] - after)
        rows = errors.reshape(-1, _BLOCK[0], WIDTH, after.shape[-1]).sum(axis=1, dtype=np.int16)
        left_over.append(rows.reshape(-1, _BLOCK[1], after.shape[-1]).sum(axis=1, dtype=np.int16))
    best = np.sort(np.min(left_over, axis=0), axis=0)
    measures = left_over[_SHIFTS.index((0, 0))].mean(axis=0), best.mean(axis=0), best[len(best) // 3]
    return [np.log1p(each / np.prod(_BLOCK)) / 2 for each in measures]
