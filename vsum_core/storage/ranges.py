"""A seekable file over ranged requests, which fetches each byte once and hides the wait where it can."""

import os
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future

from vsum_core.storage.meter import Meter
from vsum_core.storage.store import SourceFile

_FIRST_READ = 64 << 10
_LARGEST_READ = 4 << 20
_KEPT_BYTES = 160 << 20


class RangeReader(SourceFile):
    def __init__(self, fetch: Callable[[int, int], bytes], size: int, threads: Executor, meter: Meter) -> None:
        self.size, self.meter, self._fetch, self._threads = size, meter, fetch, threads
        self._position = 0
        self._starts: list[int] = []  # sorted; the parts never overlap
        self._parts: dict[int, tuple[int, Future[bytes]]] = {}  # start: (end, content)
        self._oldest_first: deque[int] = deque()
        self._kept_bytes = 0
        self._unplanned_end, self._unplanned_bytes = 0, 0  # the current run of reads that no hint announced

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self.size}[whence]
        if position < 0:
            return -1
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        if self._position >= self.size:
            return b""
        if self._part_at(self._position) is None:
            self._read_ahead(max(size, _FIRST_READ))
        start = self._part_at(self._position)
        assert start is not None
        try:
            content = self._parts[start][1].result()
        except Exception as error:
            self.fault = error
            self._forget(start)  # so that the next read asks again
            raise
        offset = self._position - start
        chunk = content[offset : offset + size] if size >= 0 else content[offset:]
        self._position += len(chunk)
        return chunk

    def expect(self, start: int, end: int) -> None:
        end = min(end, self.size)
        while start < end:
            if (known := self._part_at(start)) is not None:
                start = self._parts[known][0]
                continue
            place = bisect_right(self._starts, start)
            stop = min(end, start + _LARGEST_READ, *self._starts[place : place + 1])
            self._starts.insert(place, start)
            self._parts[start] = stop, self._threads.submit(self._fetch, start, stop)
            self._oldest_first.append(start)
            self._kept_bytes += stop - start
            start = stop
        while self._kept_bytes > _KEPT_BYTES:
            self._forget(self._oldest_first[0])

    def close(self) -> None:
        for _, content in self._parts.values():
            content.cancel()
        self._parts.clear()
        super().close()

    def _forget(self, start: int) -> None:
        self._oldest_first.remove(start)
        self._starts.remove(start)
        self._kept_bytes -= self._parts.pop(start)[0] - start

    def _part_at(self, position: int) -> int | None:
        place = bisect_right(self._starts, position) - 1
        return self._starts[place] if place >= 0 and position < self._parts[self._starts[place]][0] else None

    def _read_ahead(self, at_least: int) -> None:
        """Fetch as much again as has been read in a row, so a scan takes few requests and a hop wastes little."""
        if not 0 <= self._position - self._unplanned_end < _FIRST_READ:
            self._unplanned_bytes = 0
        length = min(max(at_least, self._unplanned_bytes), 8 * _LARGEST_READ)
        self.expect(self._position, self._position + length)
        self._unplanned_end, self._unplanned_bytes = self._position + length, self._unplanned_bytes + length
