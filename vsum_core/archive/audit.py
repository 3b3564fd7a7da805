"""Noticing, from a listing, summaries that have lost a file or its content."""

import os
import random
from collections.abc import Iterator
from itertools import islice, takewhile

from vsum_core.archive.records import Record
from vsum_core.archive.state import State
from vsum_core.storage import layout
from vsum_core.storage.store import Entry, Store


def damaged_summaries(store: Store, state: State, published: list[Record]) -> set[str]:
    """The videos whose folders lack a file, or have an empty one. In a large bucket, each run checks another part."""
    if not published:
        return set()
    published, limit = sorted(published, key=_prefix), store.listing_limit
    folder = os.path.commonpath([_prefix(published[0]), _prefix(published[-1])])
    is_large = limit and sum(len(files) for _, files in state.values(published, "files")) > limit
    start = _prefix(random.choice(published)) if is_large else ""
    listed = list(islice(_round_from(store, folder, start), limit if is_large else None))
    if is_large and len(listed) == limit:
        last = listed[-1].name
        reached = (each for each in published if (_prefix(each) < start, _prefix(each)) < (last < start, last))
        published = [each for each in reached if not last.startswith(_prefix(each))]
    present = {entry.name for entry in listed if entry.size}
    listed_by_each = state.values(published, "files")
    return {
        each.video for each, files in listed_by_each if not present.issuperset(_prefix(each) + name for name in files)
    }


def _round_from(store: Store, folder: str, start: str) -> Iterator[Entry]:
    yield from store.list(folder, after=start)
    if start:
        yield from takewhile(lambda entry: entry.name < start, store.list(folder))


def _prefix(record: Record) -> str:
    return layout.video_file(record.video, "")
