"""Merging the takes that show the same thing into scenes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from vsum_core.algorithms.distances import best_in_each, renumber
from vsum_core.methods.story.pictures import typical

BLACK = 0.1  # the brightest level of a picture that shows nothing at all

_USUAL_S, _USUAL_VIDEO_S = 5, 180  # a group that is briefer gives way sooner; this grows with the root of the length
_FIRMNESS = 0.2, 2  # the least and the most that a group's length counts for, against the usual
_GIVING_WAY_TO_A_COUNT = 0.5  # length weighs more where something must go

Limits = Mapping[str, float]


class Takes(NamedTuple):
    """What is known of each take."""

    seconds: np.ndarray
    fitness: np.ndarray
    highlights: np.ndarray
    centre: np.ndarray  # the contrast in the middle of the picture
    presence: np.ndarray
    make_up: np.ndarray  # a row of features
    segment: np.ndarray
    alike: np.ndarray  # the chance that it would share a keyframe with each other take

    def only(self, places: np.ndarray) -> Takes:
        return Takes._make([*(each[places] for each in self[:-1]), self.alike[np.ix_(places, places)]])


class Scenes(NamedTuple):
    """The takes that are shown, and for each its scene."""

    takes: np.ndarray
    scenes: np.ndarray
    is_squeezed: np.ndarray  # it would have been in another scene, had the count allowed


def find_scenes(
    takes: Takes, limits: Limits, *, most: int, distinctness: float = 1, keep_returns: bool = False
) -> Scenes:
    """As many scenes as the content has, but at most `most`. Raising `distinctness` gives fewer."""
    places = usable(takes, limits)
    groups = _link(takes.only(places), np.arange(len(places)), limits, limit=distinctness * limits["distance"])
    is_lasting = _lasting(groups, _seconds_seen(takes, places, limits), limits)
    places, groups = places[is_lasting], groups[is_lasting]
    groups = np.cumsum(np.diff(groups, prepend=groups[0]) != 0) if keep_returns else renumber(groups)
    return reduce(takes, Scenes(places, groups, np.zeros(len(places), bool)), limits, most)


def _seconds_seen(takes: Takes, places: np.ndarray, limits: Limits) -> np.ndarray:
    """How long each usable take is well in view. A flawed take adds to the one that it is most like."""
    flawed = np.setdiff1d(np.arange(len(takes.seconds)), places)
    alike = takes.alike[np.ix_(flawed, places)]
    lent_s = np.bincount(alike.argmax(axis=1), (takes.seconds * takes.fitness)[flawed] * alike.max(axis=1), len(places))
    return (takes.seconds * np.maximum(takes.fitness, limits["fitness"]))[places] + lent_s


def _lasting(groups: np.ndarray, take_s: np.ndarray, limits: Limits) -> np.ndarray:
    """Whether each take's group is a scene. Of brief groups that last long enough in a row, the longest is one."""
    seconds = np.bincount(groups, take_s)
    least_s = min(limits["brief_s"], limits["brief_share"] * typical(seconds, seconds, 0.5))
    is_lasting = seconds >= least_s
    if len(brief := np.flatnonzero(~is_lasting[groups])):
        rows = renumber(brief - np.arange(len(brief)))
        longest = groups[brief[best_in_each(rows, -seconds[groups[brief]])]]
        is_lasting[longest[np.bincount(rows, take_s[brief]) >= least_s]] = True
    return is_lasting[groups]


def usable(takes: Takes, limits: Limits) -> np.ndarray:
    """The takes that are fit. Where none is, those that show anything will do, and failing that the longest."""
    for is_usable in (takes.fitness > limits["fitness"], takes.highlights > BLACK):
        if is_usable.any():
            return np.flatnonzero(is_usable)
    return np.array([takes.seconds.argmax()])


def reduce(takes: Takes, found: Scenes, limits: Limits, count: int) -> Scenes:
    """The scenes, merged until there are at most `count`."""
    if found.scenes.max() < count:
        return found
    shown = takes.only(found.takes)
    scenes = _link(shown, found.scenes, {**limits, "giving_way": _GIVING_WAY_TO_A_COUNT}, count=count)
    own_s = np.bincount(found.scenes, shown.seconds)[found.scenes]
    longest_s = np.zeros(count)
    np.maximum.at(longest_s, scenes, own_s)
    return Scenes(found.takes, scenes, found.is_squeezed | (own_s < longest_s[scenes]))


def _link(takes: Takes, groups: np.ndarray, limits: Limits, *, limit: float = np.inf, count: int = 1) -> np.ndarray:
    """Average linkage, in which two groups are as far apart as minus the logarithm of their takes' mean chance."""
    weights = np.eye(groups.max() + 1)[groups] * np.sqrt(takes.seconds)[:, None]
    mass, length_s = weights.sum(axis=0), np.bincount(groups, takes.seconds)
    chances = takes.alike.clip(1e-9) * np.where(takes.segment[:, None] == takes.segment, 1, limits["other_segment"])
    alike = weights.T @ chances @ weights / np.outer(mass, mass)
    usual_s, is_left = _USUAL_S * np.sqrt(length_s.sum() / _USUAL_VIDEO_S), np.ones(len(mass), bool)
    bounds = _FIRMNESS if np.isfinite(limit) else (_FIRMNESS[0], np.inf)

    def firmness() -> np.ndarray:
        return np.clip(length_s / usual_s, *bounds) ** limits["giving_way"]

    cost = -np.log(alike) * np.minimum.outer(firmness(), firmness())
    np.fill_diagonal(cost, np.inf)
    for _ in range(len(mass) - count):
        kept, gone = divmod(int(cost.argmin()), len(cost))
        if cost[kept, gone] > limit:
            break
        groups, is_left[gone] = np.where(groups == gone, kept, groups), False
        alike[kept] = alike[:, kept] = (mass[kept] * alike[kept] + mass[gone] * alike[gone]) / (mass[kept] + mass[gone])
        mass[kept] += mass[gone]
        length_s[kept] += length_s[gone]
        firm = firmness()
        cost[kept] = cost[:, kept] = np.where(is_left, -np.log(alike[kept]) * np.minimum(firm, firm[kept]), np.inf)
        cost[gone] = cost[:, gone] = cost[kept, kept] = np.inf
    return renumber(groups)
