"""Where to look closer: a pure function of the keyframes' thumbnails, and of the packets' times and sizes."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from vsum_core.media.groups import Group
from vsum_core.media.sampling import activity, change
from vsum_core.media.sampling.picking import SLACK_S, Sample

_REMEMBERED = 15  # distances between keyframes, whose median is the usual one
_RESTLESS = 6  # past so many changes in a row, the picture is simply on the move, and a closer look tells no more
_CHEAP_PIXELS = 720 * 576  # a keyframe this small costs so little that every change gets a closer look
_SETTLING_S = 1.5  # an encoder's rate takes this long to settle after a keyframe
_CUT_SHORT_S = 0.5  # a group that ends this much earlier than the longest was ended by a change of scene
_PAST_A_JUMP_S = 1.0  # sampling goes on for this long after the last jump in the packets' sizes

# In sampling intervals:
_BESIDE = 1.6  # a keyframe this near to a lone picture tells what that is
_CROWDED = 0.9  # a keyframe any nearer to the last sample adds nothing
_PAUSE = 0.5  # a frame that stays on screen for longer makes an index's times and the sizes no guide
_EVEN_MARGIN = 1.25  # even sampling stops this far before the next keyframe, which is sampled anyway


class Pace(NamedTuple):
    interval_s: float  # between samples, where the sampler looks closely
    gap_s: float  # between the keyframes that it starts from, where they are that dense
    even: bool  # it looks closely everywhere


class Stretch(NamedTuple):
    """From one keyframe that is decoded to the next: several short groups, or a single long one."""

    groups: list[Group]
    keyframe: Sample | None  # None where it is hidden, or does not decode


class Look(NamedTuple):
    """Part of a group to sample: its keyframe alone, or every interval from `from_s` until `until_s` is reached."""

    group: Group
    from_s: float | None = None
    until_s: float = 0.0


class _Verdict(NamedTuple):
    """What a stretch's keyframe, held against the next one, says of it."""

    stretch: Stretch
    differs: bool
    is_alone: bool  # its keyframe is unlike both of its neighbours
    until_s: list[float | None]  # how far past its keyframe to sample each group


def split_into_stretches(groups: Iterable[Group], pace: Pace) -> Iterator[list[Group]]:
    run: list[Group] = []
    for group in groups:
        is_piece = group.continues or group.is_continued or (run and run[-1].continues)
        if run and (is_piece or not 0 <= group.end_s - run[0].start_s <= pace.gap_s + SLACK_S):
            yield run
            run = []
        run.append(group)
    if run:
        yield run


def decide(stretches: Iterable[Stretch], pace: Pace, pixels: int) -> Iterator[tuple[Stretch, list[Look]]]:
    """Each stretch with the closer looks that it needs. That depends on those before it, and on the next two."""
    for own, following in pairwise(chain(_judge(stretches, pace), [None])):
        assert own
        ends_alone = following is not None and following.is_alone
        yield own.stretch, list(_looks(own, pace, ends_alone=ends_alone, is_cheap=pixels <= _CHEAP_PIXELS))


def _judge(stretches: Iterable[Stretch], pace: Pace) -> Iterator[_Verdict]:
    recent: list[float] = []
    changes_in_a_row, longest_s = 0, 0.0
    for own, following in pairwise(chain(stretches, [None])):
        assert own
        differs, is_still, next_group = True, False, None
        if own.keyframe and following and following.keyframe:
            pair = own.keyframe.thumbnail, following.keyframe.thumbnail
            differs, next_group = change.differ(*pair, recent), following.groups[0]
            recent = [*recent, change.distance_in_place(*pair)][-_REMEMBERED:]
            is_still = min(recent[-1], float(np.median(recent))) < change.STILL
        changes_in_a_row = changes_in_a_row + 1 if differs else 0

        until_s: list[float | None] = []
        for group in own.groups:
            if _must_be_played(group, pace):
                until_s.append(group.end_s)
            elif pace.even:
                margin_s = _EVEN_MARGIN * pace.interval_s
                until_s.append(group.end_s - margin_s if group.length_s > margin_s else None)
            elif _is_long(group, pace):
                is_unexplained = differs and group.length_s >= longest_s - _CUT_SHORT_S
                until_s.append(_last_hiding_place_s(group, next_group, pace, is_unexplained, is_still))
                longest_s = max(longest_s, group.length_s)
            else:
                until_s.append(None)
        yield _Verdict(own, differs, 2 <= changes_in_a_row <= _RESTLESS, until_s)


def _is_long(group: Group, pace: Pace) -> bool:
    return group.length_s > pace.gap_s + SLACK_S


def _must_be_played(group: Group, pace: Pace) -> bool:
    if group.is_continued or group.is_suspect:
        return True
    return _is_long(group, pace) and (
        np.diff(np.sort(group.times_s), append=group.end_s).max() > _PAUSE * pace.interval_s
    )


def _last_hiding_place_s(
    group: Group, following: Group | None, pace: Pace, is_unexplained: bool, is_still: bool
) -> float | None:
    """How far into a long group to decode, or None where its keyframe shows all of it."""
    whole_s = group.end_s - pace.gap_s  # whatever starts later and lasts long enough shows on the next keyframe
    if following is None or len(group.sizes) < 2:
        return whole_s
    sizes, key_size = group.sizes[1:], max(group.sizes[0], following.sizes[0])
    if activity.says_nothing(sizes, key_size, is_still=is_still):
        return whole_s
    jumps_s = group.times_s[1:][activity.jumps(sizes, key_size, round(len(sizes) / group.length_s))]
    if is_unexplained and not (jumps_s > group.start_s + _SETTLING_S).any():
        return whole_s
    early_s = jumps_s[jumps_s <= whole_s + _SETTLING_S / 2]
    return min(whole_s, float(early_s.max()) + _PAST_A_JUMP_S) if len(early_s) else None


def _looks(verdict: _Verdict, pace: Pace, *, ends_alone: bool, is_cheap: bool) -> Iterator[Look]:
    """A lone picture may be a brief shot, a transition or a flaw. The keyframes beside it tell which."""
    groups, keyframe = verdict.stretch
    start_s, end_s, beside_s = groups[0].start_s, groups[-1].end_s, _BESIDE * pace.interval_s
    sampled_s = start_s if keyframe else -np.inf
    for group, until_s in zip(groups, verdict.until_s, strict=True):
        is_wanted = (
            keyframe is None
            or (verdict.differs and is_cheap)
            or (verdict.is_alone and group.start_s - start_s < beside_s)
            or (ends_alone and end_s - group.start_s < beside_s)
        )
        if keyframe is None and (group is groups[0] or group.start_s < 0 < group.end_s):
            yield Look(group, max(group.start_s, 0), group.end_s - pace.interval_s)
        elif until_s is not None:
            from_s = max(sampled_s + pace.interval_s, group.start_s)
            yield Look(group, from_s, until_s)
            sampled_s = max(from_s, until_s)
        elif is_wanted and group.start_s - sampled_s >= _CROWDED * pace.interval_s:
            yield Look(group)
            sampled_s = group.start_s
