"""Where the video tasks run: on this machine's threads, or on a Dask cluster."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from prefect.futures import PrefectFuture
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from vsum.flows.events import announce
from vsum.tasks.video import VideoFailed, summarize_video
from vsum_core.archive.run import Run
from vsum_core.concurrency import as_they_end
from vsum_core.engine.job import Job
from vsum_core.engine.outcome import Outcome
from vsum_core.engine.pipeline import Result
from vsum_core.engine.workers import WorkerPool
from vsum_core.errors import UsageError, printable


@dataclass(frozen=True)
class Runner:
    tasks: TaskRunner
    window: Callable[[], int]  # how many videos to keep in flight
    threads: int  # for each video
    pool: WorkerPool | None = None

    def map_videos(self, run: Run) -> None:
        def submit(job: Job) -> PrefectFuture:
            return self.tasks.submit(
                summarize_video, {"name": printable(job.source.name), "job": job, "pool": self.pool}
            )

        for job, done in as_they_end(submit, run.jobs(self.threads), self.window):
            run.record(job, outcome := _outcome(job, done))
            announce(job, outcome)


def _outcome(job: Job, future: PrefectFuture) -> Outcome:
    try:
        return future.result()
    except VideoFailed as failure:
        return failure.outcome
    except Exception as error:  # the task itself was lost, as with its Dask worker
        return Outcome.of(error, job.stages[0], Result())


@contextmanager
def local_runner(pool: WorkerPool | None, workers: int, threads: int) -> Iterator[Runner]:
    # The pool goes first, on Ctrl-C too: the threads cannot end while their workers live.
    tasks: TaskRunner = ThreadPoolTaskRunner(max_workers=workers)
    with tasks, pool or WorkerPool() as pool:
        yield Runner(tasks, lambda: workers, threads, pool)


@contextmanager
def dask_runner(address: str) -> Iterator[Runner]:
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise UsageError("--scheduler needs vsum's dask extra; install it with: pip install '.[dask]'") from None

    with DaskTaskRunner(address=address, client_kwargs={"timeout": 10}) as tasks:
        try:
            client = tasks.client
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot reach the Dask scheduler at {address}: {error}") from None
        # A little more than the cluster can run, so that no worker waits, and one that joins finds work.
        yield Runner(tasks, lambda: math.ceil(1.25 * sum(client.nthreads().values())) + 1, threads=1)
