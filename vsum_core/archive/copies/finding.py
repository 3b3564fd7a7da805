"""Finding copies: hashes say which videos may be the same, and each such pair is then aligned in time."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import combinations

import numpy as np

from vsum_core.algorithms.alignment import Clip, place
from vsum_core.algorithms.hashing import near_pairs
from vsum_core.archive.copies.prints import Print, clip_of, prints_of
from vsum_core.archive.copies.result import Copies, Pair, Saved, as_groups
from vsum_core.archive.features import FeatureExport
from vsum_core.archive.plan import saved_config
from vsum_core.archive.wide import run_archive_steps
from vsum_core.concurrency import single_threaded
from vsum_core.errors import printable
from vsum_core.features.grey import grey
from vsum_core.storage import layout
from vsum_core.storage.locations import real
from vsum_core.storage.options import NO_OPTIONS, StorageOptions

_STRONG = 0.1  # of a video's hashes; a pair that shares fewer is a long shot
_MOST_LONG_SHOTS = 3000  # in all, the best first
_MOST_MISSES = 16  # for one video, before the rest of its candidates are given up
_WHOLE_S, _WHOLE_SHARE = 2.0, 0.02  # a copy that lacks no more than either is no excerpt
_SHORTEST_EXCERPT_S = 15
_MORE_PIXELS = 1.3  # times as many make a better copy; within that, the bytes decide

_Match = tuple[int, int, float]  # the shorter video, the longer, and where the one starts in the other


def find_copies(
    dest: str, source_options: StorageOptions = NO_OPTIONS, dest_options: StorageOptions = NO_OPTIONS
) -> Copies:
    """It saves the pairs, and brings the pages up to date."""
    export = FeatureExport(dest, grey.name, source_options=source_options, dest_options=dest_options)
    found = prints_of(export)
    records, prints = list(found), list(found.values())

    @lru_cache(64)
    def clip(number: int) -> Clip | None:
        return next((own for _, own in export.each(clip_of, [records[number]])), None)

    with single_threaded():
        matches = list(match(prints, clip))
    names = [printable(record.video) for record in records]
    # A link to another file takes no room of its own.
    involved = sorted({number for each in matches for number in each[:2]})
    links = {number for number in involved if real(records[number].source) != records[number].source}
    files = {real(records[number].source) for number in involved if number not in links}
    sizes = [own.size * (n not in links or real(records[n].source) not in files) for n, own in enumerate(prints)]
    pairs = sorted(_pairs(matches, prints, names, sizes), key=lambda pair: (pair.video, pair.other))
    groups = as_groups(pairs)
    fingerprints = {names[number]: records[number].fingerprint for number in involved}
    export.store.write(layout.COPIES, Saved(pairs=pairs, fingerprints=fingerprints).model_dump_json().encode())
    for failure in run_archive_steps(
        export.store, export.state, saved_config(export.store).choices, only=["page"], is_forced=True
    ):
        raise failure
    return Copies(
        pairs=pairs, groups=groups, spare_bytes=sum(each.spare_bytes for each in groups), failures=export.failures
    )


def match(prints: list[Print], clip: Callable[[int], Clip | None]) -> Iterator[_Match]:
    """Of identical files, only the first is held against other videos, and what it matches they all do."""
    twins = defaultdict(list)
    for number, own in enumerate(prints):
        twins[own.content_key, hash(own.hashes.tobytes())].append(number)
    kinds, misses = list(twins.values()), Counter[int]()
    yield from ((second, first, 0.0) for same in kinds for first, second in combinations(same, 2))
    for shorter, longer in candidates([prints[same[0]] for same in kinds]):
        if misses[shorter] < _MOST_MISSES and (one := clip(kinds[shorter][0])) and (other := clip(kinds[longer][0])):
            if (found := place(one, other)) and found.holds:
                yield from ((first, second, found.offset_s) for first in kinds[shorter] for second in kinds[longer])
            else:
                misses[shorter] += 1


def candidates(prints: list[Print]) -> list[tuple[int, int]]:
    """The shorter and the longer of each pair that is worth a look: video by video, and the likeliest first."""
    counts, durations_s = (
        np.array([len(each.hashes) for each in prints]),
        np.array([each.duration_s for each in prints]),
    )
    if not counts.any():
        return []
    owners = np.repeat(np.arange(len(prints), dtype=np.int32), counts)
    pairs, votes = near_pairs(np.concatenate([each.hashes for each in prints]), owners)
    pairs = np.take_along_axis(pairs, np.argsort(durations_s[pairs], axis=1, kind="stable"), axis=1)
    (shorter_s, longer_s), shares = durations_s[pairs.T], votes / counts[pairs[:, 0]]
    order = np.argsort(-shares, kind="stable")
    order = order[((shorter_s >= _SHORTEST_EXCERPT_S) | (shorter_s >= longer_s - _WHOLE_S))[order]]
    order = order[: (shares[order] >= _STRONG).sum() + _MOST_LONG_SHOTS]
    return list(map(tuple, pairs[order[np.argsort(pairs[order, 0], kind="stable")]].tolist()))


def _pairs(matches: list[_Match], prints: list[Print], names: list[str], sizes: list[int]) -> Iterator[Pair]:
    for other, video, start_s in matches:
        own, theirs = prints[other], prints[video]
        is_excerpt = theirs.duration_s - own.duration_s > max(_WHOLE_S, _WHOLE_SHARE * theirs.duration_s)
        merit = theirs.is_whole - own.is_whole, round(math.log(theirs.pixels / own.pixels, _MORE_PIXELS**2))
        if not is_excerpt and (*merit, sizes[video] - sizes[other], other - video) < (0, 0, 0, 0):
            other, video, start_s = video, other, 0 - start_s
        yield Pair(
            video=names[video],
            other=names[other],
            kind="excerpt" if is_excerpt else "identical" if own.content_key == theirs.content_key else "copy",
            start_s=round(start_s, 2),
            end_s=round(start_s + prints[other].duration_s, 2),
            other_bytes=sizes[other],
        )
