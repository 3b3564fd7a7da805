"""catalog.parquet, which is made from the records alone."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vsum_core.archive.records import KEYFRAME, SHOOTING, Record, as_bytes
from vsum_core.archive.wide import Archive
from vsum_core.errors import printable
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
    [*_OF_VIDEO.items(), ("keyframe", pa.int32()), *KEYFRAME, ("poster", pa.bool_()), *SHOOTING.items()],
    metadata={"format_version": "1"},
)


@output("catalog.table", version=3)
def table(archive: Archive) -> Files:
    details = archive.state.details(archive.state.published, "method", "keyframes", "poster_s", *SHOOTING)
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
    columns |= {name: details[name].take(owner) for name in SHOOTING}
    return pa.table(columns, _SCHEMA)
