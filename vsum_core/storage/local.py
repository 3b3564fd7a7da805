"""A store in a folder."""

import errno
import fcntl
import glob
import io
import os
import shutil
import stat
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from vsum_core.errors import PassingStorageError, Refused, StorageError
from vsum_core.storage import layout
from vsum_core.storage.locations import folders_on
from vsum_core.storage.meter import Meter
from vsum_core.storage.store import STAGED, Entry, SourceFile, Store

_LASTING = {errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENAMETOOLONG}
_LASTING |= {errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.EXDEV}
_ABSENT = (FileNotFoundError, NotADirectoryError)


@contextmanager
def _faults(action: str, path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = StorageError if error.errno in _LASTING else PassingStorageError
        kind = Refused if action == "read" and isinstance(error, PermissionError) else kind
        raise kind(f"cannot {action} {path}: {error.strerror or error}") from None


def _entry(name: str, facts: os.stat_result) -> Entry:
    return Entry(name, facts.st_size, str(facts.st_mtime_ns), modified_s=facts.st_mtime)


def _lock(descriptor: int, flags: int = 0) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
    except OSError:  # it is held, or this file system has no locks
        return False
    return True


def _sync(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # as some network disks answer for a folder
            raise


def _write_through(staging: str, path: str, content: IO[bytes], durable: bool) -> None:
    os.makedirs(staging, exist_ok=True)
    staged = os.path.join(staging, f"{uuid.uuid4().hex}{STAGED}")
    try:
        with open(staged, "xb") as file:
            _lock(file.fileno())  # tells `sweep` that the writer lives
            shutil.copyfileobj(content, file)
            file.flush()
            if durable:
                _sync(file.fileno())
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.replace(staged, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(staged)
        raise


class LocalSource(SourceFile):
    def __init__(self, path: str, file: IO[bytes], size: int, meter: Meter) -> None:
        self.size, self.meter, self._path, self._file = size, meter, path, file

    def read(self, size: int = -1) -> bytes:
        self.meter.beat()
        try:
            with _faults("read", self._path):
                return self._file.read(size)
        except StorageError as error:
            self.fault = error
            raise

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        # A damaged index can point before the file's start; FFmpeg takes -1 as a failed seek.
        return -1 if whence == os.SEEK_SET and offset < 0 else self._file.seek(offset, whence)

    def close(self) -> None:
        self._file.close()
        super().close()


class LocalStore(Store):
    def __init__(self, url: str, meter: Meter, staging: str = layout.STAGING) -> None:
        super().__init__(url, meter)
        self._staging = staging

    def storable(self, name: str) -> str:
        return name

    def exists(self) -> bool:
        return os.path.exists(self.url)

    def is_surely_deleted(self, name: str) -> bool:
        """A dead link on its path may lead to a disk that is unplugged."""
        path = self.locate(name)
        while not os.path.lexists(path):
            path = os.path.dirname(path)
        return os.path.isdir(path)

    def read(self, name: str) -> bytes | None:
        with _faults("read", self.locate(name)), suppress(*_ABSENT), open(self.locate(name), "rb") as file:
            return file.read()
        return None

    def open(self, name: str, size: int) -> SourceFile:
        with _faults("read", self.locate(name)), suppress(*_ABSENT):
            return LocalSource(self.locate(name), io.FileIO(self.locate(name)), size, self.meter)
        raise FileNotFoundError(self.locate(name))

    def stat(self, name: str) -> Entry | None:
        with _faults("read", self.locate(name)), suppress(*_ABSENT):
            if stat.S_ISREG((facts := os.stat(self.locate(name))).st_mode):
                return _entry(name, facts)
        return None

    def list(self, folder: str = "", *, after: str = "") -> Iterator[Entry]:
        for found in self.walk(folder):
            if isinstance(found, StorageError):
                raise found
            if found.name > after:
                yield found

    def walk(
        self, folder: str = "", enter: Callable[[str], bool] = lambda name: True
    ) -> Iterator[Entry | StorageError]:
        """Each folder is entered once, by its real name if it has one here, so links may loop."""
        seen = set()
        waiting = deque([(folder, os.path.realpath(self.locate(folder)))])
        while waiting:
            folder, real = waiting.popleft()
            if real in seen or not enter(folder):
                continue
            seen.add(real)
            try:
                with _faults("list", self.locate(folder)), suppress(*_ABSENT):
                    for child in sorted(os.scandir(real), key=lambda child: child.name):
                        name = f"{folder}/{child.name}" if folder else child.name
                        if child.is_symlink() and not os.path.exists(child.path):
                            continue
                        if child.is_file():
                            with suppress(*_ABSENT):
                                yield _entry(name, child.stat())
                        elif child.is_dir(follow_symlinks=False):
                            waiting.appendleft((name, child.path))
                        elif child.is_dir():
                            target = os.path.realpath(child.path)
                            if os.path.commonpath([target, real]) != target:  # a link upwards would leave the folder
                                waiting.append((name, target))
            except StorageError as error:
                yield error

    def write(self, name: str, content: bytes | IO[bytes], *, durable: bool = False) -> None:
        content = io.BytesIO(content) if isinstance(content, bytes) else content
        with _faults("write", path := self.locate(name)):
            try:
                _write_through(self.locate(self._staging), path, content, durable)
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                content.seek(0)  # the staging folder is on another mount
                _write_through(self.locate(name.partition("/")[0] if "/" in name else ""), path, content, durable)
        if durable:
            self.make_durable([name])

    def make_durable(self, names: Iterable[str]) -> None:
        paths = {self.locate(each) for name in names for each in (*folders_on(name), name)}
        for path in sorted({*paths, self.url}, reverse=True) if paths else ():
            with _faults("write", path), suppress(*_ABSENT):
                descriptor = os.open(path, os.O_RDONLY)
                try:
                    _sync(descriptor)
                finally:
                    os.close(descriptor)

    def move(self, name: str, new_name: str) -> None:
        with _faults("write", self.locate(new_name)), suppress(*_ABSENT):
            os.renames(self.locate(name), self.locate(new_name))

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            with _faults("delete", self.locate(name)), suppress(*_ABSENT):
                os.unlink(self.locate(name))
            with suppress(OSError):  # at the first folder that is not empty
                while "/" in (name := os.path.dirname(name)):
                    os.rmdir(self.locate(name))

    @contextmanager
    def hold(self, folder: str) -> Iterator[bool]:
        with _faults("write", self.locate(folder)):
            os.makedirs(self.locate(folder), exist_ok=True)
            descriptor = os.open(self.locate(folder), os.O_RDONLY)
        try:
            yield _lock(descriptor)
        finally:
            os.close(descriptor)

    def sweep(self) -> None:
        for folder in (self._staging, "", layout.VIDEOS, layout.RUNS, layout.COMPARE):
            for name in glob.glob(f"*{STAGED}", root_dir=self.locate(folder)):
                with suppress(OSError), open(os.path.join(self.locate(folder), name), "r+b") as file:
                    if _lock(file.fileno(), fcntl.LOCK_NB):
                        os.unlink(file.name)
