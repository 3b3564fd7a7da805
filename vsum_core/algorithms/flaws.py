"""Which samples are unfit to stand for a scene. Limits bend to the video, so a dark or soft one keeps its frames."""

import numpy as np

from vsum_core.algorithms.views import smoothed

_DARK = 0.3  # the brightest level, of 1
_WASHED_OUT = 0.68  # the darkest level
_BLANK = 0.04  # between the two
_WHITE = 0.85  # the middle level
_SOFT, _CRISP = 0.055, 0.12  # focus
_LONGEST_DISSOLVE_S = 3.0
_SAME_POSE = 0.3  # a distance between takes
_BLEND_SHARES = 0.15, 0.9
_BLEND_GAIN = 0.55  # a blend's error against that of the better neighbour alone


def typical(values: np.ndarray, seconds: np.ndarray, share: float = 0.5) -> float:
    """The value below which the video spends that share of its time."""
    return float(np.quantile(values, share, weights=seconds, method="inverted_cdf"))


def picture_flaws(
    shadows: np.ndarray, median: np.ndarray, highlights: np.ndarray, focus: np.ndarray, seconds: np.ndarray
) -> np.ndarray:
    """For each sample: "blank", "dark", "blown out", "blurred", or "" for none of them."""
    flaws = np.full(len(focus), "", object)
    for name, is_flawed in (
        ("blank", lambda ok: highlights - shadows < _BLANK),
        ("dark", lambda ok: highlights < min(_DARK, 0.45 * typical(highlights[ok], seconds[ok], 0.75))),
        ("blown out", lambda ok: shadows > max(_WASHED_OUT, 0.25 + typical(shadows[ok], seconds[ok], 0.25))),
        # Mostly white, in a video that is not, and without the crisp edges of a page or a title.
        ("blown out", lambda ok: (median > max(_WHITE, 0.25 + typical(median[ok], seconds[ok]))) & (focus < _CRISP)),
        ("blurred", lambda ok: focus < min(_SOFT, 0.7 * typical(focus[ok], seconds[ok], 0.75))),
    ):
        if (ok := flaws == "").any():
            flaws[ok & is_flawed(ok)] = name
    return flaws


def blends(thumbnails: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """Which samples are in mid-dissolve: far better explained as a mix of an earlier and a later one than by either."""
    found = np.zeros(len(thumbnails), bool)
    for start in range(0, len(thumbnails), 1024):
        low = max(start - 2, 0)
        cells = smoothed(thumbnails[low : start + 1026])
        cells[..., 0] -= cells[..., 0].mean(axis=1, keepdims=True)
        rows = cells.reshape(len(cells), -1)
        for back, forward in ((1, 1), (1, 2), (2, 1)):
            own = np.arange(back, len(rows) - forward)
            if not len(own):
                continue
            before, now, after = rows[: len(own)], rows[back : back + len(own)], rows[back + forward :]
            is_brief = times_s[low + own + forward - 1] - times_s[low + own - back + 1] < _LONGEST_DISSOLVE_S - 1
            found[low + own] |= is_brief & _is_mix(before, now, after)
    return found


def _is_mix(before: np.ndarray, now: np.ndarray, after: np.ndarray) -> np.ndarray:
    bb, aa, nn, ba, bn, an = (
        np.einsum("ij,ij->i", x, y) + 1.0
        for x, y in ((before, before), (after, after), (now, now), (before, after), (before, now), (after, now))
    )
    determinant = bb * aa - ba**2 + 1e-6 * bb * aa
    shares = (bn * aa - an * ba) / determinant, (an * bb - bn * ba) / determinant  # by least squares
    mixed_error = nn - shares[0] * bn - shares[1] * an
    single_error = nn - np.maximum(bn**2 / bb, an**2 / aa)
    is_between = (np.minimum(*shares) > _BLEND_SHARES[0]) & (np.maximum(*shares) < _BLEND_SHARES[1])
    are_unlike = ba < 0.7 * np.sqrt(bb * aa)
    return is_between & are_unlike & (mixed_error < _BLEND_GAIN * single_error) & (mixed_error < 0.3 * nn)


def tilted(is_turned: np.ndarray, distances: np.ndarray, seconds: np.ndarray, skew_rad: np.ndarray) -> np.ndarray:
    """Which takes are tilted, where `is_turned` marks each that is the one before it at another angle.

    Of such a pair, the level one is the one that is on screen longer, in all its returns. Level lines count double.
    """
    claim = (distances < _SAME_POSE) @ seconds * np.where(np.abs(skew_rad) < np.radians(8), 2, 1)
    later = np.flatnonzero(is_turned)
    return np.isin(np.arange(len(seconds)), np.where(claim[later] <= claim[later - 1], later, later - 1))
