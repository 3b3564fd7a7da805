"""Reusable processes that run stages, and that can be killed when one hangs."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Self

from vsum_core.concurrency import SINGLE_THREADED
from vsum_core.engine.job import Job
from vsum_core.engine.outcome import Outcome, attempt
from vsum_core.engine.pipeline import Pipeline, Result
from vsum_core.errors import Crashed, OutOfMemory, StepFailed, VsumError
from vsum_core.settings.general import Watchdog
from vsum_core.steps.step import Stage
from vsum_core.storage.retries import retrying

_BEAT_S = 0.25
_START_S = 120  # for imports on a cold, crowded machine


def _spawn(line: Connection) -> subprocess.Popen:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(line.fileno())],
        pass_fds=[line.fileno()],
        env=os.environ | SINGLE_THREADED,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C is for the parent, which then kills it
    )


class _Fork:
    """A copy of this process, which need not spend a second on imports. It answers as a Popen does."""

    def __init__(self, line: Connection) -> None:
        self._process = multiprocessing.get_context("fork").Process(target=self._detach_and_serve, args=(line,))
        self._process.start()

    @staticmethod
    def _detach_and_serve(line: Connection) -> None:
        os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        _main(line)

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self, timeout: float | None = None) -> int:
        self._process.join(timeout)
        return self.poll() or 0

    def kill(self) -> None:
        self._process.kill()


class Worker:
    """One process. It is started as a program of its own, since a Dask worker may not use `multiprocessing`."""

    def __init__(self, *, forked: bool = False) -> None:
        self._line, theirs = Pipe()
        with theirs:
            self._process = _Fork(theirs) if forked else _spawn(theirs)
        self._has_spoken = False

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, job: Job, stage: Stage) -> Result:
        stall_s = Watchdog.chosen(job.choices).stall_s
        try:
            self._line.send((job, stage))
            while self._line.poll(stall_s if self._has_spoken else _START_S):
                reply, self._has_spoken = self._line.recv(), True
                if isinstance(reply, VsumError):
                    raise reply
                if reply is not None:
                    return reply
        except EOFError, OSError:
            code = self._process.wait()
            if code == -signal.SIGKILL:  # no decoder dies so of itself
                raise OutOfMemory("its worker process died (SIGKILL), as when memory runs out") from None
            how = signal.Signals(-code).name if code < 0 else f"exit status {code}"
            raise Crashed(f"its worker process died ({how})") from None
        self.kill()
        raise Crashed(f"it made no progress for {stall_s:g} s, so its worker process was killed")

    def kill(self) -> None:
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # stuck in the kernel, as on a dead network disk
            self._process.wait(5)


class WorkerPool:
    """It starts its processes as they are needed, and replaces those that die."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._all: list[Worker] = []
        self._idle: list[Worker] = []
        self._is_closed = False

    def fork(self, count: int) -> None:
        """Start some workers now, as copies of this process. That is safe only while it has one thread."""
        if sys.platform == "linux" and threading.active_count() == 1:
            self._idle += [Worker(forked=True) for _ in range(count)]
            self._all += self._idle

    def attempt(self, job: Job) -> Outcome:
        with self.lease(job) as run_stage:
            return attempt(job, partial(retrying(), run_stage))

    @contextmanager
    def lease(self, job: Job) -> Iterator[Callable[[Stage], Result]]:
        """Runs the job's stages, all on one worker, which keeps the video's artifacts at hand."""
        with self._lock:
            if self._is_closed:
                raise Crashed("the run was stopped")
            for dead in [each for each in self._idle if not each.is_alive]:
                self._idle.remove(dead)
                self._all.remove(dead)
            if not self._idle:
                self._idle.append(Worker())
                self._all += self._idle
            worker = self._idle.pop()
        try:
            yield partial(worker.run, job)
        finally:
            with self._lock:
                self._idle.append(worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._is_closed = True
            for worker in self._all:
                worker.kill()


def _serve(line: Connection) -> None:
    """The worker's side: run what is asked, and meanwhile send None as a sign of life."""
    sending, parent, is_busy = threading.Lock(), os.getppid(), threading.Event()
    pipeline: Pipeline | None = None

    def beat() -> None:
        seen = None
        with suppress(OSError):
            while os.getppid() == parent:
                # Outside the steps that need the watchdog, being alive is progress enough.
                current = pipeline
                step = current and current.running
                now = (step, current.meter.beats) if current and step and step.watchdog else None
                if is_busy.is_set() and (now is None or now != seen or (current and current.meter.waiting)):
                    with sending:
                        line.send(None)
                seen = now
                threading.Event().wait(_BEAT_S)
        os._exit(0)

    threading.Thread(target=beat, daemon=True).start()
    while True:
        job, stage = line.recv()
        is_busy.set()
        reply: Result | VsumError
        try:
            if pipeline is None or pipeline.job != job or stage == job.stages[0]:
                pipeline = Pipeline(job)
            reply = pipeline.run(stage)
        except Exception as error:
            reply = error if isinstance(error, VsumError) else StepFailed.of(error, stage)
        if stage == job.stages[-1]:
            pipeline = None
        is_busy.clear()
        with sending:
            line.send(reply)


def _main(line: Connection) -> None:
    with suppress(EOFError, OSError):
        _serve(line)
    os._exit(0)


if __name__ == "__main__":
    _main(Connection(int(sys.argv[1])))
