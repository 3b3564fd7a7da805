"""The records in runs/: one row for each thing that a run planned or did to a video."""

import os
import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from vsum_core.steps.source import Source
from vsum_core.storage import layout
from vsum_core.storage.locations import inside
from vsum_core.storage.options import StorageOptions
from vsum_core.storage.store import Store

CRASHES_TO_GIVE_UP = 3
ROWS_AT_ONCE = 2000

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
SHOOTING = {
    "shot_at": pa.timestamp("ms", "UTC"),
    "camera": pa.string(),
    "latitude": pa.float64(),
    "longitude": pa.float64(),
}
NAMES = ("video", "source", "root")  # stored as bytes, since a file's name need not be UTF-8
_TEXTS = ("run", "fingerprint", "outcome", "key", "choices", "decode_key", "fault", "stage", "reason", "method")
SCHEMA = pa.schema(
    {
        **dict.fromkeys(NAMES, pa.binary()),
        **dict.fromkeys(_TEXTS, pa.string()),
        "at": pa.float64(),
        "duration_s": pa.float64(),
        "poster_s": pa.float64(),  # records from 0.1.0 lack this column and the next five
        "content_key": pa.string(),
        **SHOOTING,
        "artifacts": pa.list_(pa.string()),
        "files": pa.list_(pa.string()),
        "keyframes": pa.list_(KEYFRAME),
    },
    metadata={"format_version": "1"},
)


class Record(NamedTuple):
    """The columns that are kept in memory. `row` finds the others."""

    video: str
    source: str
    root: str
    fingerprint: str
    outcome: str  # planned, summarized, skipped, failed, gone, back or forgotten
    key: str  # the recipe's
    choices: str
    decode_key: str
    fault: str | None
    stage: str | None
    reason: str | None  # of a failure, or of a summary's being incomplete
    duration_s: float
    at: float
    row: int

    @property
    def path(self) -> str:
        """Under its root."""
        return self.source.removeprefix(inside(self.root))

    def as_source(self, options: StorageOptions) -> Source:
        return Source(self.video, self.root, self.path, self.fingerprint, options=options)


class Trouble(NamedTuple):
    kind: str  # failed, skipped, waiting, incomplete or gone
    reason: str


@dataclass(slots=True)
class History:
    """What the records say of one video."""

    latest: Record
    published: Record | None = None  # the summary that is in DEST
    attempts: list[Record] = field(default_factory=list)  # the last few
    absence: Record | None = None  # a run did not find the video, and none has since

    @property
    def is_settled(self) -> bool:
        """Whether nothing has touched the summary since it was recorded, as a killed or failed run may have."""
        return self.latest is self.published

    @property
    def problem(self) -> Record | None:
        return self.attempts[-1] if self.attempts and self.attempts[-1].fault else None

    @property
    def trouble(self) -> Trouble | None:
        """Why it has no summary, or why that is not the whole truth."""
        published, problem = self.published, self.problem
        if self.absence:
            return Trouble("gone", "the video is no longer where it was")
        is_replaced = published and published.fingerprint != self.latest.fingerprint
        older = "; its storyboard is of the file that was there before" if is_replaced else ""
        if problem and problem.fingerprint == self.latest.fingerprint:
            return Trouble(problem.outcome, f"{problem.reason}{older}")
        if self.latest.outcome == "planned":
            return Trouble("waiting", f"no run has reached it yet{older}")
        return Trouble("incomplete", published.reason) if published and published.reason else None

    def verdict(self, fingerprint: str, decode_keys: list[str]) -> Record | None:
        """The failure or skip that still holds for this very file, so that it need not be opened."""
        same = [each for each in self.attempts if each.fingerprint == fingerprint and each.decode_key in decode_keys]
        if not same or same[-1] is not self.problem:
            return None
        keeps_crashing = [each.fault for each in same] == ["crash"] * CRASHES_TO_GIVE_UP
        return same[-1] if same[-1].fault in ("file", "no video") or keeps_crashing else None


def histories(records: Iterable[Record]) -> dict[str, History]:
    """By video, in order of name."""
    videos: dict[str, History] = {}
    for record in sorted(records, key=lambda record: (record.video, record.at)):
        if record.outcome in ("gone", "back") and record.video not in videos:
            continue
        history = videos.setdefault(record.video, History(record))
        history.absence = record if record.outcome == "gone" else None
        if record.outcome in ("gone", "back"):
            continue
        history.latest = record
        if record.outcome == "forgotten":
            del videos[record.video]
        elif record.outcome != "planned":
            history.attempts = [*history.attempts, record][-CRASHES_TO_GIVE_UP:]
            history.published = record if record.outcome == "summarized" else history.published
    return videos


def new_run_id() -> str:
    seconds, fraction = divmod(time.time(), 1)
    return time.strftime("%Y%m%dT%H%M%S", time.gmtime(seconds)) + f".{int(fraction * 1000):03}Z-{uuid.uuid4().hex[:6]}"


def started_at(run: str) -> float:
    return datetime.fromisoformat(run.partition("-")[0]).timestamp()


def write_records(store: Store, run: str, number: int, rows: list[dict[str, Any]]) -> None:
    rows = [row | {name: os.fsencode(row[name]) for name in NAMES} | {"run": run} for row in rows]
    store.write(
        layout.records(run, number), as_bytes(SCHEMA, [pa.Table.from_pylist(rows, SCHEMA)], ROWS_AT_ONCE), durable=True
    )


def as_bytes(schema: pa.Schema, tables: Iterable[pa.Table], group_rows: int | None = None) -> bytes:
    with pq.ParquetWriter(
        sink := pa.BufferOutputStream(), schema, compression="zstd", write_page_checksum=True
    ) as writer:
        for table in tables:
            writer.write_table(table, group_rows)
    return sink.getvalue().to_pybytes()
