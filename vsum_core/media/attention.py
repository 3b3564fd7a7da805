"""Where the sampler should look closer: the decisions, apart from the decoding."""

from collections import deque
from dataclasses import dataclass, field

import cv2
import numpy as np

from vsum_core.media import activity
from vsum_core.media.groups import Group

SLACK_S = 0.01  # a keyframe each 30 frames at 29.97 a second still counts as one a second

_CLEARLY_DIFFERENT = 0.8  # in the units of `distance`, where unrelated pictures are about 1.4 apart
_STILL = 0.12
_UNUSUAL = 3.0  # times the usual distance between keyframes
_NOISE = 0.02


def glance(rgb: np.ndarray) -> np.ndarray:
    return cv2.resize(rgb, (16, 9), interpolation=cv2.INTER_AREA).astype(np.float32)


def distance(first: np.ndarray, second: np.ndarray) -> float:
    """How far apart two glances are, against their own contrast, and apart from a slight change of exposure."""
    spreads = first.std() + 2, second.std() + 2
    pattern = (first - first.mean()) / spreads[0] - (second - second.mean()) / spreads[1]
    exposure = max(abs(np.log(spreads[0] / spreads[1])), abs(first.mean() - second.mean()) / 100)
    return float(max(np.sqrt((pattern**2).mean()), 2 * exposure - 0.2))


@dataclass
class Attention:
    """Learns, as the stream goes by, how much its keyframes usually differ and how far apart they are at most."""

    max_gap_s: float
    _recent: deque[float] = field(default_factory=lambda: deque(maxlen=15))
    _longest_s: float = 0.0

    def differ(self, first: np.ndarray, second: np.ndarray) -> bool:
        usual = float(np.median(self._recent)) if self._recent else 0.0
        self._recent.append(apart := distance(first, second))
        return apart > min(_CLEARLY_DIFFERENT, _UNUSUAL * usual + _NOISE)

    def look_until_s(self, group: Group, following: Group | None, differ: bool) -> float | None:
        """How far into a long group to decode, or None where its keyframe shows all of it."""
        length_s = group.end_s - group.start_s
        # An encoder that cuts a group short does so at a change of scene, which explains the difference.
        ends_in_cut = length_s < self._longest_s - 0.5
        self._longest_s = max(self._longest_s, length_s)
        # Whatever starts later and lasts long enough is still on screen at the next keyframe.
        whole_s = group.end_s - self.max_gap_s
        if following is None or len(group.sizes) < 2 or (differ and not ends_in_cut):
            return whole_s
        sizes, key_size = group.sizes[1:], max(group.sizes[0], following.sizes[0])
        is_still = min(self._recent[-1], np.median(self._recent)) < _STILL
        if activity.says_nothing(sizes, key_size, is_still=bool(is_still)):
            return whole_s
        jump = activity.last_jump(sizes, key_size, round(len(sizes) / length_s))
        return None if jump is None else min(whole_s, float(group.times_s[1:][jump]) + 1)
