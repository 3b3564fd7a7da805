"""Cores and threads."""

import math
import os
import queue
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

# For a process's environment: vsum runs videos side by side, so libraries' own thread pools only get in the way.
SINGLE_THREADED = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


def single_threaded() -> AbstractContextManager:
    """One thread for BLAS and OpenMP: more would fight the other workers, and would round sums differently."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(1)
def _thread_pools(imported: int) -> ThreadpoolController:
    """Finding the pools takes milliseconds, and only an import can add one."""
    import numpy as np  # only now, since the command line sets SINGLE_THREADED before NumPy loads

    # OpenBLAS ends the process if it cannot get its buffer, so it gets that now, before a video takes the memory.
    np.ones((256, 256)) @ np.ones((256, 256))
    return ThreadpoolController()


def usable_cores() -> int:
    """The cores that this process may use, a container's CPU quota included."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota_file = Path("/sys/fs/cgroup/cpu.max")
    quota, period = quota_file.read_text().split() if quota_file.exists() else ("max", "")
    return cores if quota == "max" else min(cores, math.ceil(int(quota) / int(period)))


def share_cores(workers: int | None, videos: int) -> tuple[int, int]:
    """How many videos to work on at once, and with how many threads each. A few long videos get every core."""
    cores = usable_cores()
    # In a long queue, a spare worker fills the moments in which the others wait for the store.
    at_once = max(1, min(workers or cores + (videos > 20 * cores), videos))
    # A second thread costs little, and takes up the cores that are left over when only long videos remain.
    return at_once, 1 if workers == 1 and videos > 1 else min(cores, 2 * math.ceil(cores / at_once))


def as_they_end[T](
    submit: Callable[[T], Any], items: Iterator[T], window: Callable[[], int]
) -> Iterator[tuple[T, Any]]:
    """Each item with its finished future. An item is taken only when fewer than `window()` are in flight."""
    ended: queue.SimpleQueue[tuple[T, Any]] = queue.SimpleQueue()
    in_flight = 0
    while True:
        while in_flight < window() and (item := next(items, None)):
            submit(item).add_done_callback(partial(lambda item, done: ended.put((item, done)), item))
            in_flight += 1
        if not in_flight:
            return
        yield ended.get()
        in_flight -= 1


def ahead[T](items: Iterable[T], count: int) -> Iterator[T]:
    """Yield the same items, each only after `count` more have been made, so that what they started can run."""
    waiting: deque[T] = deque()
    for item in items:
        waiting.append(item)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting


def thread_map[T, R](function: Callable[[T], R], items: Iterable[T], threads: int) -> Generator[R]:
    """`map` on threads, which reads `items` only a little ahead."""
    if threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        for future in ahead((pool.submit(function, item) for item in items), 2 * threads):
            yield future.result()
