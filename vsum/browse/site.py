"""What the server may hand out: a DEST's pages, the files that its records list, and the sources that they name."""

import threading
import time
from collections.abc import Callable
from functools import lru_cache

from vsum_core.archive.copies.result import Saved
from vsum_core.archive.records import Record
from vsum_core.archive.search.query import Hit, Scope, Searcher
from vsum_core.archive.state import open_archive
from vsum_core.errors import printable
from vsum_core.steps.source import Source
from vsum_core.storage import layout
from vsum_core.storage.options import StorageOptions

_FRESH_S = 2.0  # for so long, the records are not listed again
_TOP = layout.INDEX, layout.REMARKS, layout.CATALOG, layout.compare_overview()


class Site:
    def __init__(
        self,
        dest: str,
        source_options: StorageOptions,
        dest_options: StorageOptions,
        model_folder: str | None,
        tell: Callable[[str], None],
    ) -> None:
        self._store, self._state = open_archive(dest, dest_options)
        self._source_options, self._searcher = source_options, Searcher(dest, dest_options, model_folder, tell)
        self._reading, self._searching = threading.RLock(), threading.Lock()
        self._files = lru_cache(256)(lambda record: set(next(self._state.values([record], "files"))[1]))
        self._refreshed, self._spelled_out = -_FRESH_S, dict[str, str]()

    def record(self, video: str) -> Record:
        """By its name, or by that as summaries spell it. Like the others here, it raises `LookupError`."""
        with self._reading:
            if time.monotonic() - self._refreshed > _FRESH_S:
                self._refresh()
            history = self._state.videos.get(video) or self._state.videos[self._spelled_out[video]]
        if history.published is None:
            raise LookupError
        return history.published

    def file(self, path: str) -> bytes:
        if path.startswith(f"{layout.VIDEOS}/"):
            video, name = layout.split_video_file(path)
            with self._reading:
                if name not in self._files(record := self.record(video)):
                    raise LookupError
            path = layout.video_file(record.video, name)
        elif path not in _TOP:
            video = path.removeprefix(f"{layout.COMPARE}/").removesuffix(f"/{layout.INDEX}")
            if path != layout.compare_page(self.record(video).video):
                raise LookupError
        if (content := self._store.read(path)) is None:
            raise LookupError
        return content

    def source(self, video: str) -> Source:
        return self.record(video).as_source(self._source_options)

    def search(self, words: str, like: str, limit: int, scope: Scope) -> list[Hit]:
        """The example is one of the DEST's own pictures."""
        query = self.file(like) if like else words
        with self._searching:
            return self._searcher.search(query, limit, scope)

    def copies(self) -> Saved | None:
        with self._reading:
            self._refresh()
            return Saved.load(self._store, self._state)

    def _refresh(self) -> None:
        if self._state.refresh() or self._refreshed < 0:
            self._spelled_out = {own: name for name in self._state.videos if (own := printable(name)) != name}
        self._refreshed = time.monotonic()
