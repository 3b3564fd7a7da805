"""Where the sampler should look closer: the decisions, apart from the decoding."""

from collections import deque
from dataclasses import dataclass, field

import cv2
import numpy as np

from vsum_core.algorithms.views import layout_distances
from vsum_core.media import activity
from vsum_core.media.groups import Group

SLACK_S = 0.01  # a keyframe each 30 frames at 29.97 a second still counts as one a second

_OTHER_VIEW = 0.15  # a layout distance
_STILL = 0.12  # a distance in place
_UNUSUAL = 3.0  # times the usual distance between keyframes
_NOISE = 0.02
_SETTLING_S = 1.5


def glance(rgb: np.ndarray) -> np.ndarray:
    return cv2.resize(rgb, (32, 18), interpolation=cv2.INTER_AREA).astype(np.float32)


def _in_place(first: np.ndarray, second: np.ndarray) -> float:
    """How far apart two glances are, cell by cell, against their own contrast. Unrelated ones are 1.4 apart."""
    patterns = [(each - each.mean()) / (each.std() + 2) for each in (first, second)]
    return float(np.sqrt(((patterns[0] - patterns[1]) ** 2).mean()))


def _is_relit(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(abs(np.log((first.std() + 2) / (second.std() + 2))) > 0.4 or abs(first.mean() - second.mean()) > 40)


@dataclass
class Attention:
    """Learns, as the stream goes by, how much its keyframes usually differ and how far apart they are at most."""

    max_gap_s: float
    _recent: deque[float] = field(default_factory=lambda: deque(maxlen=15))
    _longest_s: float = 0.0

    def differ(self, first: np.ndarray, second: np.ndarray) -> bool:
        usual = float(np.median(self._recent)) if self._recent else 0.0
        self._recent.append(apart := _in_place(first, second))
        if apart > _UNUSUAL * usual + _NOISE or _is_relit(first, second):
            return True
        return apart > _STILL and layout_distances(first[None], second[None]).item() > _OTHER_VIEW

    def look_until_s(self, group: Group, following: Group | None, differ: bool) -> float | None:
        """How far into a long group to decode, or None where its keyframe shows all of it."""
        length_s = group.end_s - group.start_s
        # An encoder that cuts a group short does so at a change of scene, which explains the difference.
        ends_in_cut = length_s < self._longest_s - 0.5
        self._longest_s = max(self._longest_s, length_s)
        # Whatever starts later and lasts long enough is still on screen at the next keyframe.
        whole_s = group.end_s - self.max_gap_s
        if following is None or len(group.sizes) < 2:
            return whole_s
        sizes, key_size = group.sizes[1:], max(group.sizes[0], following.sizes[0])
        is_still = min(self._recent[-1], np.median(self._recent)) < _STILL
        if activity.says_nothing(sizes, key_size, is_still=bool(is_still)):
            return whole_s
        jumps_s = group.times_s[1:][activity.jumps(sizes, key_size, round(len(sizes) / length_s))]
        # An encoder's rate is still settling just after a keyframe, so a jump there explains nothing.
        if differ and not ends_in_cut and not (jumps_s > group.start_s + _SETTLING_S).any():
            return whole_s
        early_s = jumps_s[jumps_s <= whole_s + _SETTLING_S / 2]
        return min(whole_s, float(early_s.max()) + 1) if len(early_s) else None
