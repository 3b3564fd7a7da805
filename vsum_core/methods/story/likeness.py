"""How likely two takes are to share a keyframe.

Three fitted judges must all agree: one of the scene, one of what a screen shows, and one of who is in a fixed view.
"""

import numpy as np

from vsum_core.algorithms.distances import euclidean
from vsum_core.algorithms.views import layout_distances, layouts
from vsum_core.methods.story.network import Cues, Network, chance
from vsum_core.methods.story.pictures import SCROLLED_ROWS, Table, cells_of, log, strokes_apart
from vsum_core.methods.story.takes import seconds_of_each

_TURNS_DEG = (-26, -20, -12, 12, 20, 26)
_VACANT = 0.15  # the share of its time for which a watched view is empty, at the least
_GONE = 1.1  # a level of presence, under which nobody is there
_QUIET_S = 3  # the sampler leaves a longer gap only where little happens
_PAGE = 0.35  # the share of flat pixels from which a picture may be a page that scrolls
# Where a measure has said all that it can, so that a cue which is built on it goes no further:
_UNLIKE, _VIVID, _FLAT, _AT_REST, _MAIN_VIEW, _TALL = 0.5, 0.08, 0.5, 3.2, 0.5, 0.2


def judge(cues: Cues, judges: list[Network]) -> np.ndarray:
    return np.prod([chance(each.log_odds(cues)[..., 0]) for each in judges], axis=0)


def pair_cues(
    measures: Table, backdrops: Table, takes: Table, strokes: np.ndarray, times_s: np.ndarray, seconds: np.ndarray
) -> Cues:
    """A square matrix for each cue. `strokes` are those of the samples that show the takes."""
    rows, thumbnails = takes["sample"], cells_of(measures)[takes["sample"]]
    take_s, gap_s = seconds_of_each(takes, seconds), np.abs(times_s[rows][:, None] - times_s[rows])
    colour, texture = (euclidean(measures[name][rows]) for name in ("colours", "texture"))
    moved = np.minimum(layout_distances(thumbnails, thumbnails), layout_distances(thumbnails, thumbnails, _TURNS_DEG))
    layout, near = log(np.minimum(moved, moved.T), 0.02), -log(gap_s / seconds.sum(), 0.01)
    unlike = np.minimum(np.exp(layout) / _UNLIKE, 1)
    vivid = np.minimum((_larger(measures["vivid"][rows]) + 0.01) / _VIVID, 1)
    flat, jitter = _smaller(measures["flat"][rows]), log(_larger(_jitter(measures, takes, seconds)), 0.01)
    screen = np.minimum(flat / _FLAT, 1) * np.clip(-jitter / _AT_REST, 0, 1)
    within, scrolled, slid = _compare_strokes(strokes, measures["flat"][rows] > _PAGE)
    return {
        "colour": log(colour, 0.03),
        "colour_variety": log(_usual(colour, take_s), 0.03),
        "texture": log(texture, 0.02),
        "layout": layout,
        "layout_in_place": log(euclidean(layouts(thumbnails)) ** 2 / 2, 0.005),
        "unlike": unlike,
        "unlike_if_grey": (1 - vivid) * unlike,
        "near_if_unlike": near * unlike,
        "flat": flat,
        "paper": _smaller(measures["paper"][rows]),
        "slid": slid,
        "strokes_within_if_screen": screen * within,
        "strokes_scrolled": scrolled,
        "strokes_scrolled_if_screen": screen * scrolled,
        **_backdrop_cues(backdrops, rows, seconds),
    }


