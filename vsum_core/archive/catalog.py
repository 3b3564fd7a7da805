"""catalog.parquet and index.html, which are made from the records alone."""

import os
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vsum_core.archive.records import KEYFRAME, Record, State, as_bytes
from vsum_core.errors import printable
from vsum_core.render.page import STRIP
from vsum_core.render.templates import fill
from vsum_core.storage.store import Store

CATALOG, INDEX = "catalog.parquet", "index.html"


def update(store: Store, state: State) -> None:
    """Write both, and again while other runs add records, so that whichever run ends last leaves them whole."""
    state.refresh()
    while True:
        published = [record for _, history in sorted(state.videos.items()) if (record := history.published)]
        keyframes = state.column("keyframes", published).combine_chunks()
        counts = np.diff(keyframes.offsets.to_numpy())
        store.write(CATALOG, as_bytes(_catalog(state, published, keyframes.flatten(), counts)))
        store.write(INDEX, _index(state, published, keyframes.flatten(), counts))
        if not state.refresh():
            return


def _catalog(state: State, published: list[Record], keyframes: pa.StructArray, counts: np.ndarray) -> pa.Table:
    owner = pa.array(np.repeat(np.arange(len(published)), counts))
    per_video = {
        "video": pa.array([printable(record.video) for record in published], pa.string()),
        "source": pa.array([printable(record.source) for record in published], pa.string()),
        "duration_s": state.column("duration_s", published),
        "complete": pa.array([record.reason is None for record in published], pa.bool_()),
        "method": state.column("method", published),
    }
    columns = {name: values.take(owner) for name, values in per_video.items()}
    columns["keyframe"] = pa.array(
        np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts) + 1, pa.int32()
    )
    columns |= {field.name: keyframes.field(field.name) for field in KEYFRAME}
    columns["image"] = pc.binary_join_element_wise("videos", columns["video"], columns["image"], "/")
    return pa.table(columns)


def _index(state: State, published: list[Record], keyframes: pa.StructArray, counts: np.ndarray) -> bytes:
    durations_s = state.column("duration_s", published).to_pylist()
    files = state.column("files", published).combine_chunks()
    with_page = set(pc.list_parent_indices(files).filter(pc.equal(files.flatten(), STRIP)).to_pylist())
    first_stills = keyframes.field("image").take(pa.array(np.cumsum(counts) - counts)).to_pylist()
    videos = []
    for place, (record, still) in enumerate(zip(published, first_stills, strict=True)):
        name, url = printable(record.video), quote(os.fsencode(record.video))
        page, picture = ("index.html", STRIP) if place in with_page else (still, still)
        facts = round(durations_s[place], 1), int(counts[place]), int(record.reason is None), round(record.at)
        videos.append([name, None if url == name else url, page, picture, *facts])
    problems = [
        (printable(name), p.outcome, p.reason) for name, each in sorted(state.videos.items()) if (p := each.problem)
    ]
    return fill("archive.html", videos=videos, problems=problems, total_s=sum(durations_s), keyframes=int(counts.sum()))
