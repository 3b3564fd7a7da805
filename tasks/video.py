"""One task a video, which calls one task a stage."""

from collections.abc import Callable
from functools import cache, partial

from prefect import State, Task, get_run_logger, task
from prefect.states import Completed

from vsum.tasks.retries import RETRIED, UNCACHED
from vsum_core.engine.job import Job
from vsum_core.engine.outcome import Outcome, attempt
from vsum_core.engine.pipeline import Result
from vsum_core.engine.workers import WorkerPool
from vsum_core.errors import VsumError
from vsum_core.steps.step import STAGES, Stage


class VideoFailed(VsumError):
    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome

    def __str__(self) -> str:
        return f"{self.outcome.stage}: {self.outcome.reason}"


def _stage_task(stage: Stage) -> Task:
    @task(name=stage, task_run_name=stage, **RETRIED)
    def run_stage(work: Callable[[], Result]) -> Result | State:
        result = work()
        return result if result.seconds else Completed(name="Cached", data=result)

    run_stage.task_key = f"vsum-{stage}"
    return run_stage


_STAGE_TASKS = {stage: _stage_task(stage) for stage in STAGES}


@task(name="video", task_run_name="{name}", **UNCACHED)
def summarize_video(name: str, job: Job, pool: WorkerPool | None) -> Outcome:
    """A pool cannot travel, so on a cluster there is none, and the worker's own serves."""
    return _run_stages(job, pool)


@cache
def _resident_pool() -> WorkerPool:
    """That of a Dask worker, which outlives its tasks. The worker's threads bound its size."""
    return WorkerPool()


def _run_stages(job: Job, pool: WorkerPool | None) -> Outcome:
    """Apart from its task, because Dask pickles a task's function together with every global that it names."""
    with (pool or _resident_pool()).lease(job) as run:
        outcome = attempt(job, lambda stage: _STAGE_TASKS[stage](partial(run, stage), return_state=True).result())
    if outcome.traceback:
        get_run_logger().error("%s", outcome.traceback)
    if outcome.name == "failed":
        raise VideoFailed(outcome)
    return outcome
