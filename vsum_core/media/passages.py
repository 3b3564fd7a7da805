"""Decoding every frame of some passages of a video, and as little else as the codec allows."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from itertools import chain, pairwise, takewhile
from typing import NamedTuple

import av
import numpy as np

from vsum_core.concurrency import ahead
from vsum_core.media.decoder import Decoders, Playback, Shown
from vsum_core.media.groups import Group
from vsum_core.media.packets import Coded

_REORDERED = 16  # packets: a frame is shown at most so far from where it is decoded


class Passages:
    """Stretches of time. Those that overlap become one."""

    def __init__(self, spans_s: Iterable[tuple[float, float]] | np.ndarray) -> None:
        starts_s, ends_s = np.reshape(np.array(list(spans_s), float), (-1, 2)).T
        self._starts_s, self._ends_s = np.sort(starts_s), np.sort(ends_s)

    def hold(self, times_s: np.ndarray | float) -> np.ndarray:
        return self._starts_s.searchsorted(times_s, "right") > self._ends_s.searchsorted(times_s, "right")


class Frame[T](NamedTuple):
    time_s: float
    picture: T


Wanted = Callable[[np.ndarray], np.ndarray]  # which of some times are


def read_passages[T](
    decoders: Decoders, groups: Iterable[tuple[Group, Wanted]], convert: Callable[[Shown], T]
) -> Iterator[Frame[T] | None]:
    """The wanted frames in order, with None wherever some were left out."""
    last_s = -np.inf
    for job in ahead(_jobs(decoders, groups, convert), decoders.threads + 1):
        for frame in job.result() if job else [None]:
            if frame is None or frame.time_s > last_s:
                last_s = frame.time_s if frame else last_s
                yield frame


def _jobs[T](
    decoders: Decoders, groups: Iterable[tuple[Group, Wanted]], convert: Callable[[Shown], T]
) -> Iterator[Future[list[Frame[T] | None]] | None]:
    def counted() -> Iterator[tuple[Group, Wanted, int]]:
        for group, wanted in groups:
            decoders.file.meter.beat()
            reach = int(np.flatnonzero(wanted(group.times_s)).max(initial=-1 - _REORDERED)) + 1 + _REORDERED
            if count := len(group.sizes) if group.is_continued else min(reach, len(group.sizes)):
                group.expect(count)
            yield group, wanted, count

    for own, following in pairwise(chain(ahead(counted(), decoders.threads), [None])):
        assert own
        group, wanted, count = own
        if not group.continues:
            playback = Playback(decoders, [])
        packets = group.load(count)[:count] if count else []
        reaches_the_end = packets and count == len(group.sizes) and wanted(np.array([group.end_s]))[0]
        leading = _leading(following[0]) if following and reaches_the_end and decoders.reorders else []
        if packets:
            yield playback.then(partial(_play, playback, packets, leading, wanted, convert, not group.is_continued))
        if count < len(group.sizes):
            yield None


def _leading(group: Group) -> list[Coded]:
    """Copies of an open group's keyframe and of the frames shown before it, which lean on the group before.

    Where timestamps are missing, any of its first frames may be such.
    """

    def may_lead(key: Coded, coded: Coded) -> bool:
        return key.shown_s is None or coded.shown_s is None or coded.shown_s < key.shown_s

    if group.continues or len(head := group.load(2)[:2]) < 2 or not may_lead(*head):
        return []
    key, *others = group.load(_REORDERED)[: min(_REORDERED, len(group.sizes))]
    copied = key, *takewhile(partial(may_lead, key), others)
    return [coded._replace(packet=av.Packet(bytes(coded.packet))) for coded in copied]


def _play[T](
    playback: Playback,
    packets: list[Coded],
    leading: list[Coded],
    wanted: Wanted,
    convert: Callable[[Shown], T],
    is_last: bool,
) -> list[Frame[T] | None]:
    times_s, next_key = np.array([coded.time_s for coded in packets + leading]), playback.fed + len(packets)
    verdicts = dict(zip(times_s.tolist(), (is_wanted := wanted(times_s)).tolist(), strict=True))
    frames: list[Frame[T] | None] = []
    with closing(playback.play(packets + leading, set(np.flatnonzero(is_wanted).tolist()), is_last=is_last)) as played:
        for shown in takewhile(lambda shown: shown.number != next_key, played):
            is_kept = verdicts[shown.time_s] if shown.time_s in verdicts else wanted(np.array([shown.time_s]))[0]
            frames.append(Frame(shown.time_s, convert(shown)) if is_kept else None)
    return frames
