"""Carrying out the sampling decisions, with the reading and the decoding kept ahead of them."""

from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial
from itertools import chain

import cv2

from vsum_core.concurrency import ahead
from vsum_core.media.decoder import Decoders, Playback, Shown
from vsum_core.media.facts import Facts
from vsum_core.media.groups import Group
from vsum_core.media.packets import Anchor, PacketReader
from vsum_core.media.picture import as_sample
from vsum_core.media.sampling.change import thumbnail_of
from vsum_core.media.sampling.decisions import Look, Pace, Stretch, decide, split_into_stretches
from vsum_core.media.sampling.picking import SLACK_S, Sample, choose_packets, take_frames
from vsum_core.media.shelf import Shelf
from vsum_core.media.stills import Address

_PREFETCHED = 12  # reads from an indexed file that are asked for before they are needed
_REORDERED = 1.5  # intervals past a look's end, within which lie the packets that its last frame needs
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 78)

_Decoding = Future[list[Sample]]


class Sampler:
    """The caller's thread reads and decides, and the decoders' threads decode, so their number changes no result."""

    def __init__(self, reader: PacketReader, decoders: Decoders, facts: Facts, pace: Pace, shelf: Shelf) -> None:
        self._reader, self._decoders, self._facts, self._pace = reader, decoders, facts, pace
        self._shelf = shelf if decoders.is_exact and not facts.interlaced else None
        self._playing: tuple[Playback, Anchor, int] | None = None  # a long group's pass, and its packets so far
        self.errors: list[tuple[float, str]] = []
        self.end_s = 0.0
        self.keyframes_tried = self.keyframes_lost = 0

    def samples(self, first: Group, others: Iterator[Group]) -> Iterator[Sample]:
        """Samples in rising order of time."""
        # Groups from an index weigh nothing, so many can wait for their bytes. The others hold their packets.
        fetching, decoding = _PREFETCHED * (first.seek_to is not None), self._decoders.threads + 1
        runs = ahead(map(self._fetch_keyframe, split_into_stretches(chain([first], others), self._pace)), fetching)
        opened = ahead(((run, self._decode_keyframe(run[0])) for run in runs), decoding)
        decided = decide((self._stretch(*each) for each in opened), self._pace, self._facts.pixels)
        fetched = ahead(((stretch, self._fetch(looks)) for stretch, looks in decided), fetching)
        last_s = -SLACK_S
        for stretch, jobs in ahead(((stretch, [*map(self._submit, looks)]) for stretch, looks in fetched), decoding):
            for sample in chain([stretch.keyframe], *(job.result() for job in jobs if job)):
                if sample and sample.time_s > last_s:
                    last_s = sample.time_s
                    yield sample

    def _fetch_keyframe(self, run: list[Group]) -> list[Group]:
        self.end_s = max(self.end_s, *(group.end_s for group in run))
        self._fetch([Look(run[0])])
        return run

    def _fetch(self, looks: list[Look]) -> list[Look]:
        for look in looks:
            look.group.expect(self._packets_for(look))
        return looks

    def _decode_keyframe(self, group: Group) -> _Decoding | None:
        is_hidden = group.start_s < -SLACK_S  # by an edit list
        return None if group.continues or is_hidden else self._submit(Look(group))

    def _stretch(self, run: list[Group], decoding: _Decoding | None) -> Stretch:
        keyframe = next(iter(decoding.result()), None) if decoding else None
        self.keyframes_tried += decoding is not None
        self.keyframes_lost += decoding is not None and keyframe is None
        return Stretch(run, keyframe)

    def _packets_for(self, look: Look) -> int:
        if look.from_s is None:
            return 1 + self._facts.interlaced  # the second field may be a packet of its own
        return int((look.group.times_s <= max(look.until_s, look.from_s) + _REORDERED * self._pace.interval_s).sum())

    def _submit(self, look: Look) -> _Decoding | None:
        group, step_s = look.group, partial(look.step_s, self._pace)
        packets = group.load(self._packets_for(look))
        if not packets:
            return None
        if group.continues:
            assert self._playing
            playback, anchor, start = self._playing
        else:
            playback, start = Playback(self._decoders, self.errors), 0
            anchor = self._reader.anchor(packets[0], group.seek_to)
        stays_open = group.is_continued and look.from_s is not None
        if stays_open:
            self._playing = playback, anchor, start + len(packets)
        places = [0] if look.from_s is None else choose_packets(packets, look.from_s, look.until_s, step_s)
        is_timed = all(coded.shown_s is not None for coded in packets[: max(places, default=0) + 1])
        if is_timed and not stays_open and not group.is_suspect:
            packets = packets[: max(places, default=0) + 1 + self._facts.interlaced]
        end_byte = packets[-1].position + packets[-1].packet.size

        def sample(shown: Shown) -> Sample:
            rgb = as_sample(shown, self._facts)
            jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()
            own = packets[shown.number - start] if shown.number >= start else None
            end = own.position + own.packet.size if own else end_byte
            address = Address(anchor, shown.number, end)
            if self._shelf:
                self._shelf.put(address, shown)
            return Sample(shown.time_s, address, jpeg, thumbnail_of(rgb))

        return playback.then(partial(take_frames, playback, packets, places, sample, look.from_s is None, stays_open))
