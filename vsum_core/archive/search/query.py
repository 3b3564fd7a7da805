"""Searching a DEST's views by a sentence or a picture."""

import io
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps
from pydantic import BaseModel

from vsum_core.archive.search.index import list_shards, open_shard, read_views
from vsum_core.concurrency import thread_map, usable_cores
from vsum_core.errors import PassingStorageError, UsageError, printable
from vsum_core.features.embedding import Model, check_libraries, embedder
from vsum_core.storage import layout, open_dest, read_file
from vsum_core.storage.artifact import Artifact, Unreadable
from vsum_core.storage.options import StorageOptions
from vsum_core.storage.store import Entry

MOST_HITS = 200

_SPARE_VIDEOS = 16  # beyond one a hit, since the index's scores are rough
_CANDIDATES = 50  # views for each video that is wanted, since one video may have many good ones
_SAME_SHOT, _SAME_VIEW = 0.85, 0.93  # how alike two hits in a video may be: within a take, and anywhere
_MOST_A_TAKE = 2


class Hit(BaseModel):
    video: str
    time_s: float
    image: str  # relative to the DEST
    score: float  # the cosine between it and the query


class Scope(NamedTuple):
    folder: str = ""
    since: date | None = None  # the first and the last day on which a video was shot, in UTC
    until: date | None = None

    @classmethod
    def of(cls, folder: str, *days: date | str | None) -> Scope:
        try:
            return cls(
                folder, *(date.fromisoformat(day) if day and isinstance(day, str) else day or None for day in days)
            )
        except ValueError:
            raise UsageError("a day is written as 2024-12-31") from None


class _Shard(NamedTuple):
    videos: np.ndarray
    shot_at_s: np.ndarray
    owners: np.ndarray  # each view's video
    index: Any


