"""Sampling coarse to fine: keyframes first, then the frames between two of them where there is reason to look."""

from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from vsum_core.concurrency import ahead
from vsum_core.media.attention import SLACK_S, Attention, glance
from vsum_core.media.decoder import Decoders, Playback, Shown
from vsum_core.media.facts import Facts
from vsum_core.media.groups import Group
from vsum_core.media.packets import Anchor, PacketReader
from vsum_core.media.picking import choose_packets, take_frames
from vsum_core.media.picture import as_sample
from vsum_core.media.stills import Address

_PREFETCHED = 12  # reads from an indexed file that are asked for before they are needed
_RESTLESS = 6  # past so many changes in a row, the picture is simply on the move, and a closer look tells no more
_CHEAP_PIXELS = 720 * 576  # a keyframe this small costs so little that every change gets a closer look
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 78)


class Pace(NamedTuple):
    interval_s: float  # between samples, where the sampler looks closely
    gap_s: float  # between the keyframes that it starts from, where they are that dense
    even: bool  # it looks closely everywhere


class Sample(NamedTuple):
    time_s: float
    address: Address
    jpeg: bytes
    glance: np.ndarray


class Look(NamedTuple):
    """Part of a group to sample: its keyframe alone, or every interval from `from_s` until `until_s` is reached."""

    group: Group
    from_s: float | None = None
    until_s: float = 0.0


@dataclass
class Stretch:
    """From one keyframe that is decoded to the next: several short groups, or a single long one."""

    groups: list[Group]
    opening: Future[list[Sample]] | None = None
    looks: list[Look] = field(default_factory=list)
    differs: bool = True  # from the next stretch's keyframe
    until_s: list[float | None] = field(default_factory=list)  # how far past its keyframe to sample each group
    starts_alone: bool = False  # its keyframe is unlike both of its neighbours
    ends_alone: bool = False  # and so is the next stretch's

    @property
    def glance(self) -> np.ndarray | None:
        samples = self.opening.result() if self.opening else []
        return samples[0].glance if samples else None


