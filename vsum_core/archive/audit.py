"""Noticing, from a listing, summaries that have lost a file."""

import os
import random
from itertools import islice

from vsum_core.archive.records import Record
from vsum_core.archive.state import State
from vsum_core.storage import is_s3
from vsum_core.storage.store import Store

_MOST_LISTED_ON_S3 = 50_000
_LEAD_IN = 2000  # videos; a start this far before the first gives the first ones their turn as often


def damaged_summaries(store: Store, state: State, published: list[Record]) -> set[str]:
    """The videos whose folders lack a file. In a large bucket, each run checks a different part."""
    if not published:
        return set()
    published = sorted(published, key=_prefix)
    folder = os.path.commonpath([_prefix(published[0]), _prefix(published[-1])])
    if is_s3(store.url) and len(published) > _MOST_LISTED_ON_S3 / 20:
        published = published[max(0, random.randrange(-_LEAD_IN, len(published))) :]
        listed = [entry.name for entry in islice(store.list(folder, after=_prefix(published[0])), _MOST_LISTED_ON_S3)]
        if len(listed) == _MOST_LISTED_ON_S3:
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
    return f"videos/{record.video}/"
