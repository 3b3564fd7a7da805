"""Reading a stream's packets, putting them on one clock, and finding one of them again."""

import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, tee
from typing import Literal, NamedTuple

import av
import numpy as np

from vsum_core.errors import BadVideo
from vsum_core.media.container import Video
from vsum_core.media.memory import check_memory

UNREADABLE_PART = "part of the file cannot be read"

_MOST_FAULTS_IN_PLACE = 16
_BACK_OFFS_S = (0, 2, 20)
_BACK_OFF_BYTES = 16 << 10
_CHUNK_HEAD_BYTES = 8
_STICKY: tuple[Literal["palette", "new_extradata"], ...] = ("palette", "new_extradata")


class Coded(NamedTuple):
    """A packet with its times, in seconds from the container's start."""

    packet: av.Packet
    position: int  # in bytes; where the format gives none, that of the last packet that had one
    shown_s: float | None  # from its pts, which AVI and raw streams lack
    decoded_s: float  # from its dts
    stamp: int  # its pts, or else its dts, as the file has it
    follows_a_hole: bool = False

    @property
    def time_s(self) -> float:
        return self.decoded_s if self.shown_s is None else self.shown_s


class Anchor(NamedTuple):
    """How to find a keyframe again. Its timestamp alone will not do: that can be missing, or repeat."""

    seek_to: int  # in the stream's time base
    position: int
    checksum: int


class PacketReader:
    def __init__(self, video: Video) -> None:
        self.video = video
        self.damage: set[str] = set()
        assert video.stream.time_base
        self.tick_s = float(video.stream.time_base)
        self.start_s = (video.container.start_time or 0) / av.time_base
        self._sticky: dict[str, av.packet.PacketSideData] = {}
        entries = video.stream.index_entries if video.container.format.name == "avi" else ()
        self._avi_index = None
        if len(entries) and entries[len(entries) - 1].timestamp >= video.stream.frames / 2:
            self._avi_index = np.array(sorted((each.pos, each.timestamp) for each in entries)).T.copy()
        self.from_start = self._read()

    @property
    def has_avi_index(self) -> bool:
        """Without one, FFmpeg lists just the few packets that it has read."""
        return self._avi_index is not None

    def peek(self, count: int) -> Iterator[Coded]:
        """Copies of the first packets, which stay in `from_start`. An edit list does not hide a copy."""
        self.from_start, glimpse = tee(self.from_start)
        return (coded._replace(packet=av.Packet(bytes(coded.packet))) for coded in islice(glimpse, count))

    def _read(self) -> Iterator[Coded]:
        """The packets from the current place onwards."""
        frame_s, is_broadcast = self.video.frame_s, self.video.is_broadcast
        offset_s, position = -self.start_s, 0
        due_s: float | None = None  # when the next packet is expected
        lost = 0  # ticks
        for packet in self._demux():
            follows_a_hole = (behind := self._ticks_behind(packet)) > lost
            if lost := max(behind, lost):
                packet.pts, packet.dts = (None if each is None else each + lost for each in (packet.pts, packet.dts))
            stamp = packet.pts if packet.dts is None else packet.dts
            if stamp is None:
                decoded_s = -self.video.stream.cctx.reorder_depth * frame_s if due_s is None else due_s
            else:
                decoded_s = stamp * self.tick_s + offset_s
                if is_broadcast and due_s is not None and decoded_s < due_s - 0.5:  # recordings joined end to end
                    offset_s, decoded_s = offset_s + due_s - decoded_s, due_s
            due_s = decoded_s + (packet.duration * self.tick_s if packet.duration else frame_s)
            position = position if packet.pos is None else packet.pos
            if packet.pts is None:
                yield Coded(packet, position, None, decoded_s, stamp or 0, follows_a_hole)
            else:
                yield Coded(
                    packet, position, packet.pts * self.tick_s + offset_s, decoded_s, packet.pts, follows_a_hole
                )

    def _ticks_behind(self, packet: av.Packet) -> int:
        """An AVI's frames are timed by counting them, so past a hole only its index has their times."""
        if self._avi_index is None or packet.pos is None or packet.dts is None:
            return 0
        positions, stamps = self._avi_index
        place = positions.searchsorted(start := packet.pos - _CHUNK_HEAD_BYTES)
        return int(stamps[place]) - packet.dts if place < len(positions) and positions[place] == start else 0

    def anchor(self, key: Coded, seek_to: int | None = None) -> Anchor:
        # An MP4's edit list can show the same packet twice, at different times.
        checksum = zlib.crc32(memoryview(key.packet), key.stamp % 2**32 if self.video.is_mp4 else 0)
        return Anchor(key.stamp if seek_to is None else seek_to, key.position, checksum)

    def find(self, seek_to: int, position: int, checksum: int | None = None) -> Iterator[Coded]:
        """The packets from an anchor onwards. Their times are not to be trusted in a broadcast stream."""
        for from_start in self._approach(seek_to, position):
            packets = self._read()
            for coded in packets:
                if coded.position == position and checksum in (None, self.anchor(coded).checksum):
                    return chain([coded], packets)
                if coded.position > position and not from_start:
                    break
        raise BadVideo(f"its packet at byte {position} cannot be read")

    def _approach(self, seek_to: int, position: int) -> Iterator[bool]:
        """Seek to a place, then ever further before it, and last to the start: a seek can land past its target."""
        container = self.video.container
        if self.video.seeks_by_byte:
            seeks = [partial(container.seek, max(0, position - _BACK_OFF_BYTES), unsupported_byte_offset=True)]
        else:
            seek = partial(container.seek, stream=self.video.stream)
            seeks = [partial(seek, seek_to - round(seconds / self.tick_s)) for seconds in _BACK_OFFS_S]
        for attempt in seeks:
            try:
                attempt()
            except av.FFmpegError:
                continue
            yield False
        self.video.rewind()
        yield True

    def _demux(self) -> Iterator[av.Packet]:
        """A demuxer can find its footing again past damage, so it is asked for as long as it gets further."""
        file, stuck = self.video.file, 0
        while stuck < _MOST_FAULTS_IN_PLACE and not file.fault:
            before = file.tell()
            try:
                for packet in self.video.container.demux(self.video.stream):
                    file.raise_fault()
                    if packet.size:
                        self._carry_side_data(packet)
                        yield packet
                return
            except av.FFmpegError:
                check_memory(0)
                self.damage.add(UNREADABLE_PART)
                stuck = 0 if file.tell() > before else stuck + 1

    def _carry_side_data(self, packet: av.Packet) -> None:
        """A new palette or codec set-up is sent once, but each keyframe may go to another decoder."""
        for kind in _STICKY:
            if packet.has_sidedata(kind):
                self._sticky[kind] = packet.get_sidedata(kind)
            elif kind in self._sticky and packet.is_keyframe:
                packet.set_sidedata(self._sticky[kind])
