"""Files on a web server, which can be read but neither listed nor written."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache

import httpx

from vsum_core.errors import StorageError
from vsum_core.storage.local import LocalSource
from vsum_core.storage.locations import split_query
from vsum_core.storage.meter import Meter
from vsum_core.storage.remote import RemoteStore, may_pass
from vsum_core.storage.store import Entry, SourceFile

_TIMEOUT_S = 60


@cache
def _client(pid: int) -> httpx.Client:
    return httpx.Client(headers={"Accept-Encoding": "identity"}, follow_redirects=True, timeout=_TIMEOUT_S)


class WebStore(RemoteStore):
    can_list = False

    def __init__(self, url: str, meter: Meter) -> None:
        plain, self._query = split_query(url)
        super().__init__(plain, meter)

    @contextmanager
    def _ask(self, name: str, start: int | None = None, end: int | None = None) -> Iterator[httpx.Response]:
        """Always by GET, since a signed URL allows nothing else."""
        headers = {"Range": f"bytes={start or 0}-{end - 1}"} if end else {}
        with _client(os.getpid()).stream("GET", self.locate(name) + self._query, headers=headers) as response:
            yield response.raise_for_status()

    def _get(self, name: str, start: int | None, end: int | None) -> bytes:
        with self._ask(name, start, end) as response:
            content = response.read()
        return content if response.status_code == httpx.codes.PARTIAL_CONTENT else content[start:end]

    def stat(self, name: str) -> Entry | None:
        with suppress(FileNotFoundError), self._request("read", name), self._ask(name) as response:
            headers = response.headers
            if headers.get("Content-Type", "").startswith("text/html"):
                raise StorageError(f"{self.locate(name)} is a web page; give the address of each video")
            if "Content-Length" not in headers:
                raise StorageError(f"cannot read {self.locate(name)}: the server does not say how large it is")
            modified = headers.get("Last-Modified", "")
            modified_s = mktime_tz(date) if (date := parsedate_tz(modified)) else None
            return Entry(name, int(headers["Content-Length"]), headers.get("ETag", modified), modified_s=modified_s)
        return None

    def open(self, name: str, size: int) -> SourceFile:
        """From a server that sends no ranges, the whole file is fetched into a temporary one."""
        with self._request("read", name), self._ask(name, 0, min(size, 1)) as response, ExitStack() as on_fault:
            if response.status_code == httpx.codes.PARTIAL_CONTENT:
                return super().open(name, size)
            file = on_fault.enter_context(tempfile.TemporaryFile())
            file.writelines(response.iter_bytes())
            self.meter.traffic["bytes_read"] += file.tell()
            file.seek(0)
            on_fault.pop_all()
        return LocalSource(self.locate(name), file, size, self.meter)

    def _diagnose(self, error: Exception) -> tuple[str, bool]:
        if not isinstance(error, httpx.HTTPStatusError):
            return str(error) or type(error).__name__, isinstance(error, httpx.TransportError)
        if (status := error.response.status_code) in (httpx.codes.NOT_FOUND, httpx.codes.GONE):
            raise FileNotFoundError from None
        return f"the server answered {status} ({error.response.reason_phrase})", may_pass(status)

    def list(self, folder: str = "", *, after: str = "") -> Iterator[Entry]:
        raise StorageError(f"cannot list {self.locate(folder)}: a web server has no listing")

    def _put(self, name: str, body: bytes, content_type: str) -> None:
        raise StorageError(f"cannot write {self.locate(name)}: vsum only reads from web servers")

    def _remove(self, name: str) -> None:
        raise StorageError(f"cannot delete {self.locate(name)}: vsum only reads from web servers")
