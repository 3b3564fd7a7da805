"""Deleting from a DEST what nothing needs."""

import time
from collections import defaultdict
from dataclasses import dataclass, field

from vsum_core.archive.plan import saved_config
from vsum_core.archive.records import Record, new_run_id, write_records
from vsum_core.archive.state import State, open_archive
from vsum_core.archive.wide import run_archive_steps
from vsum_core.errors import StorageError, UsageError, printable
from vsum_core.storage import layout, open_dest, open_store
from vsum_core.storage.options import NO_OPTIONS, StorageOptions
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
            now, choices = self.state.now(), saved_config(self.store).choices
            rows = [record._asdict() | {"outcome": "forgotten", "at": now} for record in self.gone]
            write_records(self.store, new_run_id(), 1, rows)
            for failure in run_archive_steps(self.store, self.state, choices):
                raise failure
        self.store.delete(entry.name for entry in self.outputs if entry.name.endswith(f"/{layout.SUMMARY}"))
        self.store.delete(entry.name for entry in self.outputs + self.cache)
        self.store.sweep()


def plan_pruning(
    dest: str, *, gone: bool, source_options: StorageOptions = NO_OPTIONS, dest_options: StorageOptions = NO_OPTIONS
) -> Pruning:
    """Files are listed before the records are read, so whatever a running flow has written is known to be planned."""
    store = open_dest(dest, dest_options)
    cache, outputs = list(store.list(layout.CACHE)), list(store.list(layout.VIDEOS))
    pruning = Pruning(*open_archive(dest, dest_options))
    state, now = pruning.state, time.time()
    busy = {
        name: history.latest.fingerprint
        for name, history in state.videos.items()
        if history.latest.outcome == "planned" and now - history.latest.at < _LONGEST_RUN_S
    }
    if gone:
        idle = [each.latest for name, each in state.videos.items() if name not in busy]
        pruning.gone = _gone(idle, source_options, pruning.notes)
    gone_names = {record.video for record in pruning.gone}
    kept = [record for record in state.published if record.video not in gone_names]

    used = {record.fingerprint: names for record, names in state.values(kept, "artifacts")}
    in_work = set(busy.values())
    for entry in cache:
        found = layout.ARTIFACT.fullmatch(entry.name)
        if found and found["fingerprint"] not in in_work and found["file"] not in used.get(found["fingerprint"], ()):
            pruning.cache.append(entry)

    files = {record.video: names for record, names in state.values(state.published, "files")}
    for entry in outputs:
        folder, name = layout.split_video_file(entry.name)
        is_listed = name in files.get(folder, ())
        is_stray = (
            folder in files and state.videos[folder].is_settled and layout.STILL.fullmatch(name) and not is_listed
        )
        if is_stray or (is_listed and folder in gone_names):
            pruning.outputs.append(entry)
    return pruning


def _gone(records: list[Record], options: StorageOptions, notes: list[str]) -> list[Record]:
    """The videos that are surely deleted. A root that cannot be read, or an empty folder, may just be unmounted."""
    by_root: dict[str, dict[str, Record]] = defaultdict(dict)
    for record in records:
        by_root[record.root][record.path] = record
    gone = []
    for root, own in sorted(by_root.items()):
        try:
            store = open_store(root, options)
            present = {entry.name for entry in store.list()}
            if not present & own.keys():
                raise StorageError("none of its videos is there")
            gone += [record for path, record in own.items() if path not in present and store.is_surely_deleted(path)]
        except (StorageError, UsageError) as error:
            notes.append(printable(f"{root} may be unreachable or unmounted, so its summaries stay: {error}"))
    return gone
