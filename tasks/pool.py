"""The processes that do the tasks' work."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import cache

from vsum_core.engine.job import Job
from vsum_core.engine.pipeline import Result
from vsum_core.engine.workers import WorkerPool
from vsum_core.steps.step import Stage


class EagerPool(WorkerPool):
    """It can run some jobs' first stages before they are asked for, as Prefect takes seconds to start."""

    def __init__(self, most: int, likely: Iterable[Job]) -> None:
        super().__init__(most)
        self._waiting = deque(likely)
        self._early: dict[str, tuple[Job, Future[Result]]] = {}
        self._turn = threading.Lock()
        for _ in range(most):
            threading.Thread(target=self._work_ahead, daemon=True).start()

    def _work_ahead(self) -> None:
        while True:
            with self._turn:
                if not self._waiting:
                    return
                job, future = self._waiting.popleft(), Future[Result]()
                self._early[job.source.name] = job, future
            try:
                with super().lease(job) as run_stage:
                    future.set_result(run_stage(job.stages[0]))
            except Exception as error:
                future.set_exception(error)

    @contextmanager
    def lease(self, job: Job) -> Iterator[Callable[[Stage], Result]]:
        """The first lease ends the working ahead."""
        with self._turn:
            self._waiting.clear()
            guess, future = self._early.pop(job.source.name, (None, None))
        early = [future] if future and guess == job else []
        wait(early)
        with super().lease(job) as run_stage:
            yield lambda stage: early.pop().result() if early else run_stage(stage)


@cache
def resident_pool() -> WorkerPool:
    """That of a Dask worker, which outlives its tasks. The worker's threads bound its size."""
    return WorkerPool()
