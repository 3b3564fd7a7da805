"""A store under an S3 prefix."""

import os
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache
from itertools import chain
from typing import Any
from xml.etree import ElementTree

import aiobotocore.session
import s3fs
from botocore.exceptions import BotoCoreError, ClientError, ConnectionError, HTTPClientError

from vsum_core.concurrency import thread_map
from vsum_core.errors import StorageError, Unavailable
from vsum_core.storage.meter import Meter
from vsum_core.storage.options import StorageOptions
from vsum_core.storage.remote import CONNECTIONS, RemoteStore, may_pass
from vsum_core.storage.store import Entry, declined_folder

_VARIABLES = [f"AWS_{name}" for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "PROFILE", "ENDPOINT_URL")]
_COLD_CLASSES = {"GLACIER", "DEEP_ARCHIVE"}
_PASSING_CODES = {"RequestTimeout", "SlowDown", "BadDigest", "IncompleteBody"}


class _LiteralKeys(s3fs.S3FileSystem):
    def split_path(self, path: str) -> tuple[str, str, None]:
        """s3fs would take what follows `?versionId=` in a key for a version."""
        bucket, _, key = path.partition("/")
        return bucket, key, None


def _parse_objects(response_dict: dict[str, Any], customized_response_dict: dict[str, Any], **_: object) -> None:
    """Take a listing's objects out, as flat texts. botocore's general parser would be most of the listing's cost."""
    if response_dict["status_code"] == 200:
        listing = ElementTree.fromstring(response_dict["body"])
        start = listing.tag.find("}") + 1  # past the namespace
        objects = (each for each in listing if each.tag[start:] == "Contents")
        customized_response_dict["Contents"] = [{e.tag[start:]: e.text or "" for e in each.iter()} for each in objects]
        listing[:] = (each for each in listing if each.tag[start:] != "Contents")
        response_dict["body"] = ElementTree.tostring(listing)


@cache
def _connect(options: StorageOptions, *identity: object) -> s3fs.S3FileSystem:
    session = aiobotocore.session.AioSession(profile=options.profile)
    session.register("before-parse.s3.ListObjectsV2", _parse_objects)
    system = _LiteralKeys(
        session=session,
        anon=options.anonymous,
        endpoint_url=options.endpoint,
        requester_pays=options.requester_pays,
        client_kwargs={"region_name": options.region},
        config_kwargs={"retries": {"max_attempts": 3, "mode": "standard"}, "max_pool_connections": CONNECTIONS},
        skip_instance_cache=True,
        use_listings_cache=False,
        max_concurrency=1,
    )
    system.retries = 2  # the tasks retry too, and wait longer
    return system


class S3Store(RemoteStore):
    listing_limit = 50_000

    def __init__(self, url: str, meter: Meter, options: StorageOptions) -> None:
        super().__init__(url, meter)
        self._options = options
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = prefix + "/" if prefix else ""

    @property
    def _system(self) -> s3fs.S3FileSystem:
        """One for each process and set of AWS variables: it survives neither a fork nor a change of keys."""
        return _connect(self._options, os.getpid(), *map(os.environ.get, _VARIABLES))

    def _get(self, name: str, start: int | None, end: int | None) -> bytes:
        return self._system.cat_file(f"{self._bucket}/{self._prefix}{name}", start=start, end=end)

    def _put(self, name: str, body: bytes, content_type: str) -> None:
        # A page keeps its address when it changes, so a cache has to ask whether it has.
        caching = {"CacheControl": "no-cache"} if content_type == "text/html" else {}
        self._system.pipe_file(f"{self._bucket}/{self._prefix}{name}", body, ContentType=content_type, **caching)

    def _remove(self, name: str) -> None:
        self._system.call_s3("delete_object", Bucket=self._bucket, Key=self._prefix + name)

    def _diagnose(self, error: Exception) -> tuple[str, bool]:
        cause = error.__cause__ if isinstance(error.__cause__, ClientError) else error
        if not isinstance(cause, ClientError):
            is_passing = isinstance(cause, ConnectionError | HTTPClientError) or not isinstance(cause, BotoCoreError)
            return str(cause) or type(cause).__name__, is_passing
        code = cause.response.get("Error", {}).get("Code", "")
        status = cause.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        if code == "InvalidObjectState":
            raise Unavailable("it is in cold storage") from None
        if status == 404 and code != "NoSuchBucket":
            raise FileNotFoundError from None
        detail = {403: f"access was refused ({code}); check the credentials", 404: "there is no such bucket"}
        message = detail.get(status, f"the server answered {status} ({code})")
        if own := " ".join((cause.response.get("Error", {}).get("Message") or "").split()):
            message += f". The server says: {own}"
        return message, may_pass(status) or code in _PASSING_CODES

    def stat(self, name: str) -> Entry | None:
        # A listing, unlike HEAD, says why it is refused.
        found = self._page(name, MaxKeys=1).get("Contents", [])
        return self._entry(found[0]) if found and found[0]["Key"] == self._prefix + name else None

    def list(self, folder: str = "", *, after: str = "") -> Iterator[Entry]:
        return self._starting(folder and folder + "/", after)

    def list_hashed(self, folder: str) -> Iterator[Entry]:
        """Side by side. It divides by prefix and not by range, since not every server sorts names as Amazon's does."""
        starts = (f"{folder}/{byte:02x}" for byte in range(256))
        return chain.from_iterable(thread_map(lambda start: [*self._starting(start)], starts, CONNECTIONS // 2))

    def walk(
        self, folder: str = "", enter: Callable[[str], bool] = lambda name: True
    ) -> Iterator[Entry | StorageError]:
        """A folder that is declined is not listed to its end."""
        enters, entries = cache(enter), self.list(folder)
        while entry := next(entries, None):
            if (declined := declined_folder(entry.name, enters)) is None:
                yield entry
            else:
                entries = self.list(folder, after=max(f"{declined}/\U0010ffff", entry.name))

    def _starting(self, start: str, after: str = "") -> Iterator[Entry]:
        cursor = {"StartAfter": self._prefix + after} if after else {}
        while True:
            page = self._page(start, **cursor)
            yield from (self._entry(item) for item in page.get("Contents", []) if not item["Key"].endswith("/"))
            if not page.get("IsTruncated"):
                return
            cursor = {"ContinuationToken": page["NextContinuationToken"]}

    def _page(self, start: str, **arguments: Any) -> dict[str, Any]:
        arguments |= {"Bucket": self._bucket, "Prefix": self._prefix + start}
        with self._request("list", start):
            return self._system.call_s3("list_objects_v2", OptionalObjectAttributes=["RestoreStatus"], **arguments)

    def _entry(self, item: dict[str, Any]) -> Entry:
        cold = item.get("StorageClass") in _COLD_CLASSES and "RestoreExpiryDate" not in item
        name = item["Key"].removeprefix(self._prefix)
        modified_s = datetime.fromisoformat(item["LastModified"]).timestamp()
        return Entry(name, int(item["Size"]), item["ETag"].strip('"'), cold, modified_s)
