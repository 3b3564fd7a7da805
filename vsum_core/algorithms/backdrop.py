"""Fixed views. Where a video dwells on one backdrop, as a lecture or a security camera does, small things matter.

What matters there is whatever is not the backdrop. If that holds still, as slides do, it is compared in place.
If it moves, as visitors do, it is compared by its colours.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from vsum_core.algorithms.timeline import fillers

_DWELL_SHARE, _DWELL_S = 0.6, 120  # either makes a backdrop
_MOST_BACKDROPS = 12
_PROBES = 40
_AGREES = 8  # grey levels, within which a cell is unchanged
_AGREEING_SHARE = 0.55  # of the cells
_STANDS_OUT = 18  # grey levels, past which a cell is not the backdrop
_EMPTY = 0.008  # the share of cells that may stand out in an empty view
_FLICKERS = 3  # grey levels
_CALM_SHARE = 0.65  # of the cells
_HELD_STILL, _AT_REST, _NEW_STATE = 1.3, 3.0, 3.2  # grey levels, as a root mean square
_QUIET_GAP_S = 3.5  # the sampler leaves a longer gap only where nothing happens
_COLOUR_BINS = 6, 5, 5  # luma and two chromas


@dataclass(frozen=True)
class Backdrop:
    members: np.ndarray  # the samples that show it
    picture: np.ndarray
    calm: np.ndarray  # the cells that are not forever changing, as an inset speaker or a clock is
    holds_still: bool
    presence: np.ndarray  # per member: the share of the picture that stands out, the middle counting most; 0 if empty
    colours: np.ndarray  # per member: a square-rooted histogram of what stands out

    def in_place(self, thumbnails: np.ndarray) -> np.ndarray:
        """Rows whose Euclidean distance is 1 where two still states start to differ."""
        return (
            _relit(thumbnails, self.picture)[0][:, self.calm].reshape(len(thumbnails), -1)
            / np.sqrt(3 * self.calm.sum())
            / _NEW_STATE
        )


def find_backdrops(
    thumbnails: np.ndarray, times_s: np.ndarray, seconds: np.ndarray, usable: np.ndarray
) -> list[Backdrop]:
    backdrops: list[Backdrop] = []
    left, needed_s = usable, min(_DWELL_S, _DWELL_SHARE * seconds[usable].sum())
    for _ in range(_MOST_BACKDROPS):
        if len(left) < 3 or seconds[left].sum() < needed_s:
            break
        probes = thumbnails[fillers(left, seconds, _PROBES)]
        agreement = np.array([_agreement(probes[:, ::2, ::2], probe[::2, ::2]) for probe in probes])
        seed = probes[np.where(agreement > _AGREEING_SHARE, agreement, 0).sum(axis=1).argmax()]
        shows_it = np.concatenate([_agreement(thumbnails[part], seed) for part in _parts(left)]) > _AGREEING_SHARE
        if seconds[left[shows_it]].sum() < needed_s or shows_it.sum() < 3:
            break
        if backdrop := _study(thumbnails, times_s, left[shows_it], seed):
            backdrops.append(backdrop)
        left = left[~shows_it]
    return backdrops


def _parts(rows: np.ndarray) -> Iterator[np.ndarray]:
    return (rows[start : start + 512] for start in range(0, len(rows), 512))


def _relit(thumbnails: np.ndarray, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Thumbnails under a picture's light and exposure, and each cell's difference from the picture, in grey levels."""
    thumbnails, picture = thumbnails.astype(np.float32), picture.astype(np.float32)
    ratios = ((picture[::2, ::2] + 4) / (thumbnails[:, ::2, ::2] + 4)).reshape(len(thumbnails), -1, 3)
    gain = np.clip(np.median(ratios, axis=1), 0.3, 3)[:, None, None]
    ceiling = 250 * np.minimum(gain, 1)  # what is burnt out in either cannot be compared
    relit = (thumbnails + 4) * gain - 4
    apart = np.abs(np.minimum(relit, ceiling) - np.minimum(picture, ceiling))
    return relit, np.maximum(np.maximum(apart[..., 0], apart[..., 1]), apart[..., 2])


