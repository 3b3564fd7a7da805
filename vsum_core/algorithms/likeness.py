"""One distance between any two samples of a video, scaled so that 1 is where they start to show different things."""

import numpy as np

from vsum_core.algorithms.backdrop import find_backdrops
from vsum_core.algorithms.bars import Bars
from vsum_core.algorithms.distances import euclidean
from vsum_core.algorithms.views import layout_distances

UNRELATED = 4.0

# The size of a difference in each cue at which two pictures start to be different views.
_LAYOUT, _COLOUR, _TEXTURE, _VISITOR = 0.22, 0.8, 0.34, 0.3
_COLOUR_SHARE = 0.8  # against texture, where pictures are vivid
_VIVID = 12  # grey levels between a cell's channels
_WITHIN_A_VISIT = 0.4  # a visitor shows other sides from one moment to the next
_TURNS_DEG = (-30, -22, -14, 14, 22, 30)
_TURNED_MATCH = 0.12
_BAR_LEVEL, _FEWEST_CELLS = 24, 8


def without_bars(thumbnails: np.ndarray) -> np.ndarray:
    """Thumbnails without the rows and columns that are black throughout the video."""
    inside = Bars.around(thumbnails.max(axis=0).max(axis=2), _BAR_LEVEL).crop(thumbnails)
    return inside if min(inside.shape[1:3]) >= _FEWEST_CELLS else thumbnails


class Likeness:
    """Two pictures are one view if their layouts match, or if they are made of the same things, moved about.

    On a backdrop that the video dwells on, only what stands out from it is compared.
    """

    def __init__(
        self,
        thumbnails: np.ndarray,
        colours: np.ndarray,
        textures: np.ndarray,
        times_s: np.ndarray,
        seconds: np.ndarray,
        usable: np.ndarray,
    ) -> None:
        self._thumbnails, self._colours, self._textures = without_bars(thumbnails), colours, textures
        self.usable = usable
        self._vividness = np.minimum(np.ptp(self._thumbnails[:, ::3, ::3], axis=3).mean(axis=(1, 2)) / _VIVID, 1)
        self._backdrops = find_backdrops(self._thumbnails, times_s, seconds, usable)
        self._backdrop = np.full(len(thumbnails), -1)
        self.presence = np.zeros(len(thumbnails))  # of a subject before a backdrop
        for number, backdrop in enumerate(self._backdrops):
            self._backdrop[backdrop.members], self.presence[backdrop.members] = number, backdrop.presence

    def between(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        own, other = self._backdrop[rows][:, None], self._backdrop[others]
        if ((own == other) & (own >= 0)).all():
            distances = np.empty((len(rows), len(others)))
        else:
            distances = self._layout(rows, others) * self._make_up(rows, others)
        is_occupied = (self.presence[rows] > 0)[:, None] | (self.presence[others] > 0)
        distances[is_occupied & (own >= 0) & (other >= 0)] = UNRELATED
        for number in np.intersect1d(own[own >= 0], other):
            these, those = own[:, 0] == number, other == number
            distances[np.ix_(these, those)] = self._on_backdrop(number, rows[these], others[those])
        return np.minimum(distances, UNRELATED)

    def follows(self, row: int, earlier: list[int], limits: list[float]) -> bool:
        """Whether a sample is within each limit of each of some samples just before it."""
        rows, others, number = np.array([row]), np.array(earlier), self._backdrop[row]
        if number < 0:
            # Aligning layouts is the costly part, and cannot do worse than no correlation by much.
            is_plain = (self._make_up(rows, others) / np.sqrt(_LAYOUT) <= limits).all()
            return bool(is_plain or (self.between(rows, others) <= limits).all())
        distances = self.between(rows, others)
        if self.presence[row] and not self._backdrops[number].holds_still:
            sizes = np.sort([self.presence[others], np.full(len(others), self.presence[row])], axis=0) + 1e-9
            is_one_visit = (self._backdrop[others] == number) & (self.presence[others] > 0)
            # The colours of someone half in view say little.
            distances = np.where(is_one_visit, distances * _WITHIN_A_VISIT * sizes[0] / sizes[1], distances)
        return bool((distances <= limits).all())

    def is_turned(self, row: int, other: int) -> bool:
        """Whether one picture is the other, tilted."""
        if self._backdrop[row] >= 0 and self._backdrop[other] >= 0:
            return False
        pair = self._thumbnails[[row]], self._thumbnails[[other]]
        level = layout_distances(*pair).item()
        return level > _TURNED_MATCH and layout_distances(*pair, _TURNS_DEG).item() < min(_TURNED_MATCH, level / 2)

    def _layout(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(layout_distances(self._thumbnails[rows], self._thumbnails[others]), 0) / _LAYOUT)

    def _make_up(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        colour, texture = (euclidean(each[rows], each[others]) for each in (self._colours, self._textures))
        share = _COLOUR_SHARE * np.maximum(self._vividness[rows][:, None], self._vividness[others])
        return share * colour / _COLOUR + (1 - share) * texture / _TEXTURE

    def _on_backdrop(self, number: int, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        backdrop = self._backdrops[number]
        if backdrop.holds_still:
            return euclidean(backdrop.in_place(self._thumbnails[rows]), backdrop.in_place(self._thumbnails[others]))
        these, those = (backdrop.colours[np.searchsorted(backdrop.members, each)] for each in (rows, others))
        distances = euclidean(these, those) / _VISITOR
        return np.where((self.presence[rows] > 0)[:, None] == (self.presence[others] > 0), distances, UNRELATED)
