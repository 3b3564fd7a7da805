"""A store at any other URL that fsspec knows."""

import os
import posixpath
import re
import threading
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any

import fsspec
from pydantic import TypeAdapter, ValidationError

from vsum_core.errors import UsageError
from vsum_core.storage.locations import scheme_of, without_scheme
from vsum_core.storage.meter import Meter
from vsum_core.storage.options import StorageOptions
from vsum_core.storage.remote import RemoteStore, may_pass
from vsum_core.storage.store import STAGED, Entry

_GOOGLE, _AZURE = ("gs", "gcs"), ("az", "abfs", "abfss")
# What file systems call a fact that changes with a file's content, the surest first.
_DATES = ("mtime", "modify", "last_modified", "modified", "updated", "created")
_TOKENS = ("generation", "etag", "ETag", "sha", *_DATES)
_DATE = TypeAdapter(datetime)


def _arguments(scheme: str, options: StorageOptions) -> dict[str, Any]:
    """The options under the names that a file system has for them."""
    arguments: dict[str, Any] = {}
    if scheme in _GOOGLE:
        arguments = {"endpoint_url": options.endpoint, "token": options.anonymous and "anon"}
        arguments |= {"project": options.project, "requester_pays": options.requester_pays}
    elif scheme in _AZURE:
        arguments = {"account_name": options.account, "anon": options.anonymous}
    return {name: value for name, value in arguments.items() if value}


@cache
def _connect(top: str, options: StorageOptions, pid: int) -> tuple[Any, str, AbstractContextManager]:
    """A file system, its path for the top of a bucket or host, and the lock that one with a single connection needs."""
    arguments = _arguments(scheme_of(top), options)
    system, path = fsspec.url_to_fs(top, skip_instance_cache=True, use_listings_cache=False, **arguments)
    return system, path, nullcontext() if system.async_impl else threading.Lock()


class GenericStore(RemoteStore):
    def __init__(self, url: str, meter: Meter, options: StorageOptions) -> None:
        super().__init__(url, meter)
        self._scheme, self._options = scheme_of(url), options
        host, _, self._prefix = url.partition("://")[2].partition("/")
        self._top = f"{self._scheme}://{host}"
        try:
            fsspec.get_filesystem_class(self._scheme)
        except ImportError as error:
            package = (getattr(error.__cause__, "name", None) or "").partition(".")[0]
            advice = f"the package {package}; install it with: pip install {package}" if package else f"more: {error}"
            raise UsageError(f"{self._scheme}:// needs {advice}") from None
        except ValueError:
            raise UsageError(f"{self._scheme}:// is not supported: fsspec knows no such protocol") from None

    @contextmanager
    def _at(self, name: str) -> Iterator[tuple[Any, str]]:
        """The file system, and its path for a name."""
        system, top, turn = _connect(self._top, self._options, os.getpid())
        with turn:
            yield system, posixpath.join(top, self._prefix, name).rstrip("/") or "/"

    def _get(self, name: str, start: int | None, end: int | None) -> bytes:
        with self._at(name) as (system, path):
            return system.cat_file(path, start=start, end=end)

    def _put(self, name: str, body: bytes, content_type: str) -> None:
        with self._at(name) as (system, path):
            if self._scheme in _GOOGLE:
                system.pipe_file(path, body, content_type=content_type)
            elif self._scheme in _AZURE:
                system.pipe_file(path, body, content_settings={"content_type": content_type})
            else:  # only object stores are known to write a file at a stroke
                system.makedirs(folder := posixpath.dirname(path), exist_ok=True)
                system.pipe_file(staged := f"{folder}/{uuid.uuid4().hex}{STAGED}", body)
                system.mv(staged, path)

    def _remove(self, name: str) -> None:
        with self._at(name) as (system, path):
            if system.async_impl or system.exists(path):  # not all say in the same way that a file is missing
                system.rm_file(path)

    def _diagnose(self, error: Exception) -> tuple[str, bool]:
        if isinstance(error, FileNotFoundError):
            raise error
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        is_lasting = isinstance(error, PermissionError | ValueError | TypeError | NotImplementedError)
        return " ".join(str(error).split()) or type(error).__name__, (
            may_pass(status) if isinstance(status, int) else not is_lasting
        )

    def stat(self, name: str) -> Entry | None:
        with suppress(FileNotFoundError), self._request("read", name), self._at(name) as (system, path):
            return _entry(name, facts) if (facts := system.info(path))["type"] == "file" else None
        return None

    def list(self, folder: str = "", *, after: str = "") -> Iterator[Entry]:
        entries = []
        # Unless told otherwise, fsspec takes a folder that it cannot read for an empty one.
        strictly = {} if self._scheme in _GOOGLE + _AZURE else {"on_error": "raise"}
        with suppress(FileNotFoundError), self._request("list", folder), self._at(folder) as (system, path):
            start = without_scheme(path) + "/" if path != "/" else ""
            for found, facts in system.find(path, detail=True, **strictly).items():
                if facts["type"] == "file" and (found := found.lstrip("/")).startswith(start) and found[-1] != "/":
                    entries.append(_entry(posixpath.join(folder, found.removeprefix(start)), facts))
        return (entry for entry in sorted(entries) if entry.name > after)


def _entry(name: str, facts: dict[str, Any]) -> Entry:
    token = next((facts[each] for each in _TOKENS if facts.get(each)), "")
    date = next((facts[each] for each in _DATES if facts.get(each)), None)
    return Entry(name, int(facts["size"]), str(token).strip('"'), modified_s=_seconds(date))


def _seconds(date: Any) -> float | None:
    """Each file system has its own kind of date. FTP's is digits alone, in UTC."""
    with suppress(ValidationError):
        date = _DATE.validate_python(re.sub(r"^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)", r"\1-\2-\3T\4:\5:\6", str(date)))
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    return None
