"""Counting what a piece of work does."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from threading import get_ident


class Meter:
    """Its traffic, which the cloud bills, and its signs of progress, by which a hang is told from slow work."""

    def __init__(self) -> None:
        self.traffic: Counter[str] = Counter()  # requests, bytes_read and bytes_written
        self.beats = 0
        self.waiting: set[int] = set()  # the threads that are in a request, which has a time limit of its own

    def beat(self) -> None:
        self.beats += 1

    @contextmanager
    def request(self) -> Iterator[None]:
        self.traffic["requests"] += 1
        self.waiting.add(get_ident())
        try:
            yield
        finally:
            self.waiting.discard(get_ident())
