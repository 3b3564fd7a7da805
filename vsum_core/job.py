"""One video's work order. It is small and holds no credentials, so it can travel to any worker."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from vsum_core.errors import BadVideo, NoVideo, Unavailable
from vsum_core.graph import Stage, digest
from vsum_core.settings import Settings
from vsum_core.storage import open_store
from vsum_core.storage.store import SourceFile, Store


@dataclass(frozen=True)
class Source:
    """A video as it was when the run was planned."""

    name: str  # its folder under DEST/videos
    root: str
    path: str  # under the root
    size: int
    token: str
    cold: bool = False

    @property
    def url(self) -> str:
        return f"{self.root.rstrip('/')}/{self.path}"

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.name, self.size, self.token)

    @contextmanager
    def open(self) -> Iterator[SourceFile]:
        """Nothing that was read counts, not even a fault, unless the file is afterwards still the planned one."""
        store = open_store(self.root)
        try:
            with store.open(self.path, self.size) as file:
                yield file
        except FileNotFoundError:
            raise Unavailable("it was deleted during the run") from None
        except (BadVideo, NoVideo):
            self._check(store)
            raise
        self._check(store)

    def _check(self, store: Store) -> None:
        if (now := store.stat(self.path)) is None:
            raise Unavailable("it was deleted during the run")
        if (now.size, now.token) != (self.size, self.token):
            raise Unavailable("it changed during the run; the next run will take it")


@dataclass(frozen=True)
class Job:
    source: Source
    dest: str
    settings: Settings
    used: dict[str, Any]  # those of the settings that the method uses, by dotted name
    from_stage: Stage | None = None  # recompute from here on
    threads: int = 1
    notes: list[str] = field(default_factory=list, compare=False)  # from the steps, for the run's report

    @property
    def store(self) -> Store:
        return open_store(self.dest)

    @property
    def folder(self) -> str:
        return f"videos/{self.source.name}"
