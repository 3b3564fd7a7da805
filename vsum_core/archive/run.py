"""A run's bookkeeping, whatever does the work: which video is next, and the records of what was done."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import TracebackType
from typing import Any, Self

from vsum_core import config
from vsum_core.archive import catalog
from vsum_core.archive.plan import Plan, Request, make_plan
from vsum_core.archive.records import new_run_id, write_records
from vsum_core.archive.report import Remark, Report
from vsum_core.concurrency import usable_cores
from vsum_core.errors import StorageError, reason_for
from vsum_core.job import Job, Source
from vsum_core.outcome import Outcome, attempt_here, patiently
from vsum_core.pipeline import artifact_file
from vsum_core.render import listed_by
from vsum_core.storage.store import TRAFFIC

Listener = Callable[[Source, Outcome], None]

_FLUSH_S = 30
_STORAGE_FAULTS_TO_STOP = 8  # in a row


class Run:
    """Making one plans it. Entering it writes the first records, and leaving it writes the catalog and the report."""

    def __init__(self, request: Request) -> None:
        self._started, traffic = time.monotonic(), TRAFFIC.copy()
        self.plan: Plan = make_plan(request)
        self.report = Report.opening(self.plan)
        for measure, amount in (TRAFFIC - traffic).items():
            self.report.count_traffic("plan", measure, amount)
        self.listener: Listener = lambda source, outcome: None
        self._id = new_run_id()
        self._clock = self.plan.state.now() - time.monotonic()
        self._unwritten: list[dict[str, Any]] = []
        self._files, self._flushed = 0, self._started
        self._storage_faults = 0
        self._is_closed = False

    def __enter__(self) -> Self:
        if self.report.run is None:
            self.report.run = self._id
            # Should this run be killed, these tell the next one which summaries it may have touched.
            self._unwritten = [self._row(source, "planned") for source, _ in self.plan.todo]
            patiently(self._flush)
            if self.plan.request.save:
                patiently(lambda: self.plan.store.write(config.SAVED, config.to_toml(self.plan.choices)))
        return self

    def jobs(self, threads: int) -> Iterator[Job]:
        """The work, for as long as there is time and the storage answers. Every run takes at least one video."""
        budget_s = self.plan.request.time_budget_s
        for place, (source, _) in enumerate(self.plan.todo):
            if place and budget_s is not None and time.monotonic() - self._started > budget_s:
                return
            if self._storage_faults >= _STORAGE_FAULTS_TO_STOP:
                self.report.notes.append("stopped early, since the storage keeps failing")
                return
            yield self.plan.job(source, threads)

    def record(self, source: Source, outcome: Outcome) -> None:
        self.report.add(source, outcome, self.plan.recipe.stages)
        self._storage_faults = self._storage_faults + 1 if outcome.fault == "storage" else 0
        row = self._row(source, outcome.name) | {
            "fault": outcome.fault,
            "stage": outcome.stage,
            "reason": outcome.reason,
        }
        if summary := outcome.work.summary:
            recipe = self.plan.recipe
            row |= {
                "reason": summary.incomplete_reason,
                "method": summary.method,
                "duration_s": summary.duration_s,
                "artifacts": [
                    artifact_file(step, recipe.keys[name]) for name, step in recipe.steps.items() if step.schema
                ],
                "files": sorted(listed_by(summary)),
                "keyframes": [dict(each) | {"stands_for_s": each.stands_for_s} for each in summary.keyframes],
            }
        self._unwritten.append(row)
        if time.monotonic() - self._flushed > _FLUSH_S:
            with suppress(StorageError):  # they are kept for the next try
                self._flush()
        self.listener(source, outcome)

    def work_here(self) -> None:
        """Do all the work in this process."""
        for job in self.jobs(usable_cores()):
            self.record(job.source, attempt_here(job))

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        if error:  # keep what was done, and stop at once
            with suppress(StorageError):
                self._flush()
                self._write_report()
                self.plan.store.sweep()
            return
        try:
            patiently(self._finish)
        except StorageError as fault:
            if not self.plan.todo:
                raise
            self.report.failures.append(Remark(video="", stage="records", reason=reason_for(fault)))

    def _finish(self) -> None:
        self._flush()
        catalog.update(self.plan.store, self.plan.state)
        self.plan.state.snapshot(self._id)
        self.plan.store.sweep()
        self._write_report()

    def _write_report(self) -> None:
        self.report.seconds = round(time.monotonic() - self._started, 3)
        self.plan.store.write(
            f"runs/{self._id}/report.json", self.report.model_dump_json(indent=1, exclude_none=True).encode()
        )

    def _flush(self) -> None:
        self._flushed = time.monotonic()
        if self._unwritten:
            self._files += 1  # a write that seemed to fail may have landed, and is never written over
            write_records(self.plan.store, self._id, self._files, self._unwritten)
            self._unwritten = []

    def _row(self, source: Source, outcome: str) -> dict[str, Any]:
        recipe = self.plan.recipe
        return {
            "video": source.name,
            "source": source.url,
            "root": source.root,
            "fingerprint": source.fingerprint,
            "outcome": outcome,
            "key": recipe.key,
            "choices": recipe.choices,
            "decode_key": recipe.keys["samples"],
            "at": self._clock + time.monotonic(),
        }
