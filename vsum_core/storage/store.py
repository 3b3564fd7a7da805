"""What vsum asks of a place that holds files."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from typing import IO, Any, ClassVar, NamedTuple

from vsum_core.errors import StorageError, printable
from vsum_core.storage.locations import folders_on, join
from vsum_core.storage.meter import Meter

STAGED = ".vsum-part"  # ends the name of a file that is still being written


class Entry(NamedTuple):
    name: str  # relative to the store
    size: int
    token: str  # changes when the content does: an ETag, or the modification time
    cold: bool = False
    modified_s: float | None = None  # since 1970


class SourceFile(io.RawIOBase):
    """A large file, open for reading.

    FFmpeg can take a failed read for the end of the file, so the first fault is kept for the caller to raise.
    """

    size: int
    meter: Meter
    fault: BaseException | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def read_at(self, start: int, size: int) -> bytes:
        """That many bytes, unless the file ends first."""
        self.seek(start)
        content = b""
        while len(content) < size and (chunk := self.read(size - len(content))):
            content += chunk
        return content

    def raise_fault(self) -> None:
        if self.fault:
            raise self.fault from None

    def expect(self, start: int, end: int) -> None:
        """Hint that these bytes will be read soon."""


class Store(ABC):
    """Files by name, with `/` between folders. Every fault is a `StorageError`."""

    is_shared: ClassVar[bool] = False  # whether other machines reach it under the same URL
    can_list: ClassVar[bool] = True
    listing_limit: ClassVar[int | None] = None  # the most files that are worth listing every night

    def __init__(self, url: str, meter: Meter) -> None:
        self.url, self.meter = url, meter

    def locate(self, name: str) -> str:
        return join(self.url, name)

    def storable(self, name: str) -> str:
        """The nearest name that this store can hold."""
        return printable(name)

    def exists(self) -> bool:
        """False only where the store can tell a missing folder from an empty one."""
        return self.can_list

    def is_surely_deleted(self, name: str) -> bool:
        """Whether a file that is not listed is gone, and not just out of sight."""
        return True

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """A file's content, or None where there is no such file."""

    def read_all(self, names: Iterable[str]) -> Iterator[bytes | None]:
        return map(self.read, names)

    @abstractmethod
    def open(self, name: str, size: int) -> SourceFile:
        """A large file, to be read in parts. Opening or reading raises `FileNotFoundError` if it is gone."""

    def read_part(self, entry: Entry, start: int, size: int) -> bytes:
        with suppress(FileNotFoundError), self.open(entry.name, entry.size) as file:
            return file.read_at(start, size)
        return b""

    @abstractmethod
    def stat(self, name: str) -> Entry | None: ...

    @abstractmethod
    def list(self, folder: str = "", *, after: str = "") -> Iterator[Entry]:
        """The files in a folder and below it whose names sort past `after`."""

    def list_hashed(self, folder: str) -> Iterator[Entry]:
        """At least the files in a large folder whose paths there start with two hexadecimal digits."""
        return self.list(folder)

    def walk(
        self, folder: str = "", enter: Callable[[str], bool] = lambda name: True
    ) -> Iterator[Entry | StorageError]:
        """Like `list`, but it passes over folders that `enter` declines, and goes on past those it cannot read."""
        enters = cache(enter)
        return (entry for entry in self.list(folder) if declined_folder(entry.name, enters) is None)

    @abstractmethod
    def write(self, name: str, content: bytes | IO[bytes], *, durable: bool = False) -> None:
        """Make or replace a file, atomically. A durable one is whole, old or new, even after a power cut."""

    def make_durable(self, names: Iterable[str]) -> None:  # noqa: B027 - a server sees to that before it answers
        """Wait until files that were written would survive a power cut."""

    def move(self, name: str, new_name: str) -> None:
        """Rename a file, if it exists."""
        if (content := self.read(name)) is not None:
            self.write(new_name, content)
            self.delete([name])

    def write_all(self, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            self.write(name, content)

    @abstractmethod
    def delete(self, names: Iterable[str]) -> None:
        """Delete those of the files that exist."""

    def hold(self, folder: str) -> AbstractContextManager[bool]:
        """Keep other processes from holding a folder, where the store can; yields whether it can."""
        return nullcontext(False)

    def sweep(self) -> None:  # noqa: B027 - only a store that stages its writes has anything to do
        """Delete what killed writers left behind."""


def declined_folder(name: str, enter: Callable[[str], bool]) -> str | None:
    """The outermost folder on a file's path that `enter` declines."""
    return next((folder for folder in folders_on(name) if not enter(folder)), None)
