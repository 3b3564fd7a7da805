"""runs/, the archive's state: files of records that are only ever added, and what they add up to."""

import json
import os
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from vsum_core.storage.store import Store

CRASHES_TO_GIVE_UP = 3

_SNAPSHOT = "snapshot.parquet"
_FILES_PER_SNAPSHOT = 40

KEYFRAME = pa.struct(
    {
        "time_s": pa.float64(),
        "image": pa.string(),
        "width": pa.int32(),
        "height": pa.int32(),
        "stands_for_s": pa.float64(),
        "filler": pa.bool_(),
        "scores": pa.map_(pa.string(), pa.float64()),
    }
)
# Names are bytes, since a file's name need not be UTF-8.
SCHEMA = pa.schema(
    {
        **dict.fromkeys(("video", "source", "root"), pa.binary()),
        **dict.fromkeys(
            ("fingerprint", "outcome", "key", "choices", "decode_key", "fault", "stage", "reason"), pa.string()
        ),
        "at": pa.float64(),
        "run": pa.string(),
        "method": pa.string(),
        "duration_s": pa.float64(),
        "artifacts": pa.list_(pa.string()),
        "files": pa.list_(pa.string()),
        "keyframes": pa.list_(KEYFRAME),
    },
    metadata={"format_version": "1"},
)


class Record(NamedTuple):
    """The columns that planning needs. `row` finds the others."""

    video: str
    source: str
    root: str
    fingerprint: str
    outcome: str  # planned, summarized, skipped, failed or forgotten
    key: str  # the recipe's
    choices: str
    decode_key: str
    fault: str | None
    stage: str | None
    reason: str | None  # of a failure, or of a summary's being incomplete
    at: float
    row: int


@dataclass(slots=True)
class History:
    """What the records say of one video."""

    latest: Record
    published: Record | None = None  # the summary that is in DEST
    attempts: list[Record] = field(default_factory=list)  # the last few

    @property
    def is_settled(self) -> bool:
        """Whether nothing has touched the summary since it was recorded, as a killed or failed run may have."""
        return self.latest is self.published

    @property
    def problem(self) -> Record | None:
        return self.attempts[-1] if self.attempts and self.attempts[-1].fault else None

    def verdict(self, fingerprint: str, decode_key: str) -> Record | None:
        """The failure or skip that still holds for this very file, so that it need not be opened."""
        same = [each for each in self.attempts if (each.fingerprint, each.decode_key) == (fingerprint, decode_key)]
        if not same or same[-1] is not self.problem:
            return None
        keeps_crashing = [each.fault for each in same] == ["crash"] * CRASHES_TO_GIVE_UP
        return same[-1] if same[-1].fault in ("file", "no video") or keeps_crashing else None


class State:
    """The newest snapshot, and every file of records that it does not cover."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.files: set[str] = set()
        self.table = SCHEMA.empty_table()
        self.videos: dict[str, History] = {}
        self.reports: list[str] = []
        self._unsnapped = 0
        self.refresh()

    def refresh(self) -> bool:
        """Read what has been added since, and say whether there was any."""
        names = sorted(entry.name for entry in self._store.list("runs"))
        self.reports = [name for name in names if name.endswith("/report.json")]
        tables = [self.table]
        for name in reversed([name for name in names if name.endswith(_SNAPSHOT) and not self.files]):
            if (snapshot := _parse(self._store.read(name))) is not None:
                self.files = set(json.loads(snapshot.schema.metadata[b"covers"]))
                tables.append(snapshot)
                break
        new = [
            name
            for name in names
            if name.endswith(".parquet") and not name.endswith(_SNAPSHOT) and name not in self.files
        ]
        tables += [table for table in map(_parse, self._store.read_all(new)) if table is not None]
        self.files.update(new)
        self._unsnapped += len(new)
        if len(tables) > 1:
            self.table = pa.concat_tables(tables, promote_options="default")
            self.videos = _histories(self.table)
        return bool(new)

    def now(self) -> float:
        """A time that sorts after every record here, even if the machine that wrote one has a faster clock."""
        return max(time.time(), max((each.latest.at for each in self.videos.values()), default=0) + 1e-3)

    def column(self, name: str, records: Iterable[Record]) -> pa.ChunkedArray:
        return self.table[name].take(pa.array([record.row for record in records], pa.int64()))

    def snapshot(self, run: str) -> None:
        """Now and then, save the records that still matter, so that later runs need not read years of files."""
        if self._unsnapped >= _FILES_PER_SNAPSHOT:
            kept = {r.row for each in self.videos.values() for r in (each.latest, each.published, *each.attempts) if r}
            table = self.table.take(pa.array(sorted(kept), pa.int64()))
            covers = {"format_version": "1", "covers": json.dumps(sorted(self.files))}
            self._store.write(f"runs/{run}/{_SNAPSHOT}", as_bytes(table.replace_schema_metadata(covers)))


def new_run_id() -> str:
    seconds, fraction = divmod(time.time(), 1)
    return time.strftime("%Y%m%dT%H%M%S", time.gmtime(seconds)) + f".{int(fraction * 1000):03}Z-{uuid.uuid4().hex[:6]}"


def write_records(store: Store, run: str, number: int, rows: list[dict[str, Any]]) -> None:
    rows = [row | {name: os.fsencode(row[name]) for name in ("video", "source", "root")} | {"run": run} for row in rows]
    store.write(f"runs/{run}/videos-{number:05}.parquet", as_bytes(pa.Table.from_pylist(rows, SCHEMA)))


def as_bytes(table: pa.Table) -> bytes:
    pq.write_table(table, sink := pa.BufferOutputStream(), compression="zstd", write_page_checksum=True)
    return sink.getvalue().to_pybytes()


def _parse(content: bytes | None) -> pa.Table | None:
    """A damaged file is passed over: its videos are then planned again, and found in the cache."""
    with suppress(pa.ArrowException, OSError, ValueError):
        table = pq.ParquetFile(pa.BufferReader(content or b""), page_checksum_verification=True).read(use_threads=False)
        return table if set(Record._fields[:-1]) <= set(table.column_names) else None
    return None


def _histories(table: pa.Table) -> dict[str, History]:
    columns = [table[name].to_pylist() for name in Record._fields[:-1]]
    columns[:3] = [[os.fsdecode(name) for name in names] for names in columns[:3]]
    videos: dict[str, History] = {}
    for record in sorted(map(Record, *columns, range(len(table))), key=lambda record: record.at):
        history = videos.setdefault(record.video, History(record))
        history.latest = record
        if record.outcome == "forgotten":
            del videos[record.video]
        elif record.outcome != "planned":
            history.attempts = [*history.attempts, record][-CRASHES_TO_GIVE_UP:]
            history.published = record if record.outcome == "summarized" else history.published
    return videos