def _jitter(measures: Table, takes: Table, seconds: np.ndarray) -> np.ndarray:
    """How much the strokes usually change from one sample to the next, in and around each take."""
    steps = np.r_[1, measures["strokes_step"][1:] / np.maximum(seconds[:-1] / _QUIET_S, 1) ** 2, 1]
    ends = np.r_[takes["first"][1:], len(seconds)] + 1
    return np.array([np.sort(steps[a:b])[(b - a - 2) // 2] for a, b in zip(takes["first"], ends, strict=True)])


def _backdrop_cues(backdrops: Table, rows: np.ndarray, seconds: np.ndarray) -> Cues:
    """These count only for two takes of one backdrop, and as far as that is empty at times."""
    number, level = backdrops["backdrop"], log(backdrops["presence"], 0.002) - np.log(0.002)
    shared = number[rows][:, None] == number[rows]
    watched, emptiest = shared * np.minimum(backdrops["vacancy"][rows] / _VACANT, 1), np.zeros(shared.shape)
    for each in np.unique(number[rows][backdrops["vacancy"][rows] > 0]):
        own = np.flatnonzero(number[rows] == each)
        emptiest[np.ix_(own, own)] = -_on_the_way(np.where(number == each, -level, -level.max()), rows[own])
    share = np.bincount(number, seconds)[number[rows]] / seconds.sum()
    return {
        # What comes and goes is more likely a caption than a visitor if it is low, or the view is one of many.
        "thin": watched * np.maximum(1 - _larger(backdrops["height"][rows]) / _TALL, 0),
        "aside": watched * np.maximum(1 - share / _MAIN_VIEW, 0),
        "emptier": watched * _smaller(level[rows]),
        "subject": watched * euclidean(backdrops["subject"][rows]),
        "left_between": watched * (emptiest < _GONE) * np.maximum(_smaller(level[rows]) - emptiest, 0),
    }


def _compare_strokes(strokes: np.ndarray, is_page: np.ndarray) -> tuple[np.ndarray, ...]:
    """How far one's strokes are from being among the other's, as when a slide builds up; and from being scrolled.

    The third is the share of what changed that only slid up or down, as a page does in a window that stays.
    """
    flat = strokes.reshape(len(strokes), -1)
    product = flat @ flat.T
    energy, scrolled, slid, pages = product.diagonal(), product.copy(), np.zeros_like(product), np.flatnonzero(is_page)
    if len(pages):
        spectra = np.fft.rfft(strokes[pages], SCROLLED_ROWS, axis=1).transpose(1, 0, 2)  # by frequency, page and column
        mirrored = spectra.conj().transpose(0, 2, 1)
        for part in np.array_split(np.arange(len(pages)), len(pages) // 32 + 1):
            shifted, pairs = np.fft.irfft(spectra[:, part] @ mirrored, axis=0), np.ix_(pages[part], pages)
            peaks = shifted - (np.roll(shifted, 2, axis=0) + np.roll(shifted, -2, axis=0)) / 2
            scrolled[pairs], slid[pairs] = shifted.max(axis=0), peaks[1:].max(axis=0)
    changed = np.maximum(_smaller(energy) - product, 0)
    return (
        changed / (_smaller(energy) + 2),
        strokes_apart(scrolled, energy[:, None], energy),
        np.minimum(slid / (changed + 4), 1),
    )


def _usual(distances: np.ndarray, take_s: np.ndarray) -> np.ndarray:
    """For every pair alike: the root mean square distance between two moments of the video."""
    return np.full_like(distances, np.sqrt(take_s @ distances**2 @ take_s) / take_s.sum())


def _larger(values: np.ndarray) -> np.ndarray:
    return np.maximum.outer(values, values)


def _smaller(values: np.ndarray) -> np.ndarray:
    return np.minimum.outer(values, values)


def _on_the_way(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each pair of some samples, the largest value after the earlier, up to the later."""
    legs = np.append(values.min(), np.maximum.reduceat(values[: rows[-1] + 1], rows[:-1] + 1) if len(rows) > 1 else [])
    ahead: np.ndarray = np.where(np.arange(len(rows)) > np.arange(len(rows))[:, None], legs, values.min())
    onward = np.maximum.accumulate(ahead, axis=1)
    return np.maximum(onward, onward.T)
