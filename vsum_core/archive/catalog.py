"""catalog.parquet and index.html, which are made from the records alone."""

import os
from collections.abc import Iterator, Sequence
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vsum_core.archive.records import KEYFRAME, Record, as_bytes
from vsum_core.archive.state import State
from vsum_core.errors import printable
from vsum_core.render.page import STRIP
from vsum_core.render.templates import fill
from vsum_core.storage.store import Store

CATALOG, INDEX = "catalog.parquet", "index.html"

_OF_VIDEO = {
    "video": pa.string(),
    "source": pa.string(),
    "duration_s": pa.float64(),
    "complete": pa.bool_(),
    "method": pa.string(),
}
_SCHEMA = pa.schema([*_OF_VIDEO.items(), ("keyframe", pa.int32()), *KEYFRAME], metadata={"format_version": "1"})


def update(store: Store, state: State) -> None:
    """Write both, and again while other runs add records, so that whichever run ends last leaves them whole."""
    state.refresh()
    while True:
        parts = (_catalog_rows(*part) for part in state.details(state.published, "method", "keyframes"))
        store.write(CATALOG, as_bytes(_SCHEMA, parts))
        store.write(INDEX, _index(state))
        if not state.refresh():
            return


def _catalog_rows(records: Sequence[Record], details: pa.Table) -> pa.Table:
    lists = details["keyframes"].chunk(0)
    owner, keyframes = pc.list_parent_indices(lists), lists.flatten()
    facts = [(printable(each.video), printable(each.source), each.duration_s, each.reason is None) for each in records]
    videos = pa.table([*map(list, zip(*facts, strict=True)), details["method"]], list(_OF_VIDEO)).take(owner)
    columns = dict(zip(_OF_VIDEO, videos.columns, strict=True))
    columns["keyframe"] = np.arange(len(keyframes)) - lists.offsets.to_numpy()[owner.to_numpy()] + 1
    columns |= {field.name: keyframes.field(field.name) for field in KEYFRAME}
    columns["image"] = pc.binary_join_element_wise("videos", columns["video"], columns["image"], "/")
    return pa.table(columns, _SCHEMA)


def _index(state: State) -> bytes:
    problems = [(printable(name), p.outcome, p.reason) for name, each in state.videos.items() if (p := each.problem)]
    videos = list(_index_rows(state))
    totals = {"total_s": sum(row[4] for row in videos), "keyframes": sum(row[5] for row in videos)}
    return fill("archive.html", videos=videos, problems=problems, **totals)


def _index_rows(state: State) -> Iterator[tuple]:
    """What archive.js unpacks. A video without a page of its own shows, and leads to, its first still."""
    for record, files in state.values(state.published, "files"):
        name, url = printable(record.video), quote(os.fsencode(record.video))
        stills = [file for file in files if file.startswith("keyframes/")]
        page, picture = (INDEX, STRIP) if STRIP in files else (stills[0], stills[0])
        facts = round(record.duration_s, 1), len(stills), int(record.reason is None), round(record.at)
        yield name, None if url == name else url, page, picture, *facts
