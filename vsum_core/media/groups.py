"""A stream as groups of pictures: from an MP4's index, which costs no reading, or else in one pass over the file."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile

import numpy as np

from vsum_core.media.container import Video
from vsum_core.media.packets import UNREADABLE_PART, Coded, PacketReader

CUT_SHORT = "the file is cut short"
ZEROS = "the rest of the file is zeros, as when a download stalls"

_FEWEST_ZEROS = 512
_ROUGHLY_S = 0.5  # a declared duration may include the sound's tail, or a late start
_PLACEHOLDER_BYTES = 19  # DivX and Xvid follow a keyframe with an empty frame that is flagged as one too
_HOLE_BYTES, _SOUND_BYTES_PER_S = 32 << 10, 200_000
_MOST_LEADING = 64
_ENTRY = np.dtype([("position", "i8"), ("size", "i8"), ("stamp", "i8"), ("is_key", "?"), ("is_hidden", "?")])


@dataclass
class Group:
    """A keyframe and the packets that depend on it."""

    times_s: np.ndarray  # of each packet, in decoding order; an index gives them only roughly
    sizes: np.ndarray
    end_s: float
    load: Callable[[int], list[Coded]]  # at least the first so many packets
    expect: Callable[[int], None] = lambda count: None  # a hint that they will be loaded soon
    seek_to: int | None = None
    continues: bool = False  # this piece goes on where the last one ended
    is_continued: bool = False
    is_suspect: bool = False  # the demuxer saw a fault in it

    @property
    def start_s(self) -> float:
        return float(self.times_s[0])

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


def fills_a_piece(packets: int, size: int) -> bool:
    """A longer group comes in pieces, so that memory does not grow with it."""
    return packets >= 3000 or (packets >= 128 and size > 24 << 20)


def keyframes_stand_alone(reader: PacketReader) -> bool:
    """Before build 151, x264 wrote 4:4:4 wrongly. A decoder makes up for it only if it has met the first packet."""
    codec = reader.video.stream.cctx
    if codec.name != "h264" or "4:4:4" not in (codec.profile or ""):
        return True
    build = re.search(rb"x264 - core (\d+)", b"".join(bytes(coded.packet) for coded in reader.peek(1)))
    return build is None or int(build[1]) >= 151


def read_groups(reader: PacketReader, *, trust_keyframes: bool) -> Iterator[Group]:
    """Without trust in the keyframe flags, the whole stream is one group."""
    video = reader.video
    if video.is_cut_short:
        reader.damage.add(CUT_SHORT)
    if video.is_mp4:
        entries = ((e.pos, e.size, e.timestamp, e.is_keyframe, e.is_discard) for e in video.stream.index_entries)
        index = np.fromiter(entries, _ENTRY)
        is_present = index["position"] + index["size"] <= video.file.size
        if not is_present.all():
            reader.damage.add(CUT_SHORT)
        elif _ends_in_a_broken_fragment(reader, index):
            reader.damage.add(UNREADABLE_PART)
        if trust_keyframes and _is_usable(reader, index):
            return _look_up(reader, index[: np.append(is_present, False).argmin()])
    return _scan(reader, trust_keyframes)


def _lacks_fragments(reader: PacketReader, index: np.ndarray) -> bool:
    """An MP4 with a table of its fragments lists each one's packets only once it gets there."""
    return not len(index) or ((reader.video.stream.duration or 0) - np.ptp(index["stamp"])) * reader.tick_s > 1


def _ends_in_a_broken_fragment(reader: PacketReader, index: np.ndarray) -> bool:
    video = reader.video
    if video.stream.frames or _lacks_fragments(reader, index):
        return False
    tracks = [stream.index_entries for stream in video.container.streams if len(stream.index_entries)]
    return (
        video.file.size - max(track[-1].pos + track[-1].size for track in tracks) > _HOLE_BYTES + video.file.size // 20
    )


def _is_hole(video: Video, before: Coded, after: Coded) -> bool:
    """Whether the demuxer silently passed over damage: time jumps, and so do more bytes than sound could fill."""
    seconds = after.decoded_s - before.decoded_s
    if after.follows_a_hole:
        return True
    if seconds < 1 or video.is_broadcast or video.is_mp4:
        return False
    sound_bytes = _SOUND_BYTES_PER_S * (seconds + 1) * (len(video.container.streams) - 1)
    return after.position - before.position - before.packet.size > _HOLE_BYTES + before.packet.size // 10 + sound_bytes


