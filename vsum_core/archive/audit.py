"""Noticing, from a listing, summaries that have lost a file."""

import os
import random
from itertools import islice

from vsum_core.archive.records import Record
from vsum_core.archive.state import State
from vsum_core.storage import layout
from vsum_core.storage.store import Store

_FILES_A_VIDEO = 20
_LEAD_IN = 2000  # videos; a start this far before the first gives the first ones their turn as often


def damaged_summaries(store: Store, state: State, published: list[Record]) -> set[str]:
    """The videos whose folders lack a file. In a large bucket, each run checks a different part."""
    if not published:
        return set()
    published = sorted(published, key=_prefix)
    folder = os.path.commonpath([_prefix(published[0]), _prefix(published[-1])])
    if (limit := store.listing_limit) and len(published) > limit / _FILES_A_VIDEO:
        published = published[max(0, random.randrange(-_LEAD_IN, len(published))) :]
        listed = [entry.name for entry in islice(store.list(folder, after=_prefix(published[0])), limit)]
        if len(listed) == limit:
            published = [
                each for each in published if _prefix(each) < listed[-1] and not listed[-1].startswith(_prefix(each))
            ]
        present = set(listed)
    else:
        present = {entry.name for entry in store.list(folder)}
    listed_by_each = state.values(published, "files")
    return {
        each.video for each, files in listed_by_each if not present.issuperset(_prefix(each) + name for name in files)
    }


def _prefix(record: Record) -> str:
    return layout.video_file(record.video, "")
