"""One attempt at one video, and how it ended."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal

from vsum_core.engine.job import Job
from vsum_core.engine.pipeline import Pipeline, Result
from vsum_core.errors import (
    BadVideo,
    Crashed,
    NoVideo,
    OutOfMemory,
    Refused,
    StepFailed,
    StorageError,
    Unavailable,
    VsumError,
    reason_for,
)
from vsum_core.steps.step import Stage
from vsum_core.storage.retries import retrying

Fault = Literal["file", "no video", "unavailable", "refused", "storage", "memory", "crash", "internal"]

_FAULTS: dict[type[Exception], Fault] = {
    BadVideo: "file",
    NoVideo: "no video",
    Unavailable: "unavailable",
    Refused: "refused",
    StorageError: "storage",
    OutOfMemory: "memory",
    Crashed: "crash",
    Exception: "internal",
}


@dataclass(frozen=True)
class Outcome:
    result: Result
    fault: Fault | None = None
    stage: Stage | None = None
    reason: str | None = None
    traceback: str | None = None

    @classmethod
    def of(cls, error: Exception, stage: Stage, result: Result) -> Outcome:
        fault = next(fault for kind, fault in _FAULTS.items() if isinstance(error, kind))
        error = error if isinstance(error, VsumError) else StepFailed.of(error, stage)
        return cls(result, fault, stage, reason_for(error), getattr(error, "traceback", None))

    @property
    def name(self) -> Literal["summarized", "skipped", "failed"]:
        return "summarized" if not self.fault else "skipped" if self.fault in ("no video", "unavailable") else "failed"


def attempt(job: Job, run_stage: Callable[[Stage], Result]) -> Outcome:
    """Run the stages in order. Whatever goes wrong fails this video alone."""
    result = Result()
    for stage in job.stages:
        try:
            result.add(run_stage(stage))
        except Exception as error:
            return Outcome.of(error, stage, result)
    return Outcome(result)


def attempt_here(job: Job) -> Outcome:
    pipeline = cache(lambda: Pipeline(job))
    return attempt(job, lambda stage: retrying()(pipeline().run, stage))
