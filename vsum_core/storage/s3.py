"""A store under an S3 prefix."""

import mimetypes
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cache, partial
from threading import get_ident
from typing import IO, Any

import aiobotocore.session
import s3fs
from botocore.exceptions import BotoCoreError, ClientError, ConnectionError, HTTPClientError

from vsum_core.concurrency import PULSE, ahead
from vsum_core.errors import PassingStorageError, StorageError, Unavailable, without_secrets
from vsum_core.storage.ranges import RangeReader
from vsum_core.storage.store import TRAFFIC, Entry, SourceFile, Store

_VARIABLES = [f"AWS_{name}" for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "PROFILE", "ENDPOINT_URL")]
_CONNECTIONS = 16
_COLD_CLASSES = {"GLACIER", "DEEP_ARCHIVE"}
_PASSING_CODES = {"RequestTimeout", "SlowDown", "BadDigest", "IncompleteBody"}


def _file_system() -> s3fs.S3FileSystem:
    """One for each process and set of AWS variables: it survives neither a fork nor a change of keys."""
    return _connect(os.getpid(), *map(os.environ.get, _VARIABLES))


@cache
def _connect(*identity: object) -> s3fs.S3FileSystem:
    def parse_time(text: str) -> datetime:
        return datetime.fromisoformat(text) if text[0].isdigit() else parsedate_to_datetime(text)

    session = aiobotocore.session.AioSession()
    # botocore's general date parser takes most of the time of a large listing.
    session.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=parse_time)
    config = {"retries": {"max_attempts": 3, "mode": "standard"}, "max_pool_connections": _CONNECTIONS}
    system = s3fs.S3FileSystem(
        session=session, skip_instance_cache=True, use_listings_cache=False, config_kwargs=config, max_concurrency=1
    )
    system.retries = 2  # the tasks retry too, and more patiently
    return system


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_CONNECTIONS)


os.register_at_fork(after_in_child=_threads.cache_clear)


@contextmanager
def _request(action: str, url: str) -> Iterator[None]:
    """Count a request, and sort its fault. A missing object stays a `FileNotFoundError`."""
    TRAFFIC["requests"] += 1
    PULSE.waiting.add(get_ident())
    try:
        yield
    except Exception as error:
        cause = error.__cause__ if isinstance(error.__cause__, ClientError) else error
        if isinstance(cause, ClientError):
            code = cause.response.get("Error", {}).get("Code", "")
            status = cause.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            if code == "InvalidObjectState":
                raise Unavailable("it is in cold storage") from None
            if status == 404 and code != "NoSuchBucket":
                raise FileNotFoundError(url) from None
            passing = status >= 500 or status == 429 or code in _PASSING_CODES
            detail = {403: f"access was refused ({code}); check the credentials", 404: "there is no such bucket"}
            message = detail.get(status, f"the server answered {status} ({code})")
        else:
            passing = isinstance(cause, ConnectionError | HTTPClientError) or not isinstance(cause, BotoCoreError)
            message = str(cause) or type(cause).__name__
        kind = PassingStorageError if passing else StorageError
        raise kind(without_secrets(f"cannot {action} {url}: {message}")) from None
    finally:
        PULSE.waiting.discard(get_ident())


class S3Store(Store):
    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = prefix + "/" if prefix else ""

    def _call(self, method: str, **arguments: Any) -> Any:
        return _file_system().call_s3(method, Bucket=self._bucket, **arguments)

    def _get(self, name: str, start: int | None = None, end: int | None = None) -> bytes:
        with _request("read", self.locate(name)):
            content = _file_system().cat_file(f"{self._bucket}/{self._prefix}{name}", start=start, end=end)
        TRAFFIC["bytes_read"] += len(content)
        return content

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._get(name)
        return None

    def read_all(self, names: Iterable[str]) -> Iterator[bytes | None]:
        return (
            future.result() for future in ahead((_threads().submit(self.read, name) for name in names), _CONNECTIONS)
        )

    def open(self, name: str, size: int) -> SourceFile:
        return RangeReader(partial(self._get, name), size, _threads())

    def stat(self, name: str) -> Entry | None:
        # A listing, unlike HEAD, says why it is refused.
        found = self._page(Prefix=self._prefix + name, MaxKeys=1).get("Contents", [])
        return self._entry(found[0]) if found and found[0]["Key"] == self._prefix + name else None

    def list(self, folder: str = "", *, after: str = "") -> Iterator[Entry]:
        cursor = {"StartAfter": self._prefix + after} if after else {}
        while True:
            page = self._page(Prefix=self._prefix + (folder and folder + "/"), **cursor)
            yield from (self._entry(item) for item in page.get("Contents", []) if not item["Key"].endswith("/"))
            if not page.get("IsTruncated"):
                return
            cursor = {"ContinuationToken": page["NextContinuationToken"]}

    def _page(self, **arguments: Any) -> dict[str, Any]:
        with _request("list", f"s3://{self._bucket}/{arguments['Prefix']}"):
            return self._call("list_objects_v2", OptionalObjectAttributes=["RestoreStatus"], **arguments)

    def _entry(self, item: dict[str, Any]) -> Entry:
        cold = item.get("StorageClass") in _COLD_CLASSES and "RestoreExpiryDate" not in item.get("RestoreStatus", {})
        name = item["Key"].removeprefix(self._prefix)
        return Entry(name, item["Size"], item["ETag"].strip('"'), item["LastModified"].timestamp(), cold)

    def write(self, name: str, content: bytes | IO[bytes]) -> None:
        body = content if isinstance(content, bytes) else content.read()
        # Without its type, a browser downloads a page from a bucket and does not show it.
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        with _request("write", self.locate(name)):
            _file_system().pipe_file(f"{self._bucket}/{self._prefix}{name}", body, ContentType=kind)
        TRAFFIC["bytes_written"] += len(body)

    def write_all(self, files: dict[str, bytes]) -> None:
        for _ in _threads().map(self.write, files, files.values()):
            pass

    def delete(self, names: Iterable[str]) -> None:
        def delete_one(name: str) -> None:
            with suppress(FileNotFoundError), _request("delete", self.locate(name)):
                self._call("delete_object", Key=self._prefix + name)

        for _ in _threads().map(delete_one, names):
            pass

    def hold(self, folder: str) -> AbstractContextManager[bool]:
        return nullcontext(False)
