"""One attempt at one video, and how it ended."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

from vsum_core.errors import BadVideo, Crashed, NoVideo, PassingStorageError, StorageError, Unavailable, reason_for
from vsum_core.graph import Stage
from vsum_core.job import Job
from vsum_core.methods import recipe_for
from vsum_core.pipeline import Pipeline, Work

T = TypeVar("T")
Fault = Literal["file", "no video", "unavailable", "storage", "crash", "internal"]

RETRY_DELAYS_S = (1, 3, 8, 20)

_FAULTS: dict[type[Exception], Fault] = {
    BadVideo: "file",
    NoVideo: "no video",
    Unavailable: "unavailable",
    StorageError: "storage",
    Crashed: "crash",
    Exception: "internal",
}


@dataclass(frozen=True)
class Outcome:
    work: Work
    fault: Fault | None = None
    stage: Stage | None = None
    reason: str | None = None

    @property
    def name(self) -> Literal["summarized", "skipped", "failed"]:
        return "summarized" if not self.fault else "skipped" if self.fault in ("no video", "unavailable") else "failed"


def attempt(job: Job, run_stage: Callable[[Stage], Work]) -> Outcome:
    """Run the stages in order. Whatever goes wrong fails this video alone."""
    work = Work()
    for stage in recipe_for(job.settings).stages:
        try:
            work.add(run_stage(stage))
        except Exception as error:
            fault = next(fault for kind, fault in _FAULTS.items() if isinstance(error, kind))
            return Outcome(work, fault, stage, reason_for(error))
    return Outcome(work)


def attempt_here(job: Job) -> Outcome:
    pipeline = Pipeline(job)
    return attempt(job, lambda stage: patiently(lambda: pipeline.run(stage)))


def patiently(action: Callable[[], T], delays_s: tuple[float, ...] = RETRY_DELAYS_S) -> T:
    """Retry on passing storage faults, for work that is not a Prefect task."""
    for delay_s in delays_s:
        try:
            return action()
        except PassingStorageError:
            time.sleep(delay_s)
    return action()