def _agreement(thumbnails: np.ndarray, picture: np.ndarray) -> np.ndarray:
    return (_relit(thumbnails, picture)[1] <= _AGREES).mean(axis=(1, 2))


def _study(thumbnails: np.ndarray, times_s: np.ndarray, members: np.ndarray, seed: np.ndarray) -> Backdrop | None:
    """None where the view is not fixed after all: a road ahead keeps its sky and tarmac, but is never at rest."""
    pairs = np.unique(np.linspace(0, len(members) - 2, 400).astype(int))
    earlier, later = (_relit(thumbnails[members[pairs + step]], seed)[0] for step in (0, 1))
    change = np.abs(later - earlier)
    is_quiet = np.diff(times_s)[members[pairs]] > _QUIET_GAP_S
    for holds_still, restless_level in ((True, _FLICKERS), (False, _STANDS_OUT)):
        is_restless = (change.max(axis=3) > restless_level).mean(axis=0) > 0.5
        calm = ~cv2.dilate(is_restless.astype(np.uint8), np.ones((3, 3))).astype(bool)
        if calm.mean() < _CALM_SHARE:
            continue
        picture = _empty_view(earlier, calm)
        found = [_foreground(thumbnails[part], picture, calm) for part in _parts(members)]
        presence, colours = (np.concatenate(each) for each in zip(*found, strict=True))
        movement = np.sqrt((change[:, calm] ** 2).mean(axis=(1, 2)))
        if holds_still:  # slides rest while they are shown, and change at a stroke
            resting, limit = presence[pairs] > 0, _HELD_STILL if movement.max() > _NEW_STATE else 0
        else:  # a watched view rests while it is empty, and a loose rest will do if it empties again and again
            resting = presence[pairs] + presence[pairs + 1] == 0
            limit = _AT_REST if _runs(presence == 0) > 1 else _HELD_STILL / 2
        if resting.any() and np.median(np.where(is_quiet, 0, movement)[resting]) < limit:
            return Backdrop(members, picture, calm, holds_still, presence, colours)
    return None


def _runs(flags: np.ndarray) -> np.ndarray:
    return (np.diff(flags.astype(int), prepend=0) == 1).sum(axis=-1)


def _empty_view(relit: np.ndarray, calm: np.ndarray) -> np.ndarray:
    """The state that the video returns to most often. A median would keep whoever stands in one place the longest."""
    grey = relit[:, calm].mean(axis=2)
    trials = grey[:: max(1, len(grey) // 64)]
    is_same = np.array([(np.abs(grey - trial) > _STANDS_OUT).mean(axis=1) < _EMPTY for trial in trials])
    return np.median(relit[is_same[np.argmax(_runs(is_same) + is_same.mean(axis=1))]], axis=0)


def _foreground(thumbnails: np.ndarray, picture: np.ndarray, calm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    relit, apart = _relit(thumbnails, picture)
    stands_out = (apart > _STANDS_OUT) & calm
    middle = np.outer(*(0.2 + np.sin(np.pi * (np.arange(side) + 0.5) / side) for side in calm.shape))
    presence = (stands_out * middle).mean(axis=(1, 2)) / middle.mean()
    colours = np.zeros((len(thumbnails), np.prod(_COLOUR_BINS)), np.float32)
    for row in np.flatnonzero(presence > _EMPTY):
        colours[row] = _soft_histogram(relit[row][stands_out[row]])
    return np.where(presence > _EMPTY, presence, 0), colours


def _soft_histogram(rgb: np.ndarray) -> np.ndarray:
    """Each colour is shared among the nearest bins, since a few dozen cells are all there is to count."""
    luma = rgb @ [0.299, 0.587, 0.114]
    places = luma / 255, 0.5 + (rgb[:, 0] - luma) / 90, 0.5 + (rgb[:, 2] - luma) / 90
    shares = [
        np.maximum(1 - np.abs(np.clip(place, 0, 1)[:, None] * (bins - 1) - np.arange(bins)), 0)
        for place, bins in zip(places, _COLOUR_BINS, strict=True)
    ]
    return np.sqrt(np.einsum("ni,nj,nk->ijk", *shares).ravel() / len(rgb))
