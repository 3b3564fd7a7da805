"""Takes: runs of samples that are nearly one picture. They only save work, so they err towards too many."""

import numpy as np
import pyarrow as pa

from vsum_core.algorithms.distances import best_in_each
from vsum_core.methods.story.pictures import Table, log
from vsum_core.storage.artifact import Rows

_MOST_TAKES = 320, 640  # from a thousand samples to four thousand; the work grows with their square
_SCALES = {"colour_step": 0.3, "layout_step": 0.15, "strokes_step": 0.8}  # a step of this size is a clear change
_PRESENCE = 0.002  # a share of the picture, below which nobody is there
_NEARLY_ONE = 0.3  # of a clear change: a take may step by this much, and drift by a whole one
_AS_GOOD = 0.05  # in poise

# A row a take: its first sample, and the one that shows it.
TAKES = pa.schema({"first": pa.int32(), "sample": pa.int32()})


def changes(measures: Table, backdrops: Table) -> np.ndarray:
    """How much each sample differs from the one before it, where 1 is a clear change."""
    arrival = np.abs(np.diff(log(backdrops["presence"], _PRESENCE), prepend=log(backdrops["presence"][0], _PRESENCE)))
    return np.max([arrival, *(measures[name] / scale for name, scale in _SCALES.items())], axis=0)


def find_takes(measures: Table, backdrops: Table, export_cost: np.ndarray) -> Rows:
    """In a video with too many, a take must change by more to end. Of equally good samples, the cheapest shows it."""
    change, limit = changes(measures, backdrops), _NEARLY_ONE
    while len(first := _starts(change, limit)) > np.clip(10 * np.sqrt(len(change)), *_MOST_TAKES):
        limit *= 1.2
    take = np.searchsorted(first, np.arange(len(change)), "right") - 1
    capped = change.clip(max=1)
    unrest = capped + np.pad(capped[1:], (0, 1))
    poise = 0.3 * log(backdrops["presence"], _PRESENCE) + log(measures["focus"], 0.02) - 0.2 * unrest
    poise += 0.1 * log(measures["contrast"], 1e-4)
    is_good = poise >= poise[best_in_each(take, -poise)][take] - _AS_GOOD
    return {"first": first, "sample": best_in_each(take, np.where(is_good, export_cost, np.inf))}


def _starts(change: np.ndarray, limit: float) -> np.ndarray:
    starts, drift = [0], 0.0
    for place, step in enumerate(change[1:].tolist(), 1):
        drift += step * step  # small steps are mostly noise, and add up as a random walk's do
        if step > limit or drift > (limit / _NEARLY_ONE) ** 2:
            starts.append(place)
            drift = 0.0
    return np.array(starts)


def seconds_of_each(takes: Table, sample_s: np.ndarray) -> np.ndarray:
    return np.add.reduceat(sample_s, takes["first"])


def take_of_each(takes: Table, samples: int) -> np.ndarray:
    return np.repeat(np.arange(len(takes["first"])), np.diff(takes["first"], append=samples))
