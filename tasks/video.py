"""One task a video, which calls one task a stage."""

from concurrent.futures import Future, wait
from typing import Any

from prefect import State, Task, task
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed

from vsum.tasks.crew import CREW
from vsum_core.errors import PassingStorageError, VsumError
from vsum_core.graph import STAGES, Stage
from vsum_core.job import Job
from vsum_core.outcome import RETRY_DELAYS_S, Outcome, attempt
from vsum_core.pipeline import Work
from vsum_core.workers import Worker

# The store is the cache. Prefect's would stay a hit after a file is deleted, and would pickle results.
_UNCACHED: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False}


class Order:
    """A job as a task's parameter: a plain object, since Prefect walks through every dataclass that it is given."""

    def __init__(self, job: Job, worker: Worker | None = None, early: Future[Work] | None = None) -> None:
        self.job, self.worker, self.early = job, worker, early


class VideoFailed(VsumError):
    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome

    def __str__(self) -> str:
        return f"{self.outcome.stage}: {self.outcome.reason}"


def _may_pass(task: Task, run: Any, state: State) -> bool:
    return isinstance(state.result(raise_on_failure=False), PassingStorageError)


def _stage_task(stage: Stage) -> Task:
    @task(
        name=stage,
        task_run_name=stage,
        retries=len(RETRY_DELAYS_S),
        retry_delay_seconds=list(RETRY_DELAYS_S),
        retry_condition_fn=_may_pass,
        **_UNCACHED,
    )
    def run_stage(order: Order) -> Work | State:
        assert order.worker
        early, order.early = order.early, None
        work = early.result() if early else order.worker.run(order.job, stage)
        return work if work.seconds else Completed(name="Cached", data=work)

    run_stage.task_key = f"vsum-{stage}"
    return run_stage


STAGE_TASKS = {stage: _stage_task(stage) for stage in STAGES}


@task(name="video", task_run_name="{name}", **_UNCACHED)
def summarize_video(name: str, order: Order) -> Outcome:
    return _run_stages(order)


def _run_stages(order: Order) -> Outcome:
    """Apart from its task, because Dask pickles a task's function together with every global that it names."""
    crew = CREW.get()
    if early := crew.claim(order.job):
        wait([early])
    with crew.lease() as worker:
        staged = Order(order.job, worker, early)
        outcome = attempt(order.job, lambda stage: STAGE_TASKS[stage](staged, return_state=True).result())
    if outcome.name == "failed":
        raise VideoFailed(outcome)
    return outcome
