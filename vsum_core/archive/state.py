"""The archive's state: what the files in runs/, which are never rewritten, add up to."""

import json
import os
import sys
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from vsum_core.archive.records import ROWS_AT_ONCE, SCHEMA, History, Record, as_bytes, histories
from vsum_core.errors import UsageError
from vsum_core.storage import layout, open_dest
from vsum_core.storage.options import StorageOptions
from vsum_core.storage.store import Entry, Store

_FILES_PER_SNAPSHOT = 40
_MANY_VIDEOS = 5000


class State:
    """The newest snapshot, and every file of records that it does not cover. Bulky columns stay compressed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.reports: list[str] = []
        self._snapshots: list[str] = []
        self._read_group = lru_cache(4)(self._decompress)
        self._start_over()
        self.refresh()

    def _start_over(self) -> None:
        self.files: set[str] = set()
        self.unreadable: set[str] = set()
        self.videos: dict[str, History] = {}
        self._records: list[Record] = []
        self._groups: list[tuple[pq.ParquetFile, int]] = []
        self._first_rows: list[int] = []  # of each row group
        self._read_group.cache_clear()
        self._base, self._covered = "", set[str]()  # the snapshot that was read, and its files
        for name in reversed(self._snapshots):
            if snapshot := self._add(name, self._store.read(name)):
                self._base, self._covered = name, set(json.loads(snapshot.schema_arrow.metadata[b"covers"]))
                self.files = set(self._covered)
                break

    def refresh(self) -> bool:
        """Read what has been added since, and say whether there was any."""
        names = sorted(entry.name for entry in self._store.list(layout.RUNS))
        self.reports, self._listed = [name for name in names if layout.REPORT.fullmatch(name)], set(names)
        snapshots = [name for name in names if layout.SNAPSHOT.fullmatch(name)]
        is_superseded, self._snapshots = snapshots[-1:] != self._snapshots[-1:], snapshots
        if is_superseded:  # files that were never read here may have been deleted
            self._start_over()
        new = [name for name in names if layout.RECORDS.fullmatch(name) and name not in self.files]
        for name, content in zip(new, self._store.read_all(new), strict=True):
            self._add(name, content)
        self.files.update(new)
        if new or is_superseded:
            self.videos = histories(self._records)
        return bool(new or is_superseded)

    @property
    def notes(self) -> list[str]:
        names = ", ".join(map(self._store.locate, sorted(self.unreadable)))
        return [f"some records cannot be read: {names}"] if names else []

    @property
    def published(self) -> list[Record]:
        """The record of each summary in DEST, in order of name."""
        return [history.published for history in self.videos.values() if history.published]

    def list_cache(self) -> Iterator[Entry]:
        return (self._store.list_hashed if len(self.videos) > _MANY_VIDEOS else self._store.list)(layout.CACHE)

    def now(self) -> float:
        """A time that sorts after every record here, even if the machine that wrote one has a faster clock."""
        return max(time.time(), max((record.at for record in self._records), default=0) + 1e-3)

    def details(self, records: Sequence[Record], *columns: str) -> Iterator[tuple[Sequence[Record], pa.Table]]:
        """Some records at a time, with a table of those columns of them."""
        for start in range(0, len(records), ROWS_AT_ONCE):
            rows = np.array([record.row for record in records[start : start + ROWS_AT_ONCE]])
            groups = np.searchsorted(self._first_rows, rows, "right") - 1
            parts = [
                self._read_group(group, columns).take(rows[groups == group] - self._first_rows[group])
                for group in np.unique(groups)
            ]
            as_asked = np.argsort(np.argsort(groups, kind="stable"))
            yield records[start : start + ROWS_AT_ONCE], pa.concat_tables(parts).take(as_asked).combine_chunks()

    def values(self, records: Sequence[Record], column: str) -> Iterator[tuple[Record, Any]]:
        for some, table in self.details(records, column):
            yield from zip(some, table[column].to_pylist(), strict=True)

    def snapshot(self, run: str) -> None:
        """Now and then, save the records that still matter, and delete those that the snapshot before had saved.

        So the newest snapshot can be lost without harm. One is also made to supersede records that cannot be read.
        """
        if len(self.files - self._covered) >= _FILES_PER_SNAPSHOT or self.unreadable:
            histories = self.videos.values()
            kept = [r for each in histories for r in {each.latest, each.published, each.absence, *each.attempts} if r]
            covers = json.dumps(sorted(self.files & self._listed))
            schema = SCHEMA.with_metadata({**SCHEMA.metadata, b"covers": covers})
            tables = (table for _, table in self.details(kept, *SCHEMA.names))
            self._store.write(layout.snapshot(run), as_bytes(schema, tables), durable=True)
            older = {name for name in self._snapshots if name < self._base}
            self._store.delete(self._covered & self._listed | older)

    def _decompress(self, group: int, columns: tuple[str, ...]) -> pa.Table:
        file, number = self._groups[group]
        table = file.read_row_group(
            number, [name for name in columns if name in file.schema_arrow.names], use_threads=False
        )
        lacking = {name: pa.nulls(len(table), SCHEMA.field(name).type) for name in columns}
        return pa.table(lacking | dict(zip(table.column_names, table.columns, strict=True)))

    def _add(self, name: str, content: bytes | None) -> pq.ParquetFile | None:
        """A damaged file is passed over: its videos are then planned again, and found in the cache."""
        try:
            file = pq.ParquetFile(pa.BufferReader(content or b""), page_checksum_verification=True)
            groups = (file.read_row_group(number, use_threads=False) for number in range(file.num_row_groups))
            light = [table.select(Record._fields[:-1]) for table in groups]
        except pa.ArrowException, OSError, ValueError, KeyError:
            self.unreadable.update([name] if content is not None else [])
            return None
        for number, table in enumerate(light):
            self._groups.append((file, number))
            self._first_rows.append(start := len(self._records))
            columns = [map(_shared, column.to_pylist()) for column in table.columns]
            self._records += map(Record, *columns, range(start, start + len(table)), strict=True)
        return file


def open_archive(dest: str, options: StorageOptions) -> tuple[Store, State]:
    state = State(store := open_dest(dest, options))
    if not state.files and not state.reports:
        raise UsageError(f"{store.url} holds no runs of vsum")
    return store, state


def _shared(value: Any) -> Any:
    """Most texts stand in thousands of records, and need be in memory only once."""
    return sys.intern(os.fsdecode(value)) if isinstance(value, str | bytes) else value
