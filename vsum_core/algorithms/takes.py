"""Takes: runs of usable samples that show one thing without a break, and the best samples of each."""

import numpy as np

from vsum_core.algorithms.distances import best_in_each, centres
from vsum_core.algorithms.likeness import Likeness

_STEP, _DRIFT = 0.8, 1.5  # how far a take may move from one sample to the next, and from its first
_LONG_ENOUGH_S = 10
_COSTLY_PIXELS = 250 * 1920 * 1080  # about a second's work


def find_takes(likeness: Likeness, usable: np.ndarray) -> list[np.ndarray]:
    starts = [0]
    for place in range(1, len(usable)):
        if not likeness.follows(usable[place], [usable[place - 1], usable[starts[-1]]], [_STEP, _DRIFT]):
            starts.append(place)
    return np.split(usable, starts[1:])


def longest_throughout(takes: list[np.ndarray], seconds: np.ndarray, count: int) -> list[np.ndarray]:
    """At most `count` takes, spread over the video: from each run of neighbours, one that lasts."""
    lengths_s = np.array([min(seconds[take].sum(), _LONG_ENOUGH_S) for take in takes])
    scatter = np.arange(len(takes)) * 0.618034 % 1  # breaks ties without favouring every second take
    return [takes[i] for i in best_in_each(np.arange(len(takes)) * count // len(takes), scatter * 1e-3 - lengths_s)]


def take_distances(likeness: Likeness, takes: list[np.ndarray], best: list[int]) -> np.ndarray:
    """How near each two takes come, at their best samples or their ends. A visit's ends show too little to count."""
    faces = [
        np.unique([row] if likeness.presence[row] else [take[0], row, take[-1]])
        for take, row in zip(takes, best, strict=True)
    ]
    starts = np.cumsum([0, *map(len, faces[:-1])])
    distances = likeness.between(np.array(best), np.concatenate(faces))
    distances = np.minimum.reduceat(distances, starts, axis=1)
    return np.minimum(distances, distances.T)


def merit(
    make_up: np.ndarray,
    focus: np.ndarray,
    contrast: np.ndarray,
    presence: np.ndarray,
    export_pixels: np.ndarray,
    seconds: np.ndarray,
) -> np.ndarray:
    """How well each sample of a take would stand for it: typical, crisp, with its subject in full view.

    `export_pixels` is how much must be decoded before each sample, to export it. Among equals, the cheapest wins.
    """
    off_centre = np.linalg.norm(make_up - centres(make_up, np.zeros(len(make_up), int), seconds), axis=1)
    crispness = 0.5 * np.log(focus + 0.01) + 0.15 * np.log(contrast + 1e-4)
    # Up to the usual size only: a visitor who brushes past the lens is no better seen.
    in_view = np.minimum(presence / np.quantile(presence, 0.8), 1) if presence.all() else 0
    is_end = np.isin(np.arange(len(focus)), [0, len(focus) - 1]) & (len(focus) > 2)
    return (
        crispness
        - 2 * off_centre
        + 2 * in_view
        - 0.1 * is_end
        - 0.35 * np.sqrt(np.minimum(export_pixels / _COSTLY_PIXELS, 4))
    )
