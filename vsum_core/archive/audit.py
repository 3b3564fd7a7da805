"""Noticing, from a listing, summaries that have lost a file."""

import os
import random
from itertools import islice

from vsum_core.archive.records import Record, State
from vsum_core.storage import is_s3
from vsum_core.storage.store import Store

_MOST_LISTED_ON_S3 = 50_000
_AT_ONCE = 2000


def damaged_summaries(store: Store, state: State, published: list[Record]) -> set[str]:
    """The videos whose folders lack a file. In a large bucket, each run checks a different part."""
    if not published:
        return set()
    published = sorted(published, key=_prefix)
    folder = os.path.commonprefix([_prefix(published[0]), _prefix(published[-1])]).rpartition("/")[0]
    if is_s3(store.url) and len(published) > _MOST_LISTED_ON_S3 / 20:
        published = published[max(0, random.randrange(-_AT_ONCE, len(published))) :]
        listed = [entry.name for entry in islice(store.list(folder, after=_prefix(published[0])), _MOST_LISTED_ON_S3)]
        if len(listed) == _MOST_LISTED_ON_S3:
            published = [
                each for each in published if _prefix(each) < listed[-1] and not listed[-1].startswith(_prefix(each))
            ]
        present = set(listed)
    else:
        present = {entry.name for entry in store.list(folder)}
    damaged = set()
    for part in (published[start : start + _AT_ONCE] for start in range(0, len(published), _AT_ONCE)):
        for record, files in zip(part, state.column("files", part).to_pylist(), strict=True):
            if not present.issuperset(_prefix(record) + name for name in files):
                damaged.add(record.video)
    return damaged


def _prefix(record: Record) -> str:
    return f"videos/{record.video}/"