class Sampler:
    """The caller's thread reads and decides, and the decoders' threads decode, so their number changes no result."""

    def __init__(self, reader: PacketReader, decoders: Decoders, facts: Facts, pace: Pace) -> None:
        self._reader, self._decoders, self._facts = reader, decoders, facts
        self._interval_s, self._gap_s, self._even = pace
        self._attention = Attention(pace.gap_s)
        self._playing: tuple[Playback, Anchor, int] | None = None  # a long group's pass, and its packets so far
        self._before: Stretch | None = None
        self._changes_in_a_row = 0
        self.errors: list[tuple[float, str]] = []
        self.end_s = 0.0
        self.keyframes_tried = self.keyframes_lost = 0

    def samples(self, groups: Iterator[Group]) -> Iterator[Sample]:
        """Samples in rising order of time."""
        depth = self._decoders.threads + 1
        opened = ahead(map(self._open, self._prefetched(self._stretches(groups))), depth)
        compared = ahead((self._compare(each, after) for each, after in pairwise(chain(opened, [None])) if each), 1)
        planned = self._prefetched(map(self._plan, compared))
        last_s = -SLACK_S
        for jobs in ahead(map(self._look_closer, planned), depth):
            for sample in (sample for job in jobs for sample in job.result()):
                if sample.time_s > last_s:
                    last_s = sample.time_s
                    yield sample

    def _prefetched(self, stretches: Iterator[Stretch]) -> Iterator[Stretch]:
        """Groups from an index weigh nothing, so many can wait for their bytes. The others hold their packets."""
        first = next(stretches, None)
        is_indexed = first is not None and first.groups[0].seek_to is not None
        return ahead(chain([first] if first else [], stretches), _PREFETCHED * is_indexed)

    def _stretches(self, groups: Iterator[Group]) -> Iterator[Stretch]:
        run: list[Group] = []
        for group in groups:
            self.end_s = max(self.end_s, group.end_s)
            is_piece = group.continues or group.is_continued or (run and run[-1].continues)
            if run and (is_piece or not 0 <= group.end_s - run[0].start_s <= self._gap_s + SLACK_S):
                yield Stretch(run)
                run = []
            if not run:
                group.expect(self._packets_for(Look(group)))
            run.append(group)
        if run:
            yield Stretch(run)

    def _open(self, stretch: Stretch) -> Stretch:
        group = stretch.groups[0]
        if not group.continues and group.start_s >= -SLACK_S:  # else an edit list hides the keyframe
            stretch.opening = self._submit(Look(group))
        return stretch

    def _compare(self, stretch: Stretch, following: Stretch | None) -> Stretch:
        first, last = stretch.glance, following.glance if following else None
        stretch.differs = first is None or last is None or self._attention.differ(first, last)
        next_group = following.groups[0] if following and first is not None and last is not None else None
        stretch.until_s = [self._until_s(group, next_group, stretch.differs) for group in stretch.groups]
        self._changes_in_a_row = self._changes_in_a_row + 1 if stretch.differs else 0
        if self._before and 2 <= self._changes_in_a_row <= _RESTLESS:
            self._before.ends_alone = stretch.starts_alone = True
        self._before = stretch
        self.keyframes_tried += stretch.opening is not None
        self.keyframes_lost += stretch.opening is not None and first is None
        return stretch

    def _plan(self, stretch: Stretch) -> Stretch:
        """A lone picture may be a brief shot, a transition or a flaw. The keyframes beside it tell which."""
        first, reach_s = stretch.glance, 1.6 * self._interval_s
        start_s, end_s = stretch.groups[0].start_s, stretch.groups[-1].end_s
        is_cheap = self._facts.pixels <= _CHEAP_PIXELS
        sampled_s = start_s if first is not None else -np.inf
        for group, until_s in zip(stretch.groups, stretch.until_s, strict=True):
            is_telling = (stretch.starts_alone and group.start_s - start_s < reach_s) or (
                stretch.ends_alone and end_s - group.start_s < reach_s
            )
            if first is None and (group is stretch.groups[0] or group.start_s < 0 < group.end_s):
                stretch.looks.append(Look(group, max(group.start_s, 0), group.end_s - self._interval_s))
            elif until_s is not None:
                from_s = max(sampled_s + self._interval_s, group.start_s)
                stretch.looks.append(Look(group, from_s, until_s))
                sampled_s = max(from_s, until_s)
            elif (
                is_telling or first is None or (stretch.differs and is_cheap)
            ) and group.start_s - sampled_s >= 0.9 * self._interval_s:
                stretch.looks.append(Look(group))
                sampled_s = group.start_s
        for look in stretch.looks:
            look.group.expect(self._packets_for(look))
        return stretch

    def _until_s(self, group: Group, following: Group | None, differ: bool) -> float | None:
        """How far past its keyframe a group is to be sampled, if at all."""
        length_s = group.end_s - group.start_s
        is_long = length_s > self._gap_s + SLACK_S
        # Where one frame stays on screen for long, neither an index's times nor the sizes are a guide.
        has_pauses = is_long and np.diff(np.sort(group.times_s), append=group.end_s).max() > self._interval_s / 2
        if has_pauses or group.is_continued or group.is_suspect:
            return group.end_s
        if self._even:
            return group.end_s - 1.25 * self._interval_s if length_s > 1.25 * self._interval_s else None
        return self._attention.look_until_s(group, following, differ) if is_long else None

    def _look_closer(self, stretch: Stretch) -> list[Future[list[Sample]]]:
        return [job for job in (stretch.opening, *map(self._submit, stretch.looks)) if job]

    def _packets_for(self, look: Look) -> int:
        if look.from_s is None:
            return 1 + self._facts.interlaced  # the second field may be a packet of its own
        return int((look.group.times_s <= max(look.until_s, look.from_s) + 1.5 * self._interval_s).sum())

    def _submit(self, look: Look) -> Future[list[Sample]] | None:
        group = look.group
        packets = group.load(self._packets_for(look))
        if not packets:
            return None
        if group.continues:
            assert self._playing
            playback, anchor, start = self._playing
        else:
            playback, anchor, start = (
                Playback(self._decoders, self.errors),
                self._reader.anchor(packets[0], group.seek_to),
                0,
            )
        stays_open = group.is_continued and look.from_s is not None
        if stays_open:
            self._playing = playback, anchor, start + len(packets)
        places = [0] if look.from_s is None else choose_packets(packets, look.from_s, look.until_s, self._interval_s)
        is_timed = all(coded.shown_s is not None for coded in packets[: max(places, default=0) + 1])
        if is_timed and not stays_open and not group.is_suspect:
            packets = packets[: max(places, default=0) + 1 + self._facts.interlaced]
        end_byte = packets[-1].position + packets[-1].packet.size

        def sample(shown: Shown) -> Sample:
            rgb = as_sample(shown, self._facts)
            jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()
            own = packets[shown.number - start] if shown.number >= start else None
            end = own.position + own.packet.size if own else end_byte
            return Sample(shown.time_s, Address(anchor, shown.number, end), jpeg, glance(rgb))

        return playback.then(partial(take_frames, playback, packets, places, sample, look.from_s is None, stays_open))
