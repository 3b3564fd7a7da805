"""Folders and S3 prefixes behind one small interface."""

import os

from vsum_core.errors import UsageError
from vsum_core.storage.local import LocalStore
from vsum_core.storage.store import Store


def is_s3(url: str) -> bool:
    return url.startswith("s3://")


def normalize(location: str | os.PathLike[str]) -> str:
    """An absolute path or an S3 URL, without a final slash."""
    text = os.fspath(location)
    if not text:
        raise UsageError("a path is empty")
    if is_s3(text):
        if ":" in text.removeprefix("s3://").split("/")[0]:
            raise UsageError("an s3:// URL takes no credentials; use the AWS variables or files")
        return text.rstrip("/")
    if "://" in text:
        raise UsageError(f"{text.split('://')[0]}:// is not supported; give a path or an s3:// URL")
    return os.path.abspath(os.path.expanduser(text))


def open_store(url: str) -> Store:
    if is_s3(url):
        from vsum_core.storage.s3 import S3Store  # s3fs takes half a second to import

        return S3Store(url)
    return LocalStore(url)
