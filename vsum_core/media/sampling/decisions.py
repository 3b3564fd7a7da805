"""Where to look closer: a pure function of the keyframes' thumbnails, and of the packets' times and sizes."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from vsum_core.media.groups import Group
from vsum_core.media.sampling import activity, change
from vsum_core.media.sampling.picking import SLACK_S, Sample

_REMEMBERED = 15  # cuts; and distances between keyframes, whose median is the usual one
_RESTLESS = 6  # past so many changes in a row, the picture is simply on the move, and a closer look tells no more
_CHEAP_PIXELS = 720 * 576  # a picture this small costs so little that every change gets a closer look
_SETTLING_S = 1.5  # an encoder's rate takes this long to settle after a keyframe
_CUT_SHORT_S = 0.5  # a group that ends this much earlier than the longest was ended by a change of scene
_DELAY = 2  # frames, by which decoding usually runs ahead of showing
_DENSE_S = 1.5  # large pictures with keyframes this close are not searched for cuts, so camera footage is fast
_PAST_A_MARK_S = 1.0  # sampling goes on for this long after the last mark in the packets' sizes

# In sampling intervals:
_BESIDE = 1.6  # a keyframe this near to a lone picture tells what that is
_CROWDED = 0.9  # a keyframe any nearer to the last sample adds nothing
_PAUSE = 0.5  # a frame that stays on screen for longer makes an index's times and the sizes no guide
_EVEN_MARGIN = 1.25  # even sampling stops this far before the next keyframe, which is sampled anyway


class _Tempo(NamedTuple):
    """Cuts come quickly where so many shots in a row fit within so long."""

    shots: int
    within_s: float
    step: float  # between samples there, in sampling intervals


_RAPID = _Tempo(3, 4.5, 0.25)  # a shot of half a second gets a sample in its middle half
_BRISK = _Tempo(3, 9.0, 0.4)  # shots are briefer than they seem, since the packets miss some cuts and most dissolves
_LONE_BRIEF_SHOT = _Tempo(1, 1.0, 0.25)


class Pace(NamedTuple):
    interval_s: float  # between samples, where the sampler looks closely
    gap_s: float  # between the keyframes that it starts from, where they are that dense
    even: bool  # it looks closely everywhere
    follows_cuts: bool = True  # it samples more finely where cuts come quickly


class Passage(NamedTuple):
    """A run of quickly cut shots."""

    start_s: float
    end_s: float
    step_s: float


class Stretch(NamedTuple):
    """From one keyframe that is decoded to the next: several short groups, or a single long one."""

    groups: list[Group]
    keyframe: Sample | None  # None where it is hidden, or does not decode


class Look(NamedTuple):
    """Part of a group to sample: its keyframe alone, or every step from `from_s` until `until_s` is reached."""

    group: Group
    from_s: float | None = None
    until_s: float = 0.0
    quick: tuple[Passage, ...] = ()  # the quickly cut passages that it overlaps

    def step_s(self, pace: Pace, time_s: float) -> float:
        """From a sample at this time to the next. A long step stops where a quick passage starts."""
        steps_s = (max(each.start_s - time_s, each.step_s) for each in self.quick if each.end_s > time_s)
        return min([pace.interval_s, *steps_s])


class _Verdict(NamedTuple):
    """What a stretch's keyframe, held against the next one, says of it."""

    stretch: Stretch
    differs: bool
    is_alone: bool  # its keyframe is unlike both of its neighbours
    until_s: list[float | None]  # how far past its keyframe to sample each group
    cuts_s: list[float]  # those that the packets show, and the keyframes that the encoder set out of turn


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
    is_cheap, earlier_s = pixels <= _CHEAP_PIXELS, list[float]()
    tempos = (_RAPID, _BRISK, _LONE_BRIEF_SHOT) if is_cheap else (_RAPID,)
    for own, following in pairwise(chain(_judge(stretches, pace, is_cheap=is_cheap), [None])):
        assert own
        ends_alone = following is not None and following.is_alone
        cuts_s = earlier_s + own.cuts_s + (following.cuts_s if following else [])
        passages = _quick_passages(cuts_s, tempos, pace) if pace.follows_cuts else []
        yield own.stretch, list(_looks(own, pace, passages, ends_alone=ends_alone, is_cheap=is_cheap))
        earlier_s = (earlier_s + own.cuts_s)[-_REMEMBERED:]


