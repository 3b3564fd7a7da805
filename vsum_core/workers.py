"""Reusable processes that run stages, and that can be killed when one hangs."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from multiprocessing.connection import Connection, Pipe

from vsum_core.concurrency import PULSE, SINGLE_THREADED
from vsum_core.errors import Crashed, VsumError, reason_for
from vsum_core.graph import Stage
from vsum_core.job import Job
from vsum_core.pipeline import Pipeline, Work

_BEAT_S = 0.25
_START_S = 120  # for imports on a cold, crowded machine
_READS_VIDEO = ("decode", "export")


class Worker:
    """One process. It is not from `multiprocessing`, which a Dask worker may not use."""

    def __init__(self) -> None:
        self._line, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env=os.environ | SINGLE_THREADED,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the parent, which then kills it
            )
        self._has_spoken = False

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, job: Job, stage: Stage) -> Work:
        stall_s = job.settings.decode.stall_s
        try:
            self._line.send((job, stage))
            while self._line.poll(stall_s if self._has_spoken else _START_S):
                reply, self._has_spoken = self._line.recv(), True
                if isinstance(reply, VsumError | RuntimeError):
                    raise reply
                if reply is not None:
                    return reply
        except (EOFError, OSError):
            code = self._process.wait()
            how = signal.Signals(-code).name if code < 0 else f"exit status {code}"
            raise Crashed(f"its worker process died ({how})") from None
        self.kill()
        raise Crashed(f"it made no progress for {stall_s:g} s, so its worker process was killed")

    def kill(self) -> None:
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # stuck in the kernel, as on a dead network disk
            self._process.wait(5)


class Workers:
    """A pool that starts its processes as they are needed, and replaces those that die."""

    def __init__(self, most: int | None = None) -> None:
        self._places = threading.Semaphore(most) if most else nullcontext()
        self._lock = threading.Lock()
        self._all: list[Worker] = []
        self._idle: list[Worker] = []
        self._is_closed = False

    @contextmanager
    def lease(self) -> Iterator[Worker]:
        """A worker keeps a video's artifacts at hand, so all its stages should go to the same one."""
        with self._places:
            with self._lock:
                if self._is_closed:
                    raise Crashed("the run was stopped")
                self._all, self._idle = ([each for each in some if each.is_alive] for some in (self._all, self._idle))
                if not self._idle:
                    self._idle.append(Worker())
                    self._all += self._idle
                worker = self._idle.pop()
            try:
                yield worker
            finally:
                with self._lock:
                    self._idle.append(worker)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for worker in self._all:
                worker.kill()


def _serve(line: Connection) -> None:
    """The worker's side: run what is asked, and meanwhile send None as a sign of life."""
    sending, parent = threading.Lock(), os.getppid()
    stage: Stage | None = None

    def beat() -> None:
        seen = -1
        with suppress(OSError):
            while os.getppid() == parent:
                # Only decoders hang. In the other stages, being alive is progress enough.
                if stage and (stage not in _READS_VIDEO or PULSE.count != seen or PULSE.waiting):
                    seen = PULSE.count
                    with sending:
                        line.send(None)
                threading.Event().wait(_BEAT_S)
        os._exit(0)

    threading.Thread(target=beat, daemon=True).start()
    pipeline = None
    while True:
        job, stage = line.recv()
        reply: Work | Exception
        try:
            if pipeline is None or pipeline.job != job or stage == "decode":
                pipeline = Pipeline(job)
            reply = pipeline.run(stage)
        except Exception as error:
            reply = error if isinstance(error, VsumError) else RuntimeError(reason_for(error))
        if stage == "render":
            pipeline = None
        stage = None
        with sending:
            line.send(reply)


if __name__ == "__main__":
    with suppress(EOFError, OSError):
        _serve(Connection(int(sys.argv[1])))
    os._exit(0)
