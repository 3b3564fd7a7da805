"""Decoding chosen samples again, at full size and quality."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from typing import NamedTuple

import av
import numpy as np

from vsum_core.concurrency import ahead
from vsum_core.errors import BadVideo
from vsum_core.media.container import Video
from vsum_core.media.decoder import Playback, Shown, decoders_for
from vsum_core.media.facts import Facts, orientation
from vsum_core.media.groups import fills_a_piece
from vsum_core.media.memory import check_memory
from vsum_core.media.packets import Anchor, Coded, PacketReader
from vsum_core.media.picture import as_still, deinterlace, square_size

_INTERLACED_LEAD = 6  # packets past a frame that hold its second field and the next frame


class Address(NamedTuple):
    """Where a frame is: so many packets past a keyframe."""

    anchor: Anchor
    number: int
    end_byte: int  # of the packets that it needs


def read_stills[T](
    video: Video,
    facts: Facts,
    addresses: list[Address],
    finish: Callable[[np.ndarray], T],
    max_side_px: int,
    threads: int,
) -> Iterator[tuple[Address, T]]:
    """`finish` of each frame's RGB picture. Frames that share a keyframe share one pass."""
    reader = PacketReader(video)
    next(reader.peek(1), None)  # a palette comes with the first packet alone
    runs = [list(run) for _, run in groupby(sorted(addresses), key=lambda address: address.anchor)]

    def announced() -> Iterator[list[Address]]:
        for run in runs:
            start = run[0].anchor.position
            video.file.expect(start, min(run[-1].end_byte, start + (8 << 20)))
            yield run

    def jobs() -> Iterator[Future[dict[Address, T]]]:
        for run in ahead(announced(), 8):
            playback, start = Playback(decoders, []), 0
            picker = _Picker(run, facts, finish, max_side_px)
            count = run[-1].number + 1 + _INTERLACED_LEAD * facts.interlaced
            for packets, is_last in _pieces(islice(reader.find(*run[0].anchor), count)):
                yield playback.then(partial(picker.pick, playback, packets, start, is_last))
                start += len(packets)

    missing = set(addresses)
    with decoders_for(video, threads) as decoders:
        for job in ahead(jobs(), decoders.threads):
            missing -= job.result().keys()
            yield from job.result().items()
    if missing:
        check_memory(facts.pixels)
        raise BadVideo("a frame that was sampled does not decode at full size")


def _pieces(packets: Iterator[Coded]) -> Iterator[tuple[list[Coded], bool]]:
    piece: list[Coded] = []
    size = 0
    for coded in packets:
        if fills_a_piece(len(piece), size):
            yield piece, False
            piece, size = [], 0
        piece.append(coded)
        size += coded.packet.size
    yield piece, True


class _Picker[T]:
    """Takes the wanted frames out of one playback. An interlaced one waits for the frame after it."""

    def __init__(self, run: list[Address], facts: Facts, finish: Callable[[np.ndarray], T], max_side_px: int) -> None:
        self._wanted = {address.number: address for address in run}
        self._facts, self._finish, self._max_side_px = facts, finish, max_side_px
        self._waiting: Shown | None = None

    def pick(self, playback: Playback, packets: list[Coded], start: int, is_last: bool) -> dict[Address, T]:
        lead = range(1 + _INTERLACED_LEAD * self._facts.interlaced)
        places = {number - start + extra for number in self._wanted for extra in lead}
        stills: dict[Address, T] = {}
        with closing(playback.play(packets, places, is_last=is_last)) as frames:
            for shown in frames:
                stills |= self._release(shown.frame)
                if shown.number in self._wanted:
                    self._waiting = shown
        return stills | (self._release(None) if is_last else {})

    def _release(self, following: av.VideoFrame | None) -> dict[Address, T]:
        if self._waiting is None:
            return {}
        shown, self._waiting = self._waiting, None
        return {self._wanted[shown.number]: self._finish(still_of(shown, self._facts, self._max_side_px, following))}


def still_of(shown: Shown, facts: Facts, max_side_px: int, following: av.VideoFrame | None = None) -> np.ndarray:
    frame, size = shown.frame, square_size(shown, facts)
    if turn := orientation(frame):  # the codec's own, which may change from frame to frame
        facts = replace(facts, transpose=turn[0], flip_x=turn[1], flip_y=turn[2])
    if facts.interlaced or frame.interlaced_frame:
        frame = deinterlace(frame, following)
    return as_still(frame, size, facts, max_side_px)
