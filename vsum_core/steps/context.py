"""What a step is handed."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from vsum_core.media.shelf import Shelf
from vsum_core.steps.source import Source
from vsum_core.storage.store import SourceFile, Store


@dataclass(frozen=True)
class Context:
    source: Source
    store: Store  # the DEST
    shelf: Shelf  # frames that this process has decoded
    threads: int  # that the step may use
    note: Callable[[str], None]  # adds a line to the run's report
    settings: Mapping[str, Any]  # for the record alone: only a step's own parameters are in its key
    is_forced: bool  # --from-stage was given, so nothing that was made earlier is to be reused
    is_on_one_server: bool  # the source and the DEST have one endpoint, so that a bucket's name means one place

    def open_source(self) -> AbstractContextManager[SourceFile]:
        """The video's file. A step that opens it needs the watchdog."""
        return self.source.open(self.store.meter)

    def beat(self) -> None:
        """Tell the watchdog that the step is getting on."""
        self.store.meter.beat()
