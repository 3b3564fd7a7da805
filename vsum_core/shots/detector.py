"""From the cues of frames in a row to the transitions among them. scripts/shots/fit.py writes weights.npz."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vsum_core.shots.cues import REACH, SPANS, cues_of, is_blank, is_replaced

WEIGHTS = Path(__file__).with_name("weights.npz")
GRADUAL = ("dissolve", "fade", "wipe")
# What the network tells of a frame: that it follows a cut, is within a gradual change, is near the middle of one.
OUTPUTS = ("cut", "within", "middle", *GRADUAL)
DILATIONS = (1, 1, 2, 4, 8, 16)  # of its layers: each sees a frame, and those so far before and after it

_AT_ONCE = 384  # frames, whose arrays then fit the processor's cache
_CUT = 0.35  # under a half, since real footage has fewer things that only look like cuts than the fit saw
_WITHIN = 0.5  # of what `within` reaches at the middle
_BRIEF = 6  # frames
_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9
_SURE = 0.8  # of `middle`
_PEAK, _VALLEY = 0.5, 0.6  # the least that `middle` rises to, and the share of that to which it falls between two


class Transition(NamedTuple):
    kind: str
    first: int  # frame; for a cut, both are the first of the new shot
    last: int

    @property
    def middle(self) -> int:
        return (self.first + self.last + 1) // 2


def find_transitions(thumbnails: Iterable[np.ndarray]) -> list[Transition]:
    """Among the thumbnails of frames in a row, of which there is at least one."""
    cues = chain.from_iterable(map(cues_of, _blocks(iter(thumbnails))))
    blocks = [[judge(block)[REACH:-REACH] for judge in (_chances, is_blank, is_replaced)] for block in _blocks(cues)]
    chances, blank, replaced = map(np.concatenate, zip(*blocks, strict=True))
    found = _transitions(dict(zip(OUTPUTS, chances.T, strict=True)), replaced)
    # Fading in from the very first frame, or out to the very last, leads from no shot to another.
    opens, closes = _BRIEF * blank[0], len(blank) - _BRIEF * blank[-1]
    return [each for each in found if each.kind != "fade" or (opens <= each.first and each.last < closes)]


def _blocks(rows: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """Each with `REACH` more rows either side. The first and last row stand in for those beyond them."""
    held = [next(rows)] * (REACH + 1)
    for row in rows:
        if len(held) == _AT_ONCE + 2 * REACH:
            yield np.array(held)
            del held[:_AT_ONCE]
        held.append(row)
    yield np.array(held + held[-1:] * REACH)


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}


def _chances(cues: np.ndarray) -> np.ndarray:
    """A small convolutional network over time."""
    weights = _weights()
    hidden = np.maximum(cues @ weights["in"] + weights["in_bias"], 0)
    for step, taps, bias in zip(DILATIONS, weights["layers"], weights["layers_bias"], strict=True):
        padded = np.pad(hidden, ((step, step), (0, 0)))
        hidden += np.maximum(sum(padded[n * step :][: len(hidden)] @ tap for n, tap in enumerate(taps)) + bias, 0)
    return 0.5 + 0.5 * np.tanh((hidden @ weights["out"] + weights["out_bias"]) / 2)


def _transitions(chances: dict[str, np.ndarray], replaced: np.ndarray) -> list[Transition]:
    """In order. A jump within a gradual change, or at one of its ends, is part of that."""
    found, cut = [], chances["cut"].copy()
    for first, last in _gradual_ranges(chances["within"], chances["middle"]):
        kind = max(GRADUAL, key=lambda name: chances[name][first : last + 1].sum())
        change, span = Transition(kind, first, last), bisect_left(SPANS[:-1], last - first + 2)
        # Motion can pass for a wipe, but hardly for a dissolve into quite another picture.
        if chances["middle"][first : last + 1].max() > _SURE or (kind != "wipe" and replaced[change.middle, span]):
            found.append(change)
            cut[max(first - 1, 0) : last + 3] = 0
    # A frame that mixes both shots leaves it in doubt which of two frames is the first.
    before, after = np.r_[0, cut[:-1]], np.r_[cut[1:], 0]
    is_cut = (cut > before) & (cut >= after) & (cut + np.maximum(before, after) > _CUT)
    found += [Transition("cut", frame, frame) for frame in np.flatnonzero(is_cut).tolist() if frame]
    return sorted(found, key=lambda each: each.middle)


def _gradual_ranges(within: np.ndarray, middle: np.ndarray) -> Iterator[tuple[int, int]]:
    """One for each peak of `middle` that stands clear of the others."""
    is_high, middle = np.convolve(middle > _PEAK, _SMOOTHING)[2:-2] > 0, np.convolve(middle, _SMOOTHING)[2:-2]
    flanked = np.pad(middle, 1)
    summits = np.flatnonzero(is_high & (middle >= flanked[:-2]) & (middle > flanked[2:])).tolist()
    peaks, valleys = summits[:1], [0]
    for summit in summits[1:]:
        valley = peaks[-1] + int(middle[peaks[-1] : summit].argmin())
        if middle[valley] < _VALLEY * min(middle[peaks[-1]], middle[summit]):
            peaks.append(summit)
            valleys.append(valley)
        elif middle[summit] > middle[peaks[-1]]:
            peaks[-1] = summit
    for peak, start, end in zip(peaks, valleys, [*valleys[1:], len(middle)], strict=False):
        outside = start + np.flatnonzero(within[start:end] < _WITHIN * within[peak])
        yield int(outside[outside < peak].max(initial=start - 1)) + 1, int(outside[outside > peak].min(initial=end)) - 1
