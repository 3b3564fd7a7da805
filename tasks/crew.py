"""The processes that do the tasks' work."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self

from vsum_core.job import Job
from vsum_core.pipeline import Work
from vsum_core.workers import Workers


class Crew(Workers):
    """Workers that can start decoding before Prefect is ready, which takes it some seconds."""

    def __init__(self, most: int | None = None) -> None:
        super().__init__(most)
        self._waiting: deque[Job] = deque()
        self._early: dict[str, Future[Work]] = {}
        self._turn = threading.Lock()

    def start_early(self, jobs: Iterable[Job], count: int) -> None:
        """Decode these, `count` at a time, until the first task asks for its video."""
        self._waiting.extend(jobs)
        for _ in range(count):
            threading.Thread(target=self._decode_early, daemon=True).start()

    def claim(self, job: Job) -> Future[Work] | None:
        """The video's early decoding, if there was any."""
        with self._turn:
            self._waiting.clear()
            return self._early.pop(job.source.name, None)

    def _decode_early(self) -> None:
        while True:
            with self._turn:
                if not self._waiting:
                    return
                job = self._waiting.popleft()
                future = self._early[job.source.name] = Future()
            try:
                with self.lease() as worker:
                    future.set_result(worker.run(job, "decode"))
            except Exception as error:
                future.set_exception(error)

    @contextmanager
    def on_duty(self) -> Iterator[Self]:
        """Tasks that are submitted within use this crew, and its processes end with the block."""
        token = CREW.set(self)
        try:
            yield self
        finally:
            self._waiting.clear()
            self.close()
            CREW.reset(token)


# A local run brings its own. On a Dask worker this one serves, and the worker's threads bound its size.
CREW: ContextVar[Crew] = ContextVar("crew", default=Crew())  # noqa: B039
