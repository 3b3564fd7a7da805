"""What vsum asks of a place that holds files."""

import io
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from typing import IO, Any, NamedTuple

from vsum_core.errors import StorageError

# What this process has asked of S3, which is what the cloud bills: requests, bytes_read and bytes_written.
TRAFFIC: Counter[str] = Counter()


class Entry(NamedTuple):
    name: str  # relative to the store
    size: int
    token: str  # changes when the content does: an ETag, or the modification time
    modified: float  # seconds since the epoch
    cold: bool = False


class SourceFile(io.RawIOBase):
    """A large file, open for reading.

    FFmpeg can take a failed read for the end of the file, so the first fault is kept for the caller to raise.
    """

    size: int
    fault: BaseException | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def raise_fault(self) -> None:
        if self.fault:
            raise self.fault from None

    def expect(self, start: int, end: int) -> None:
        """Hint that these bytes will be read soon."""


class Store(ABC):
    """Files by name, with `/` between folders. Every fault is a `StorageError`."""

    def __init__(self, url: str) -> None:
        self.url = url

    def locate(self, name: str) -> str:
        return f"{self.url.rstrip('/')}/{name}" if name else self.url

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """A file's content, or None where there is no such file."""

    def read_all(self, names: Iterable[str]) -> Iterator[bytes | None]:
        return map(self.read, names)

    @abstractmethod
    def open(self, name: str, size: int) -> SourceFile:
        """A large file, to be read in parts. Opening or reading raises `FileNotFoundError` if it is gone."""

    @abstractmethod
    def stat(self, name: str) -> Entry | None: ...

    @abstractmethod
    def list(self, folder: str = "", *, after: str = "") -> Iterator[Entry]:
        """The files in a folder and below it whose names sort past `after`."""

    def walk(
        self, folder: str = "", enter: Callable[[str], bool] = lambda name: True
    ) -> Iterator[Entry | StorageError]:
        """Like `list`, but it passes over folders that `enter` declines, and goes on past those it cannot read."""
        enters, entries = cache(enter), self.list(folder)
        while entry := next(entries, None):
            folders = (entry.name[:end] for end, letter in enumerate(entry.name) if letter == "/")
            if (declined := next((name for name in folders if not enters(name)), None)) is None:
                yield entry
            else:
                entries = self.list(folder, after=max(f"{declined}/\U0010ffff", entry.name))

    @abstractmethod
    def write(self, name: str, content: bytes | IO[bytes]) -> None:
        """Make or replace a file, atomically."""

    def write_all(self, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            self.write(name, content)

    @abstractmethod
    def delete(self, names: Iterable[str]) -> None:
        """Delete those of the files that exist."""

    @abstractmethod
    def hold(self, folder: str) -> AbstractContextManager[bool]:
        """Keep other processes from holding a folder, where the store can; yields whether it can."""

    def sweep(self) -> None:  # noqa: B027 - only a store that stages its writes has anything to do
        """Delete what killed writers left behind."""
