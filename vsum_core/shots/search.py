"""Where a shot may change, judged from the samples, the keyframe flags and the packets' sizes. Only that is decoded."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from vsum_core.algorithms.views import layout_steps
from vsum_core.media.groups import Group
from vsum_core.media.passages import Passages, Wanted
from vsum_core.media.sampling.activity import spikes

_OTHER_VIEW = 0.2  # a layout distance between two samples
_RELIT = 0.25  # the logarithm of the ratio of their contrasts
_FLAT = 8  # grey levels
_REDRAWN = 0.15  # of a keyframe's bytes: a smaller packet changes too little to be a cut
_RHYTHM = 2  # frames, by which regular groups differ
_AROUND_S = 0.6  # the detector needs to see what came before and after


def between_samples(times_s: np.ndarray, cells: np.ndarray) -> Passages:
    """From each sample to a later one that shows another view; and after the last, where nothing is known.

    A slow dissolve changes little from one sample to the next, so each is held against the next but one too.
    """
    contrast = np.log(cells.std(axis=(1, 2, 3), dtype=np.float32) + _FLAT)
    differs = np.append((layout_steps(cells) > _OTHER_VIEW) | (np.abs(np.diff(contrast)) > _RELIT), True)
    for row in np.flatnonzero(~differs[:-1] & ~differs[1:]):
        differs[row : row + 2] |= layout_steps(cells[row : row + 3 : 2])[0] > _OTHER_VIEW
    ends_s = np.append(times_s[1:], np.inf)
    return Passages(np.column_stack([times_s - _AROUND_S, ends_s + _AROUND_S])[differs])


def within_groups(groups: Iterable[Group], known: Passages, start_s: float) -> Iterator[tuple[Group, Wanted]]:
    """Each group, with what is known, and the moments at which its packets, or those just before, show a jump."""
    recent_s: list[float] = []
    key_size = longest = last = 0
    for group in groups:
        key_size = key_size if group.continues else group.sizes[0]
        jumps_s = group.times_s[1:][spikes(group.sizes[1:], _REDRAWN * key_size)].tolist()
        if all(abs(len(group.sizes) - usual) > _RHYTHM for usual in (longest, last)):  # a keyframe out of turn ends it
            jumps_s.append(group.end_s)
        longest, last = max(longest, len(group.sizes)), len(group.sizes)
        recent_s = [each for each in recent_s if each + _AROUND_S > group.start_s] + jumps_s
        near = Passages((each - _AROUND_S, each + _AROUND_S) for each in recent_s)
        yield group, partial(_is_in_any, (known, near), start_s)


def _is_in_any(passages: tuple[Passages, Passages], start_s: float, times_s: np.ndarray) -> np.ndarray:
    """What comes before the start is hidden by an edit list."""
    return (passages[0].hold(times_s) | passages[1].hold(times_s)) & (times_s >= start_s)