def _ends_early(reader: PacketReader, last: Coded, end_s: float) -> str | None:
    """Why a stream that ended without any error is not whole, if it is not."""
    video, rest = reader.video, last.position + last.packet.size
    if video.container.format.name == "avi" and 0 < video.declared_size <= video.file.size and not reader.has_avi_index:
        # Its header was finished, unlike that of one which was written to a pipe, so the count of frames is true.
        return UNREADABLE_PART if (video.stream.frames - 1) * reader.tick_s > end_s + 1 else None
    declared_s = (video.container.duration or 0) / 1e6
    if video.file.size - rest < 2 * _FEWEST_ZEROS or 0 < declared_s < end_s + video.frame_s + _ROUGHLY_S:
        return None
    length = min((video.file.size - rest) // 2, 2 * _HOLE_BYTES)
    return None if any(video.file.read_at((rest + video.file.size - length) // 2, length)) else ZEROS


def _is_usable(reader: PacketReader, index: np.ndarray) -> bool:
    """Whether the index lists the whole stream, once, in groups of a modest size."""
    if not len(index) or not index["is_key"][0] or not index["size"].all():
        return False
    shown = np.flatnonzero(~index["is_hidden"])
    has_cuts = not len(shown) or (np.diff(shown) > 32).any() or (np.diff(index["stamp"]) <= 0).any()
    keys = np.flatnonzero(index["is_key"])
    lengths = np.diff(keys, append=len(index)).tolist(), np.add.reduceat(index["size"], keys).tolist()
    return not (has_cuts or _lacks_fragments(reader, index) or any(map(fills_a_piece, *lengths, strict=True)))


def _look_up(reader: PacketReader, index: np.ndarray) -> Iterator[Group]:
    first = next(reader.peek(1), None)
    if first is None or not len(index):
        return
    # The index holds decoding times. Frames are shown, and sought, a fixed delay later.
    stamps = index["stamp"] + round((first.time_s + reader.start_s) / reader.tick_s) - index["stamp"][0]
    times_s = stamps * reader.tick_s - reader.start_s
    # Where frames that follow the first keyframe are shown before it, the last frame's delay is that much less.
    leading = takewhile(lambda coded: coded.time_s <= first.time_s, reader.peek(_MOST_LEADING))
    lead_s = first.time_s - min(coded.time_s for coded in leading)
    times_s = np.append(times_s, times_s[~index["is_hidden"]].max(initial=0) - lead_s + reader.video.frame_s)
    keys = np.flatnonzero(index["is_key"])

    def load(key: int, seek_to: int, count: int) -> list[Coded]:
        expect(key, count)
        return list(islice(reader.find(seek_to, int(index["position"][key])), count))

    def expect(key: int, count: int) -> None:
        wanted = index[key : key + count]
        reader.video.file.expect(int(wanted["position"][0]), int((wanted["position"] + wanted["size"]).max()))

    for key, end in zip(map(int, keys), [*map(int, keys[1:]), len(index)], strict=True):
        seek_to = int(stamps[(key + end) // 2])  # the middle, which is safe from rounding either way
        end_s = float(min(times_s[end], times_s[-1]))
        loading = partial(load, key, seek_to), partial(expect, key)
        yield Group(times_s[key:end], index["size"][key:end], end_s, *loading, seek_to=seek_to)


def _scan(reader: PacketReader, trust_keyframes: bool) -> Iterator[Group]:
    held: list[Coded] = []
    held_bytes, continues = 0, False
    before: Coded | None = None
    for coded in reader.from_start:
        is_key = trust_keyframes and coded.packet.is_keyframe and coded.packet.size > _PLACEHOLDER_BYTES
        if before and _is_hole(reader.video, before, coded):
            reader.damage.add(UNREADABLE_PART)
            if held and trust_keyframes:  # up to the next keyframe, frames would be changes to a picture that is lost
                yield _hold(held, coded.time_s, continues, is_continued=False)
                held, held_bytes, continues = [], 0, False
        before = coded
        if held and (is_key or fills_a_piece(len(held), held_bytes)):
            yield _hold(held, coded.time_s, continues, is_continued=not is_key)
            held, held_bytes, continues = [], 0, not is_key
        if held or continues or is_key or not trust_keyframes:  # what precedes the first keyframe cannot be shown
            held.append(coded)
            held_bytes += coded.packet.size
    if held:
        if held[-1].packet.is_corrupt and not reader.video.is_broadcast:
            reader.damage.add(CUT_SHORT)
        last = max(held, key=lambda coded: (not coded.packet.is_discard, coded.time_s))
        lasts_s = (last.packet.duration or 0) * reader.tick_s or reader.video.frame_s
        if reason := _ends_early(reader, held[-1], last.time_s + lasts_s):
            reader.damage.add(reason)
        yield _hold(held, last.time_s + lasts_s, continues, is_continued=False)


def _hold(packets: list[Coded], end_s: float, continues: bool, *, is_continued: bool) -> Group:
    return Group(
        times_s=np.array([coded.time_s for coded in packets]),
        sizes=np.array([coded.packet.size for coded in packets]),
        end_s=end_s,
        load=lambda count: packets,
        continues=continues,
        is_continued=is_continued,
        is_suspect=any(coded.packet.is_corrupt for coded in packets),
    )
