"""Recognising a video that was renamed or moved."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from vsum_core.archive.records import Record
from vsum_core.archive.state import State
from vsum_core.concurrency import thread_map
from vsum_core.errors import StorageError, Unavailable, UsageError
from vsum_core.steps.source import Former, Source, content_key_of, fingerprint_of
from vsum_core.storage import open_store
from vsum_core.storage.locations import is_same_file, reads_at_once
from vsum_core.storage.meter import Meter

_MOST_PAIRS = 200_000  # of arrivals and records with no size; past it, only those of one file name are compared


def find_moves(
    arrivals: list[Source], found: dict[str, Source], gone: list[Record], state: State, meter: Meter
) -> dict[str, Former]:
    """For those of the new or changed files that the archive knew elsewhere, what they were. Each is taken once."""
    if not arrivals:
        return {}
    elsewhere = [each for each in state.published if each.video not in found or each.source != found[each.video].url]
    by_size: dict[int, list[tuple[Record, str]]] = defaultdict(list)
    sizeless, gone_names = [], {each.video for each in gone}
    for record, key in state.values(elsewhere, "content_key"):
        if key:
            by_size[int(key.partition("-")[0])].append((record, key))
        elif record.video in gone_names:
            sizeless.append(record)
    by_file_name = defaultdict(list)
    for record in sizeless:
        by_file_name[record.source.rpartition("/")[2]].append(record)

    def matches(source: Source) -> Iterator[Record]:
        """Records from 0.1.0 have no content key, but a move keeps the size and the date that they do have."""
        if (alike := by_size.get(source.size or 0)) and (
            alike := [each for each in alike if has_left(each[0], source)]
        ):
            with source.open(meter) as file:
                own = content_key_of(file)
            alike.sort(key=lambda each: each[0].video != source.name)
            yield from (record for record, key in alike if key == own)
        few = len(arrivals) * len(sizeless) <= _MOST_PAIRS
        if records := sizeless if few else by_file_name.get(source.url.rpartition("/")[2]):
            entry = open_store(source.root + source.query, source.options, meter).stat(source.path)
            yield from (each for each in records if entry and fingerprint_of(each.video, entry) == each.fingerprint)

    def has_left(record: Record, source: Source) -> bool:
        if record.video in found:  # as with --moved
            return record.video == source.name and not is_same_file(record.source, source.url)
        return record.video in gone_names or not open_store(record.root, source.options, meter).stat(record.path)

    def all_matches(source: Source) -> list[Record]:
        with suppress(StorageError, Unavailable, UsageError):  # it is then taken for new
            return list(matches(source))
        return []

    moved: dict[str, tuple[str, Record]] = {}
    threads = reads_at_once(arrivals[0].root)
    for source, records in zip(arrivals, thread_map(all_matches, arrivals, threads), strict=True):
        if match := next((each for each in records if each.video not in moved), None):
            moved[match.video] = source.name, match
    return {
        moved[record.video][0]: Former(record.video, record.fingerprint, tuple(files))
        for record, files in state.values([record for _, record in moved.values()], "files")
    }
