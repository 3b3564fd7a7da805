"""Deleting from a DEST what nothing needs."""

import os
import time
from dataclasses import dataclass, field

from vsum_core.archive import catalog
from vsum_core.archive.records import Record, new_run_id, write_records
from vsum_core.archive.state import State, open_archive
from vsum_core.errors import StorageError, printable
from vsum_core.export import STILL_NAME
from vsum_core.pipeline import ARTIFACT_NAME
from vsum_core.storage import is_s3, normalize, open_store
from vsum_core.storage.store import Entry, Store

_LONGEST_RUN_S = 2 * 86400  # after this, a video that is still only planned was left by a run that has ended


@dataclass
class Pruning:
    """What can be deleted."""

    store: Store
    state: State
    cache: list[Entry] = field(default_factory=list)
    outputs: list[Entry] = field(default_factory=list)  # of videos that are gone, and stills that no summary lists
    gone: list[Record] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def carry_out(self) -> None:
        """The records go first, and then each summary.json, so that nothing ever points to a deleted file."""
        if self.gone:
            now = self.state.now()
            rows = [record._asdict() | {"outcome": "forgotten", "at": now} for record in self.gone]
            write_records(self.store, new_run_id(), 1, rows)
            catalog.update(self.store, self.state)
        self.store.delete(entry.name for entry in self.outputs if entry.name.endswith("/summary.json"))
        self.store.delete(entry.name for entry in self.outputs + self.cache)
        self.store.sweep()


def plan_pruning(dest: str, *, gone: bool) -> Pruning:
    """Files are listed before the records are read, so whatever a running flow has written is known to be planned."""
    store = open_store(normalize(dest))
    cache, outputs = list(store.list("cache")), list(store.list("videos"))
    pruning = Pruning(*open_archive(dest))
    state, now = pruning.state, time.time()
    busy = {
        name: history.latest.fingerprint
        for name, history in state.videos.items()
        if history.latest.outcome == "planned" and now - history.latest.at < _LONGEST_RUN_S
    }
    if gone:
        pruning.gone = _gone([each.latest for name, each in state.videos.items() if name not in busy], pruning.notes)
    gone_names = {record.video for record in pruning.gone}
    kept = [record for record in state.published if record.video not in gone_names]

    used = {record.fingerprint: names for record, names in state.values(kept, "artifacts")}
    in_work = set(busy.values())
    for entry in cache:
        found = ARTIFACT_NAME.fullmatch(entry.name)
        if found and found["fingerprint"] not in in_work and found["file"] not in used.get(found["fingerprint"], ()):
            pruning.cache.append(entry)

    files = {record.video: names for record, names in state.values(state.published, "files")}
    for entry in outputs:
        folder, _, name = entry.name.removeprefix("videos/").rpartition("/")
        if folder.endswith("/keyframes"):
            folder, name = folder.removesuffix("/keyframes"), f"keyframes/{name}"
        is_listed = name in files.get(folder, ())
        is_stray = folder in files and state.videos[folder].is_settled and STILL_NAME.fullmatch(name) and not is_listed
        if is_stray or (is_listed and folder in gone_names):
            pruning.outputs.append(entry)
    return pruning


def _gone(records: list[Record], notes: list[str]) -> list[Record]:
    """The videos that are surely deleted. A root that cannot be read, or an empty folder, may just be unmounted."""
    gone = []
    for root in sorted({record.root for record in records}):
        own = {record.source.removeprefix(root.rstrip("/") + "/"): record for record in records if record.root == root}
        try:
            present = {entry.name for entry in open_store(root).list()}
            if not present & own.keys():
                raise StorageError("none of its videos is there")
            missing = [record for path, record in own.items() if path not in present]
            gone += missing if is_s3(root) else [record for record in missing if _is_deleted(record.source)]
        except (StorageError, OSError) as error:
            notes.append(printable(f"{root} may be unreachable or unmounted, so its summaries stay: {error}"))
    return gone


def _is_deleted(path: str) -> bool:
    """Whether the last thing on a path that exists is a folder with something in it: no mount point or dead link."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return os.path.isdir(path) and bool(os.listdir(path))
