"""A video, as it was when it was found."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from vsum_core.errors import BadVideo, NoVideo, Refused, Unavailable
from vsum_core.steps.keys import digest
from vsum_core.storage import open_store
from vsum_core.storage.locations import join
from vsum_core.storage.meter import Meter
from vsum_core.storage.options import NO_OPTIONS, StorageOptions
from vsum_core.storage.store import Entry, SourceFile, Store

_DELETED = "it was deleted during the run"
_PARTS, _PART_BYTES = 4, 16 << 10


def fingerprint_of(name: str, entry: Entry) -> str:
    return digest(name, entry.size, entry.token)


def content_key_of(file: SourceFile) -> str:
    """The same for a file under any name and date: its size, and a digest of a few parts of it."""
    starts = (max(file.size - _PART_BYTES, 0) * part // (_PARTS - 1) for part in range(_PARTS))
    parts = b"".join(file.read_at(start, _PART_BYTES) for start in starts)
    return f"{file.size}-{hashlib.sha256(parts).hexdigest()[:24]}"


class Former(NamedTuple):
    """A video as a DEST knew it before it was moved."""

    name: str
    fingerprint: str
    files: tuple[str, ...]  # of its summary


@dataclass(frozen=True, slots=True)
class Source:
    name: str  # its folder under DEST/videos
    root: str
    path: str  # under the root
    fingerprint: str
    size: int | None = None  # None where it is known only from the records
    cold: bool = False
    options: StorageOptions = NO_OPTIONS
    query: str = field(default="", repr=False)  # of a web address
    files: tuple[str, ...] = ()  # that the records say vsum has written to its folder
    former: Former | None = None
    modified_s: float | None = None  # the file's date

    @property
    def url(self) -> str:
        return join(self.root, self.path)

    @contextmanager
    def open(self, meter: Meter) -> Iterator[SourceFile]:
        """Nothing that was read counts, not even a fault, unless the file is afterwards still the same."""
        store = open_store(self.root + self.query, self.options, meter)
        try:
            with store.open(self.path, self._unchanged(store).size if self.size is None else self.size) as file:
                yield file
        except FileNotFoundError:
            self._unchanged(store)
            raise Unavailable(_DELETED) from None
        except BadVideo, NoVideo, Refused:  # a range past the end of what has shrunk is refused
            self._unchanged(store)
            raise
        self._unchanged(store)

    def _unchanged(self, store: Store) -> Entry:
        is_new = self.size is not None
        if (now := store.stat(self.path)) is None:
            raise Unavailable(_DELETED if is_new else f"{self.url} is not there")
        if fingerprint_of(self.name, now) != self.fingerprint:
            when = "during the run" if is_new else "after it was summarized"
            raise Unavailable(f"it changed {when}; the next run will take it")
        return now