def _judge(stretches: Iterable[Stretch], pace: Pace, *, is_cheap: bool) -> Iterator[_Verdict]:
    recent: list[float] = []
    changes_in_a_row, longest_s, last_count, has_paused = 0, 0.0, 0, False
    for own, following in pairwise(chain(stretches, [None])):
        assert own
        differs, is_still, is_unrelated, next_group = True, False, False, None
        if own.keyframe and following and following.keyframe:
            pair = own.keyframe.thumbnail, following.keyframe.thumbnail
            differs, next_group = change.differ(*pair, recent), following.groups[0]
            recent = [*recent, change.distance_in_place(*pair)][-_REMEMBERED:]
            is_still = change.is_held_still(*pair) or min(recent[-1], float(np.median(recent))) < change.STILL
            is_unrelated = recent[-1] > change.UNRELATED
        changes_in_a_row = changes_in_a_row + 1 if differs else 0

        until_s: list[float | None] = []
        cuts_s: list[float] = []
        for group, after in zip(own.groups, [*own.groups[1:], next_group], strict=True):
            is_cut_short = group.length_s < longest_s - _CUT_SHORT_S
            longest_s = max(longest_s, group.length_s)
            may_hold_cuts = differs if is_cheap else is_unrelated and longest_s > _DENSE_S
            within_s = _cuts_within_s(group, after) if may_hold_cuts and pace.follows_cuts else []
            cuts_s += within_s
            if is_cut_short and is_unrelated and len(group.sizes) != last_count:  # the same again is just a rhythm
                cuts_s.append(group.end_s)
            last_count = len(group.sizes)

            # An index does not show a pause before the very last frames, so an earlier one must stand for it.
            is_paused = _pauses(group, after, pace) or (has_paused and after is None)
            has_paused |= is_paused
            if is_paused or group.is_continued or group.is_suspect:
                until_s.append(np.inf if is_paused else group.end_s)
                continue
            reach_s = group.start_s
            if _is_long(group, pace) and not pace.even:
                is_unexplained = differs and not is_cut_short
                reach_s = _last_hiding_place_s(group, following, pace, is_unexplained, is_still or is_cheap)
            elif pace.even or (differs and is_cheap):
                reach_s = group.end_s - _EVEN_MARGIN * pace.interval_s
            if is_cheap and within_s:
                reach_s = max(reach_s, within_s[-1])
            until_s.append(reach_s if reach_s > group.start_s else None)
        yield _Verdict(own, differs, 2 <= changes_in_a_row <= _RESTLESS, until_s, cuts_s)


def _cuts_within_s(group: Group, following: Group | None) -> list[float]:
    if group.continues:  # it has no keyframe to hold the packets against
        return []
    key_size = min(group.sizes[0], (following or group).sizes[0])
    return sorted(group.times_s[1:][activity.cuts(group.sizes[1:], key_size)].tolist())


def _quick_passages(cuts_s: list[float], tempos: Iterable[_Tempo], pace: Pace) -> list[Passage]:
    return [
        Passage(start_s, end_s, step * pace.interval_s)
        for shots, within_s, step in tempos
        for start_s, end_s in zip(cuts_s, cuts_s[shots:], strict=False)
        if end_s - start_s <= within_s
    ]


def _is_long(group: Group, pace: Pace) -> bool:
    return group.length_s > pace.gap_s + SLACK_S


def _pauses(group: Group, following: Group | None, pace: Pace) -> bool:
    """Whether a frame stays on screen, as when a recorder stores one only on change."""
    if _is_long(group, pace) and np.diff(np.sort(group.times_s), append=group.end_s).max() > _PAUSE * pace.interval_s:
        return True
    if following is None or following.seek_to is None or len(group.sizes) < 2:
        return False
    # An index holds decoding times, in which a pause at a group's end shows only after the next keyframe.
    return bool(np.diff(np.append(following.times_s, following.end_s)[: _DELAY + 1]).max() > pace.gap_s)


def _last_hiding_place_s(
    group: Group, following: Stretch | None, pace: Pace, is_unexplained: bool, is_thorough: bool
) -> float:
    """How far into a long group to decode: no further than its start, where its keyframe shows all of it."""
    whole_s = group.end_s - pace.gap_s  # whatever starts later and lasts long enough shows on the next keyframe
    if following is None or following.keyframe is None or len(group.sizes) < 2:
        return whole_s
    # An open group's keyframe is shown some frames later than an index says.
    whole_s = float(np.clip(following.keyframe.time_s - pace.gap_s, whole_s, group.end_s))
    sizes, key_size = group.sizes[1:], max(group.sizes[0], following.groups[0].sizes[0])
    if activity.says_nothing(sizes, key_size):
        return whole_s
    # A moving camera pays for change all the time, so playing whatever could hide an event would be playing it all.
    marks = activity.changes if is_thorough else activity.jumps
    marks_s = group.times_s[1:][marks(sizes, key_size, round(len(sizes) / group.length_s))]
    if is_unexplained and not (marks_s > group.start_s + _SETTLING_S).any():
        return whole_s
    early_s = marks_s[marks_s <= whole_s + _SETTLING_S / 2]
    return min(whole_s, float(early_s.max()) + _PAST_A_MARK_S) if len(early_s) else group.start_s


def _looks(
    verdict: _Verdict, pace: Pace, passages: list[Passage], *, ends_alone: bool, is_cheap: bool
) -> Iterator[Look]:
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
        quick = tuple(each for each in passages if each.start_s < group.end_s and each.end_s > group.start_s)
        if quick:
            quick_until_s = max(min(each.end_s, group.end_s - _EVEN_MARGIN * each.step_s) for each in quick)
            until_s = max(quick_until_s, group.start_s if until_s is None else until_s)
        look = Look(group, quick=quick)
        if keyframe is None and (group is groups[0] or group.start_s < 0 < group.end_s):
            yield look._replace(from_s=max(group.start_s, 0), until_s=group.end_s - pace.interval_s)
        elif until_s is not None:
            from_s = max(sampled_s + look.step_s(pace, sampled_s), group.start_s)
            yield look._replace(from_s=from_s, until_s=until_s)
            sampled_s = max(from_s, min(until_s, group.end_s))
        elif is_wanted and group.start_s - sampled_s >= _CROWDED * pace.interval_s:
            yield look
            sampled_s = group.start_s
