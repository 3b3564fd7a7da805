"""Which packets of a group to sample, and taking their frames as they are decoded."""

from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

import numpy as np

from vsum_core.media.decoder import PREDICTED, Playback, Shown
from vsum_core.media.packets import Coded
from vsum_core.media.stills import Address

SLACK_S = 0.01  # a keyframe each 30 frames at 29.97 a second still counts as one a second

_LATE = 0.25  # of a step: a sample may be this late, to fall on a frame that is decoded anyway


class Sample(NamedTuple):
    time_s: float
    address: Address
    jpeg: bytes
    thumbnail: np.ndarray


def choose_packets(packets: list[Coded], from_s: float, until_s: float, step_s: Callable[[float], float]) -> list[int]:
    """The packets to sample, in order of time: one a step, and by preference one that is decoded anyway."""
    times_s = np.array([coded.time_s for coded in packets])
    is_forward = times_s >= np.maximum.accumulate(times_s)
    order = [place for place in np.argsort(times_s, kind="stable").tolist() if not packets[place].packet.is_discard]
    in_order_s = times_s[order]
    places: list[int] = []
    goal_s = from_s
    while order:
        start, end = np.searchsorted(in_order_s, [goal_s - SLACK_S, goal_s + _LATE * step_s(goal_s)]).tolist()
        near = [place for place in order[start:end] if is_forward[place]] or order[start:end]
        place = near[0] if near else order[max(start - 1, 0)]  # else the frame that is still on screen
        if place not in places[-1:]:
            places.append(place)
        if goal_s >= until_s - SLACK_S or start == len(order):
            break
        goal_s = max(goal_s + step_s(goal_s), in_order_s[start])
    return places


def take_frames(
    playback: Playback,
    packets: list[Coded],
    places: list[int],
    sample: Callable[[Shown], Sample],
    key_only: bool,
    stays_open: bool,
) -> list[Sample]:
    """For each chosen packet, the first frame at or past its time: that is its own, unless it fails to decode."""
    goals_s = [packets[place].time_s for place in places]
    samples = []
    with closing(playback.play(packets, set(places), is_last=not stays_open)) as frames:
        for shown in frames:
            if key_only and shown.frame.pict_type in PREDICTED:  # flagged as a keyframe, but none
                break
            if goals_s and shown.time_s >= goals_s[0] - 1e-6 and not shown.frame.is_corrupt:
                samples.append(sample(shown))
                goals_s = [goal_s for goal_s in goals_s if goal_s > shown.time_s + 1e-6]
            if key_only:
                break
    return samples
