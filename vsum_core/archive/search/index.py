"""The index under search/: shards that are never changed, each with the views of some videos as a FAISS index.

It only points to videos, whose own views.parquet has the last word. So a shard that is out of date, or that two runs
both made, does no harm, and nothing needs a lock.
"""

import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, NamedTuple, cast

import numpy as np
import pyarrow as pa

from vsum_core.archive.records import Record
from vsum_core.archive.wide import Archive
from vsum_core.features.embedding import check_libraries
from vsum_core.stages.views import VIEWS
from vsum_core.steps.keys import digest
from vsum_core.steps.step import output
from vsum_core.storage import layout
from vsum_core.storage.artifact import Artifact, Unreadable, as_parquet
from vsum_core.storage.store import Entry, Store

# A row for each video, in the order of its views in the index, which the first row holds.
SHARD = pa.schema(
    {
        "video": pa.binary(),
        "summarized_at": pa.float64(),
        "shot_at_s": pa.float64(),
        "views": pa.int32(),
        "model": pa.string(),
        "index": pa.binary(),
    }
)
_FULL = 32_000  # views
_MOST_PARTLY_FULL = 12  # shards; past that, they are made into full ones


class Indexed(NamedTuple):
    video: bytes
    summarized_at: float
    shot_at_s: float | None
    model: str
    vectors: np.ndarray


def list_shards(store: Store) -> list[Entry]:
    return [entry for entry in store.list(layout.SEARCH) if layout.SHARD.fullmatch(entry.name)]


def open_shard(store: Store, entry: Entry) -> Artifact:
    return Artifact(entry.name, SHARD, cast(IO[bytes], io.BufferedReader(store.open(entry.name, entry.size))))


def read_views(store: Store, videos: list[str]) -> Iterator[Artifact | None]:
    """None for a video that has none, or has none any more."""
    for content in store.read_all(layout.video_file(video, layout.VIEW_TABLE) for video in videos):
        views = None
        with suppress(Unreadable):
            views = Artifact(layout.VIEW_TABLE, VIEWS, io.BytesIO(content or b""))
            views["vector"]
        yield views or None


@output("search.index", version=1)
def update(archive: Archive) -> dict[str, None]:
    """A shard stays while all its videos are as they were. The rest of the videos go into new shards."""
    store, state = archive.store, archive.state
    wanted = {
        (os.fsencode(record.video), record.at): record
        for record, files in state.values(state.published, "files")
        if layout.VIEW_TABLE in files
    }
    entries, kept, partly_full = list_shards(store), dict[str, dict](), []
    for entry in entries:
        with suppress(Unreadable, FileNotFoundError):
            shard = open_shard(store, entry)
            if (held := set(zip(shard["video"], shard["summarized_at"], strict=True))) <= wanted.keys():
                kept[entry.name] = {each: wanted.pop(each) for each in held}
                partly_full += [entry.name] if shard["views"].sum() < _FULL else []
    for name in partly_full if len(partly_full) > _MOST_PARTLY_FULL else ():
        wanted |= kept.pop(name)
    names = [*kept, *write_shards(store, _indexed(archive, sorted(wanted.values())))]
    store.delete(entry.name for entry in entries if entry.name not in names)
    return dict.fromkeys(names)


def _indexed(archive: Archive, records: list[Record]) -> Iterator[Indexed]:
    views = read_views(archive.store, [record.video for record in records])
    for (record, shot_at), own in zip(archive.state.values(records, "shot_at"), views, strict=True):
        if own:
            video = os.fsencode(record.video)
            yield Indexed(video, record.at, shot_at and shot_at.timestamp(), own["model"][0], own["vector"])


def write_shards(store: Store, videos: Iterable[Indexed]) -> Iterator[str]:
    """Yields their names."""
    waiting: dict[str, list[Indexed]] = {}  # by model
    counts: Counter[str] = Counter()
    for video in videos:
        waiting.setdefault(video.model, []).append(video)
        counts[video.model] += len(video.vectors)
        if counts[video.model] >= _FULL:
            del counts[video.model]
            yield _write_shard(store, waiting.pop(video.model))
    yield from (_write_shard(store, rest) for rest in waiting.values())


def _write_shard(store: Store, videos: list[Indexed]) -> str:
    """Four bits a number are enough to find the videos worth a closer look."""
    check_libraries()
    import faiss

    vectors = np.concatenate([each.vectors for each in videos], dtype=np.float32)
    index = faiss.IndexScalarQuantizer(vectors.shape[1], faiss.ScalarQuantizer.QT_4bit, faiss.METRIC_INNER_PRODUCT)
    index.train(vectors)
    index.add(vectors)
    columns = dict(zip(Indexed._fields, zip(*videos, strict=True), strict=True))
    columns["views"] = tuple(map(len, columns["vectors"]))
    columns["index"] = faiss.serialize_index(index).tobytes(), *[None] * (len(videos) - 1)
    name = layout.shard(digest([(each.video.hex(), each.summarized_at) for each in videos]))
    store.write(name, as_parquet(SHARD, [columns]), durable=True)
    return name
