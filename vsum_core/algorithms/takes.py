"""Takes: runs of usable samples that show one thing without a break, and the best samples of each."""

from typing import NamedTuple

import numpy as np

from vsum_core.algorithms.distances import best_in_each, centres
from vsum_core.algorithms.likeness import Likeness

_STEP, _DRIFT = 0.8, 1.5  # how far a take may move from one sample to the next, and from its first
_LONG_ENOUGH_S = 10
_COSTLY_PIXELS = 250 * 1920 * 1080  # about a second's work

# The weights of merit, set on composed test videos.
_FOCUS, _CONTRAST, _OFF_CENTRE, _IN_VIEW, _AT_AN_END, _EXPORT_COST = 0.5, 0.15, -2, 2, -0.1, -0.35


class Measures(NamedTuple):
    """Of each sample of a take."""

    make_up: np.ndarray  # a row of features
    focus: np.ndarray
    contrast: np.ndarray
    presence: np.ndarray  # of a subject before a backdrop
    export_pixels: np.ndarray  # that must be decoded before it, to export it
    seconds: np.ndarray


def find_takes(likeness: Likeness) -> list[np.ndarray]:
    usable, starts = likeness.usable, [0]
    for place in range(1, len(usable)):
        if not likeness.follows(usable[place], [usable[place - 1], usable[starts[-1]]], [_STEP, _DRIFT]):
            starts.append(place)
    return np.split(usable, starts[1:])


def longest_throughout(takes: list[np.ndarray], seconds: np.ndarray, count: int) -> list[np.ndarray]:
    """At most `count` takes, spread over the video: from each run of neighbours, one that lasts."""
    lengths_s = np.array([min(seconds[take].sum(), _LONG_ENOUGH_S) for take in takes])
    scatter = np.arange(len(takes)) * 0.618034 % 1  # breaks ties without favouring every second take
    return [takes[i] for i in best_in_each(np.arange(len(takes)) * count // len(takes), scatter * 1e-3 - lengths_s)]


def take_distances(likeness: Likeness, takes: list[np.ndarray], best: np.ndarray) -> np.ndarray:
    """How near each two takes come, at their best samples or their ends. A visit's ends show too little to count."""
    faces = [
        np.unique([row] if likeness.presence[row] else [take[0], row, take[-1]])
        for take, row in zip(takes, best, strict=True)
    ]
    starts = np.cumsum([0, *map(len, faces[:-1])])
    distances = likeness.between(best, np.concatenate(faces))
    distances = np.minimum.reduceat(distances, starts, axis=1)
    return np.minimum(distances, distances.T)


def merit(take: Measures) -> np.ndarray:
    """How well each sample would stand for its take: typical, crisp, with its subject in full view, and cheap."""
    count = len(take.seconds)
    off_centre = np.linalg.norm(take.make_up - centres(take.make_up, np.zeros(count, int), take.seconds), axis=1)
    crispness = _FOCUS * np.log(take.focus + 0.01) + _CONTRAST * np.log(take.contrast + 1e-4)
    # Up to the usual size only: a visitor who brushes past the lens is no better seen.
    in_view = np.minimum(take.presence / np.quantile(take.presence, 0.8), 1) if take.presence.all() else 0
    is_end = np.isin(np.arange(count), [0, count - 1]) & (count > 2)
    cost = np.sqrt(np.minimum(take.export_pixels / _COSTLY_PIXELS, 4))
    return crispness + _OFF_CENTRE * off_centre + _IN_VIEW * in_view + _AT_AN_END * is_end + _EXPORT_COST * cost