class Searcher:
    """It keeps the index in memory, and reads only what has been added to that since the last query."""

    def __init__(
        self, dest: str, options: StorageOptions, model_folder: str | None, tell: Callable[[str], None]
    ) -> None:
        self._store, self._options, self._tell = open_dest(dest, options), options, tell
        self._model_folder = {"search.model_folder": model_folder} if model_folder else {}
        self._models: dict[Entry, tuple[str, int]] = {}  # of each shard, with its number of views
        self._shards: dict[Entry, _Shard] = {}

    def query(self, words: str | None, like: str | None) -> str | bytes:
        """The words, or the content of the picture. That may be named as the hits and the catalog name theirs."""
        if bool(words) == bool(like):
            raise UsageError("give some words to search for, or a picture, but not both")
        if like is None:
            return words or ""
        is_in_dest = like.startswith(f"{layout.VIDEOS}/")
        if not (content := read_file(like, self._options) or (is_in_dest and self._store.read(like))):
            raise UsageError(f"{like} does not exist, or is empty")
        return content

    def search(self, query: str | bytes, limit: int, scope: Scope) -> list[Hit]:
        """By a sentence, or by the content of a picture's file."""
        if not 1 <= limit <= MOST_HITS:
            raise UsageError(f"the limit is from 1 to {MOST_HITS} hits")
        if not query.strip():
            raise UsageError("give some words to search for, or a picture")
        picture = _as_picture(query) if isinstance(query, bytes) else None
        model, entries = self._survey()
        with ThreadPoolExecutor(1) as beside:  # the index is read while the model loads
            reading = beside.submit(self._read, entries)
            loaded, cores = embedder(self._model_here(model), self._tell), usable_cores()
            vector = loaded.sentence(str(query), cores) if picture is None else loaded.pictures([picture], cores)[0]
            reading.result()
        videos = self._likely_videos(vector, limit + _SPARE_VIDEOS, scope)
        hits = [
            hit
            for video, views in zip(videos, read_views(self._store, videos), strict=True)
            if views and views["model"][0] == model
            for hit in _distinct_hits(video, views, vector, limit)
        ]
        return sorted(hits, key=lambda hit: (-hit.score, hit.video))[:limit]

    def _survey(self) -> tuple[str, list[Entry]]:
        """The model that made most of the index, and its shards."""
        known, entries = self._models, list_shards(self._store)
        described = thread_map(lambda each: known.get(each) or self._describe(each), entries, 8)
        self._models = dict(zip(entries, described, strict=True))
        views: Counter[str] = Counter()
        for model, count in self._models.values():
            views[model] += count
        if not views:
            raise UsageError(f"{self._store.url} has no view to search; add --searchable --save to vsum run")
        model = views.most_common(1)[0][0]
        if len(views) > 1:
            self._tell("Note: the videos that were indexed with another model are left out until a run reaches them")
        return model, [entry for entry, (own, _) in self._models.items() if own == model]

    def _describe(self, entry: Entry) -> tuple[str, int]:
        with self._reading(entry):
            shard = open_shard(self._store, entry)
            return shard["model"][0], int(shard["views"].sum())

    def _model_here(self, model: str) -> Model:
        chosen = {Model.dotted(name): value for name, value in json.loads(model).items()}
        return Model.chosen(chosen | self._model_folder)

    def _read(self, entries: list[Entry]) -> None:
        check_libraries()
        import faiss

        def read(entry: Entry) -> _Shard:
            with self._reading(entry):
                shard = open_shard(self._store, entry)
                index = faiss.deserialize_index(np.frombuffer(shard["index"][0], np.uint8))
                owners = np.repeat(np.arange(len(shard), dtype=np.int32), shard["views"])
                return _Shard(shard["video"].astype(bytes), shard["shot_at_s"], owners, index)

        shards = thread_map(lambda entry: self._shards.get(entry) or read(entry), entries, 3)
        self._shards = dict(zip(entries, shards, strict=True))

    @contextmanager
    def _reading(self, entry: Entry) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise PassingStorageError("a run is changing the search index; try again") from None
        except Unreadable:
            raise UsageError(f"{self._store.locate(entry.name)} is damaged; delete it, and run vsum again") from None

    def _likely_videos(self, vector: np.ndarray, count: int, scope: Scope) -> list[str]:
        import faiss

        def best_of(shard: _Shard) -> list[tuple[float, bytes]]:
            allowed = np.packbits(_is_within(shard, scope)[shard.owners], bitorder="little")
            selector = faiss.IDSelectorBitmap(allowed)
            scores, rows = shard.index.search(
                vector[None], _CANDIDATES * count, params=faiss.SearchParameters(sel=selector)
            )
            owners, firsts = np.unique(shard.owners[rows[rows >= 0]], return_index=True)
            return list(zip(scores[0, firsts].tolist(), shard.videos[owners].tolist(), strict=True))

        if any(shard.index.d != len(vector) for shard in self._shards.values()):
            raise UsageError("this is not the model that the index was made with")
        found = [each for own in thread_map(best_of, self._shards.values(), usable_cores()) for each in own]
        return list(dict.fromkeys(os.fsdecode(video) for _, video in sorted(found, reverse=True)))[:count]


searcher_for = lru_cache(1)(Searcher)


def _as_picture(content: bytes) -> np.ndarray:
    try:
        picture = ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGBA")
    except OSError, ValueError, Image.DecompressionBombError:
        raise UsageError("the example is not a picture that vsum reads, such as JPEG, PNG or WebP") from None
    return np.asarray(Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB"))


def _is_within(shard: _Shard, scope: Scope) -> np.ndarray:
    def midnight_s(day: date) -> float:
        return datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()

    folder = os.fsencode(scope.folder.strip("/"))
    is_within = np.char.startswith(shard.videos, folder and folder + b"/") | (shard.videos == folder)
    if scope.since:
        is_within &= shard.shot_at_s >= midnight_s(scope.since)
    if scope.until:
        is_within &= shard.shot_at_s < midnight_s(scope.until) + timedelta(days=1).total_seconds()
    return is_within


def _distinct_hits(video: str, views: Artifact, vector: np.ndarray, limit: int) -> Iterator[Hit]:
    """The best first, leaving out whatever is much like a better one."""
    vectors, takes, shown = views["vector"].astype(np.float32), views["take"], list[int]()
    scores = vectors @ vector
    for row in np.argsort(-scores, kind="stable").tolist():
        is_same_take = takes[shown] == takes[row]
        is_alike = vectors[shown] @ vectors[row] > np.where(is_same_take, _SAME_SHOT, _SAME_VIEW)
        if not is_alike.any() and is_same_take.sum() < _MOST_A_TAKE:
            shown.append(row)
            image = printable(layout.video_file(video, views["image"][row]))
            yield Hit(
                video=printable(video), time_s=views["time_s"][row], image=image, score=round(float(scores[row]), 4)
            )
        if len(shown) == limit:
            return
