"""Telling vsum's files in a DEST from the user's."""

import io
import os

import pyarrow as pa
import pyarrow.parquet as pq

from vsum_core.archive.sources import Findings
from vsum_core.errors import NotOurs, UsageError
from vsum_core.steps.keys import digest
from vsum_core.storage import layout
from vsum_core.storage.locations import inside, real
from vsum_core.storage.store import Entry, Store

_HEAD_BYTES = 512
GENERATOR = b'<meta name="generator" content="vsum">'  # in every page, since 0.1.0


def check_apart(dest: Store, findings: Findings) -> None:
    """A DEST inside a SOURCE is passed over, so a video can lie in one only under a root that is in it, or is it."""
    if (top := real(dest.url)) in map(real, findings.folders):
        raise UsageError(f"{dest.url} is a SOURCE, and vsum never writes among the videos; choose another --out")
    roots = {root: real(root) for root in {each.root for each in findings.videos}}
    folders = {
        *roots.values(),
        *(real(each.url.rpartition("/")[0]) for each in findings.videos if roots[each.root] == top),
    }
    for own in map(dest.locate, layout.OWN_FOLDERS):
        start = inside(real(own))
        if folder := next((each for each in folders if inside(each).startswith(start)), None):
            raise UsageError(f"vsum would write to {own}, among the videos in {folder}; choose another --out")


def check_replaceable(dest: Store, name: str) -> None:
    """Pages and the catalog tell who wrote them. For any other file, there is the claim that was made for it."""
    if (entry := dest.stat(name)) is None or not (head := dest.read_part(entry, 0, _HEAD_BYTES)).strip(b"\0"):
        return
    if name == layout.CATALOG:
        is_ours = head.startswith(b"PAR1") and not _is_other_table(dest, entry)
    else:
        is_ours = GENERATOR in head if _is_page(name) else dest.stat(layout.claim(digest(name))) is not None
    if not is_ours:
        raise NotOurs(dest.locate(name))


def write_own(dest: Store, files: dict[str, bytes]) -> None:
    """Write files that belong to no one video, unless one of them would replace the user's."""
    for name in files:
        check_replaceable(dest, name)
        if name != layout.CATALOG and not _is_page(name) and not dest.stat(claim := layout.claim(digest(name))):
            dest.write(claim, os.fsencode(name), durable=True)
    dest.write_all(files)


def _is_page(name: str) -> bool:
    return name in (layout.INDEX, layout.REMARKS) or name.startswith(f"{layout.COMPARE}/")


def _is_other_table(dest: Store, entry: Entry) -> bool:
    try:
        with dest.open(entry.name, entry.size) as file:
            schema = pq.read_schema(io.BufferedReader(file))
    except pa.ArrowException, OSError:
        return False
    return b"format_version" not in (schema.metadata or {}) or not {"video", "keyframe"} <= set(schema.names)
