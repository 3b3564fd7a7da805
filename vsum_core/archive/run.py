"""A run's bookkeeping, whatever does the work: which video is next, and the records of what was done."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import TracebackType
from typing import Any, Self

from vsum_core.archive.journal import REPORTED, write_report
from vsum_core.archive.plan import Plan
from vsum_core.archive.records import new_run_id, write_records
from vsum_core.archive.report import Remark, Report
from vsum_core.archive.wide import run_archive_steps
from vsum_core.concurrency import as_they_end, share_cores, usable_cores
from vsum_core.engine.job import Job
from vsum_core.engine.outcome import Outcome, attempt_here
from vsum_core.engine.workers import WorkerPool
from vsum_core.errors import StorageError, reason_for
from vsum_core.settings import toml
from vsum_core.stages.decode import sample_video
from vsum_core.stages.publish import listed_by
from vsum_core.steps.source import Source
from vsum_core.storage import layout
from vsum_core.storage.retries import retrying

Listener = Callable[[Source, Outcome], None]

_QUICK = ("catalog", "page")
_FLUSH_S = 30
_STORAGE_FAULTS_TO_STOP = 8  # in a row


class Run:
    """Entering it records the plan, and leaving it writes the report. In between come the jobs, and then `publish`."""

    def __init__(self, plan: Plan, listener: Listener | None = None) -> None:
        self.plan, self._listener = plan, listener
        self.report = Report.opening(plan)
        plan.fetch_models(self.report.notes.append)
        self.report.run = self._id = new_run_id()
        self._clock = plan.state.now() - time.monotonic()
        self._unwritten: list[dict[str, Any]] = []
        self._files, self._flushed = 0, plan.started
        self._storage_faults = 0

    def __enter__(self) -> Self:
        # Should this run be killed, these tell the next one which summaries it may have touched.
        self._unwritten = [self._row(source, "planned") for source, _ in self.plan.todo]
        self._note_absences()
        retrying()(self._flush)
        if self.plan.request.save:
            retrying()(self.plan.store.write, layout.SETTINGS, toml.dump(self.plan.recipes.config), durable=True)
        return self

    def jobs(self, threads: int) -> Iterator[Job]:
        """The work, for as long as there is time and the storage answers. Every run takes at least one video."""
        budget_s = self.plan.request.time_budget_s
        for place, (source, _) in enumerate(self.plan.todo):
            if place and budget_s is not None and time.monotonic() - self.plan.started > budget_s:
                return
            if self._storage_faults >= _STORAGE_FAULTS_TO_STOP:
                self.report.stopped = "the storage keeps failing"
                self.report.notes.append(f"stopped early, since {self.report.stopped}")
                return
            yield self.plan.job(source, threads)

    def record(self, job: Job, outcome: Outcome) -> None:
        self.report.add(job, outcome)
        self._storage_faults = self._storage_faults + 1 if outcome.fault == "storage" else 0
        row = self._row(job.source, outcome.name)
        row |= {"fault": outcome.fault, "stage": outcome.stage, "reason": outcome.reason}
        if summary := outcome.result.summary:
            recipe = self.plan.recipes.of(job.source.name)
            row |= {
                "reason": summary.incomplete_reason,
                "method": summary.method,
                "duration_s": summary.duration_s,
                "poster_s": summary.poster and summary.poster.time_s,
                "content_key": summary.content_key,
                "shot_at": summary.shot_at,
                "camera": summary.camera,
                **dict(summary.location or {}),
                "artifacts": [recipe.file(name) for name, step in recipe.steps.items() if step.schema],
                "files": sorted(listed_by(summary)),
                "keyframes": [dict(each) | {"stands_for_s": each.stands_for_s} for each in summary.keyframes],
            }
            if (former := job.source.former) and former.name != job.source.name:
                self._note(former.name, "forgotten")
        self._unwritten.append(row)
        if time.monotonic() - self._flushed > _FLUSH_S:
            with suppress(StorageError):  # they are kept for the next try
                self._flush()
        if self._listener:
            self._listener(job.source, outcome)

    def publish(self) -> None:
        """Write the last records, and then the catalog and all else that is made of the whole archive."""
        self._flush()
        self.report.failures += [
            Remark(video="", stage="catalog", reason=str(failure), traceback=failure.traceback)
            for failure in run_archive_steps(self.plan.store, self.plan.state, self.plan.recipes.config.choices)
        ]
        self.plan.state.snapshot(new_run_id())  # later than any that it builds on

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> bool:
        """What was done is kept, whatever stopped the run. If the store did, and there was work, the report says so."""
        try:
            if error:
                self.report.stopped = reason_for(error) if isinstance(error, Exception) else "it was interrupted"
                error.add_note(REPORTED)
                self._flush()
                self._finish()
                if not isinstance(error, Exception):  # what was done can be seen, without waiting for slower steps
                    run_archive_steps(self.plan.store, self.plan.state, self.plan.recipes.config.choices, only=_QUICK)
            else:
                retrying()(self._finish)
        except StorageError as fault:
            if not (error or self.plan.todo):
                raise
            error = error or fault
        if isinstance(error, StorageError) and self.plan.todo:
            self.report.failures.append(Remark(video="", stage="records", reason=reason_for(error)))
            return True
        return False

    def _finish(self) -> None:
        self.report.seconds = round(time.monotonic() - self.plan.started, 3)
        self.plan.store.sweep()
        write_report(self.plan.store, self.report, self.plan.state.reports)

    def _note_absences(self) -> None:
        histories = self.plan.state.videos
        for video in self.plan.gone:
            if not histories[video].absence:
                self._note(video, "gone")
        for video in self.plan.clutter:
            self._note(video, "forgotten")
        for source, *_ in self.plan.passed_over:
            if source.name in histories and histories[source.name].absence:
                self._note(source.name, "back")

    def _note(self, video: str, outcome: str) -> None:
        record = self.plan.state.videos[video].latest
        self._unwritten.append(record._asdict() | {"outcome": outcome, "at": self._clock + time.monotonic()})

    def _flush(self) -> None:
        self._flushed = time.monotonic()
        if self._unwritten:
            # No record vouches for a file that a power cut could still empty.
            self.plan.store.make_durable(
                [layout.video_file(row["video"], name) for row in self._unwritten for name in row.get("files", ())]
            )
            self._files += 1  # a write that seemed to fail may have landed, and is never written over
            write_records(self.plan.store, self._id, self._files, self._unwritten)
            self._unwritten = []

    def _row(self, source: Source, outcome: str) -> dict[str, Any]:
        recipe = self.plan.recipes.of(source.name)
        return {
            "video": source.name,
            "source": source.url,
            "root": source.root,
            "fingerprint": source.fingerprint,
            "outcome": outcome,
            "key": recipe.key,
            "choices": recipe.choices_key,
            "decode_key": recipe.keys[sample_video.name],
            "at": self._clock + time.monotonic(),
        }


def run_here(plan: Plan, listener: Listener | None = None) -> Report:
    """Carry out a plan in this process."""
    with Run(plan, listener) as run:
        for job in run.jobs(usable_cores()):
            run.record(job, attempt_here(job))
        retrying()(run.publish)
    return run.report


def run_on_workers(plan: Plan, listener: Listener, pool: WorkerPool, workers: int | None) -> Report:
    """Carry out a plan on this machine's cores."""
    at_once, threads = share_cores(workers, len(plan.todo))
    with Run(plan, listener) as run:
        with ThreadPoolExecutor(at_once) as waiters, pool:  # the pool ends first: the threads cannot while it lives
            jobs = run.jobs(threads)
            for job, done in as_they_end(lambda job: waiters.submit(pool.attempt, job), jobs, lambda: at_once):
                run.record(job, done.result())
        retrying()(run.publish)
    return run.report
