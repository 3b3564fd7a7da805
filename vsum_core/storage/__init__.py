"""Folders, buckets and web servers behind one small interface."""

from typing import IO

from vsum_core.errors import UsageError
from vsum_core.storage.local import LocalStore
from vsum_core.storage.locations import WEB, normalize, scheme_of, split
from vsum_core.storage.meter import Meter
from vsum_core.storage.options import NO_OPTIONS, StorageOptions
from vsum_core.storage.store import Store


def open_store(location: str, options: StorageOptions = NO_OPTIONS, meter: Meter | None = None) -> Store:
    """Each kind of store is imported when it is needed, which takes up to a second."""
    scheme, meter = scheme_of(location), meter or Meter()
    if not scheme:
        return LocalStore(location, meter)
    if scheme == "s3":
        from vsum_core.storage.s3 import S3Store

        return S3Store(location, meter, options)
    if scheme in WEB:
        from vsum_core.storage.web import WebStore

        return WebStore(location, meter)
    from vsum_core.storage.generic import GenericStore

    return GenericStore(location, meter, options)


def open_dest(location: str, options: StorageOptions = NO_OPTIONS, meter: Meter | None = None) -> Store:
    """The store at a location as a user wrote it."""
    if (scheme := scheme_of(location)) in WEB:
        raise UsageError(f"{scheme}:// can be a SOURCE, but not a DEST")
    return open_store(normalize(location), options, meter)


def read_file(location: str, options: StorageOptions = NO_OPTIONS) -> bytes | None:
    """One file that is no part of an archive."""
    store, name = _lone_file(location, options)
    return store.read(name)


def write_file(location: str, content: IO[bytes], options: StorageOptions = NO_OPTIONS) -> None:
    store, name = _lone_file(location, options)
    store.write(name, content)


def _lone_file(location: str, options: StorageOptions) -> tuple[Store, str]:
    if (parts := split(normalize(location))) is None:
        raise UsageError(f"{location} is not a file")
    folder, name = parts
    return open_store(folder, options) if scheme_of(folder) else LocalStore(folder, Meter(), staging="."), name
