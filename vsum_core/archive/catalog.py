"""catalog.parquet and index.html, which are made from the records alone."""

import os
from collections.abc import Iterator, Sequence
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vsum_core.archive.records import KEYFRAME, Record, as_bytes
from vsum_core.archive.state import State
from vsum_core.archive.wide import Archive
from vsum_core.errors import printable
from vsum_core.render.page import STRIP
from vsum_core.render.templates import fill
from vsum_core.steps.step import Files, output
from vsum_core.storage import layout

_OF_VIDEO = {
    "video": pa.string(),
    "source": pa.string(),
    "duration_s": pa.float64(),
    "complete": pa.bool_(),
    "method": pa.string(),
}
_SCHEMA = pa.schema(
    [*_OF_VIDEO.items(), ("keyframe", pa.int32()), *KEYFRAME, ("poster", pa.bool_())], metadata={"format_version": "1"}
)


@output("catalog.table", version=2)
def table(archive: Archive) -> Files:
    details = archive.state.details(archive.state.published, "method", "keyframes", "poster_s")
    return {layout.CATALOG: as_bytes(_SCHEMA, (_catalog_rows(*part) for part in details))}


def _catalog_rows(records: Sequence[Record], details: pa.Table) -> pa.Table:
    lists = details["keyframes"].chunk(0)
    owner, keyframes = pc.list_parent_indices(lists), lists.flatten()
    facts = [(printable(each.video), printable(each.source), each.duration_s, each.reason is None) for each in records]
    videos = pa.table([*map(list, zip(*facts, strict=True)), details["method"]], list(_OF_VIDEO)).take(owner)
    columns = dict(zip(_OF_VIDEO, videos.columns, strict=True))
    columns["keyframe"] = np.arange(len(keyframes)) - lists.offsets.to_numpy()[owner.to_numpy()] + 1
    columns |= {field.name: keyframes.field(field.name) for field in KEYFRAME}
    columns["image"] = pc.binary_join_element_wise(layout.VIDEOS, columns["video"], columns["image"], "/")
    columns["poster"] = pc.equal(columns["time_s"], details["poster_s"].take(owner)).fill_null(False)
    return pa.table(columns, _SCHEMA)


@output("catalog.page", version=1)
def page(archive: Archive) -> Files:
    state = archive.state
    problems = [(printable(name), p.outcome, p.reason) for name, each in state.videos.items() if (p := each.problem)]
    videos = list(_index_rows(state))
    totals = {"total_s": sum(row[4] for row in videos), "keyframes": sum(row[5] for row in videos)}
    return {layout.INDEX: fill("archive.html", videos=videos, problems=problems, folder=layout.VIDEOS, **totals)}


def _index_rows(state: State) -> Iterator[tuple]:
    """What archive.js unpacks. A video without a page of its own shows, and leads to, its first still."""
    for record, files in state.values(state.published, "files"):
        name, url = printable(record.video), quote(os.fsencode(record.video))
        stills = [file for file in files if layout.STILL.fullmatch(file)]
        link, picture = (layout.INDEX, STRIP) if STRIP in files else (stills[0], stills[0])
        facts = round(record.duration_s, 1), len(stills), int(record.reason is None), round(record.at)
        yield name, None if url == name else url, link, picture, *facts
