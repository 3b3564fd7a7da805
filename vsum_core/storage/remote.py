"""What the stores on other machines share: ranged reading, and many requests at once."""

import mimetypes
import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import IO

from vsum_core.concurrency import ahead
from vsum_core.errors import PassingStorageError, Refused, StorageError, VsumError, without_secrets
from vsum_core.storage.ranges import RangeReader
from vsum_core.storage.store import SourceFile, Store

CONNECTIONS = 16

_TYPES = mimetypes.MimeTypes()  # Python's own table, which unlike the system's is the same on every machine
_TYPES.add_type("image/webp", ".webp")
_TYPES.add_type("text/vtt", ".vtt")


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CONNECTIONS)


os.register_at_fork(after_in_child=_threads.cache_clear)


def may_pass(status: int) -> bool:
    """Whether a request that got this HTTP status is worth repeating."""
    return status >= 500 or status in (408, 429)


class RemoteStore(Store):
    is_shared = True

    @abstractmethod
    def _get(self, name: str, start: int | None, end: int | None) -> bytes: ...

    @abstractmethod
    def _put(self, name: str, body: bytes, content_type: str) -> None: ...

    @abstractmethod
    def _remove(self, name: str) -> None: ...

    @abstractmethod
    def _diagnose(self, error: Exception) -> tuple[str, bool]:
        """A fault in words, and whether it may pass. For a missing file it raises `FileNotFoundError`."""

    @contextmanager
    def _request(self, action: str, name: str) -> Iterator[None]:
        with self.meter.request():
            try:
                yield
            except VsumError:
                raise
            except Exception as error:
                message, is_passing = self._diagnose(error)
                kind = PassingStorageError if is_passing else Refused if action == "read" else StorageError
                raise kind(without_secrets(f"cannot {action} {self.locate(name)}: {message}")) from None

    def _fetch(self, name: str, start: int | None = None, end: int | None = None) -> bytes:
        with self._request("read", name):
            content = self._get(name, start, end)
        self.meter.traffic["bytes_read"] += len(content)
        return content

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._fetch(name)
        return None

    def read_all(self, names: Iterable[str]) -> Iterator[bytes | None]:
        return (each.result() for each in ahead((_threads().submit(self.read, name) for name in names), CONNECTIONS))

    def open(self, name: str, size: int) -> SourceFile:
        return RangeReader(partial(self._fetch, name), size, _threads(), self.meter)

    def write(self, name: str, content: bytes | IO[bytes], *, durable: bool = False) -> None:
        body = content if isinstance(content, bytes) else content.read()
        try:
            with self._request("write", name):
                # Without its type, a browser downloads a page from a bucket and does not show it.
                self._put(name, body, _TYPES.guess_type(name)[0] or "application/octet-stream")
        except FileNotFoundError:
            raise StorageError(f"cannot write {self.locate(name)}: there is no such bucket or folder") from None
        self.meter.traffic["bytes_written"] += len(body)

    def write_all(self, files: dict[str, bytes]) -> None:
        for _ in _threads().map(self.write, files, files.values()):
            pass

    def delete(self, names: Iterable[str]) -> None:
        def delete_one(name: str) -> None:
            with suppress(FileNotFoundError), self._request("delete", name):
                self._remove(name)

        for _ in _threads().map(delete_one, names):
            pass
