"""Deleting from a DEST what nothing needs."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from vsum_core.archive.gone import Place, find_deleted
from vsum_core.archive.ownership import check_replaceable
from vsum_core.archive.plan import saved_config
from vsum_core.archive.records import new_run_id, write_records
from vsum_core.archive.state import State
from vsum_core.archive.wide import run_archive_steps
from vsum_core.concurrency import thread_map
from vsum_core.errors import NotOurs, UsageError, VsumError, printable
from vsum_core.render.summary import Summary
from vsum_core.settings.general import Finding
from vsum_core.stages.announcements import announced
from vsum_core.stages.publish import delete_files, listed_by
from vsum_core.steps.source import fingerprint_of
from vsum_core.storage import layout, open_dest, open_store
from vsum_core.storage.locations import normalize, reads_at_once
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
    pages: list[Entry] = field(default_factory=list)  # that compare wrote of videos that are gone
    gone: list[Place] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def carry_out(self) -> None:
        """The records go first, and then each summary.json, so that nothing ever points to a deleted file."""
        if recorded := [self.state.videos[each.video].latest for each in self.gone if each.video in self.state.videos]:
            now, choices = self.state.now(), saved_config(self.store).choices
            rows = [record._asdict() | {"outcome": "forgotten", "at": now} for record in recorded]
            write_records(self.store, new_run_id(), 1, rows)
            for failure in run_archive_steps(self.store, self.state, choices):
                raise failure
        by_video = defaultdict(list)
        for video, name in (layout.split_video_file(entry.name) for entry in self.outputs):
            by_video[video].append(name)
        list(thread_map(lambda each: delete_files(self.store, *each), by_video.items(), reads_at_once(self.store.url)))
        self.store.delete(entry.name for entry in self.pages + self.cache)
        self.store.sweep()


def plan_pruning(
    dest: str,
    *,
    gone: bool,
    gone_folders: Sequence[str] = (),
    source_options: StorageOptions = NO_OPTIONS,
    dest_options: StorageOptions = NO_OPTIONS,
) -> Pruning:
    """Files are listed before the records are read, so whatever a running flow has written is known to be planned."""
    store = open_dest(dest, dest_options)
    cache, folders = list(store.list(layout.CACHE)), _by_video(store)
    pruning = Pruning(store, state := State(store), notes=[printable(note) for note in state.notes])
    recorded = {record.video: set(names) for record, names in state.values(state.published, "files")}
    summaries = _unexpected_summaries(store, folders, recorded)
    for video in [name for name in folders if name not in state.videos and not _is_own(name, summaries.get(name))]:
        del folders[video]
        summaries.pop(video, None)
    if not (state.files or state.reports or any(summaries.values())):
        raise UsageError(f"{store.url} holds no runs of vsum")
    busy = {
        name: history.latest.fingerprint
        for name, history in state.videos.items()
        if history.latest.outcome == "planned" and time.time() - history.latest.at < _LONGEST_RUN_S
    }
    places = {name: Place(name, each.latest.root, each.latest.path) for name, each in state.videos.items()}
    places = {name: _place_of(name, summary) for name, summary in summaries.items() if summary} | places
    if gone or gone_folders:
        deleted, notes = find_deleted(places.values(), map(normalize, gone_folders), source_options)
        pruning.gone = [each for each in deleted if each.video not in busy]
        pruning.notes += notes
    gone_names = {each.video for each in pruning.gone}

    for video, entries in folders.items():
        summary = summaries.get(video)
        listed = recorded.get(video, set()) | (listed_by(summary) if summary else set())
        is_unreadable = video in summaries and summary is None  # so it may list any still
        unlisted = entries.keys() - listed
        doomed = set(filter(layout.STILL.fullmatch, unlisted)) | (
            unlisted & announced(store, video) if unlisted else set()
        )
        if video in gone_names:
            doomed |= listed
        if video not in busy and (video in gone_names or not is_unreadable):
            pruning.outputs += [entry for name, entry in entries.items() if name in doomed]
    pruning.pages = _compare_pages(store, gone_names)

    # The records do not say what made a summary that they do not know, so all of that video's cache stays.
    unknown = {name for name, each in summaries.items() if each and listed_by(each) != recorded.get(name)}
    spared = {*busy.values(), *(_fingerprint(places[name], source_options) for name in unknown - gone_names)}
    kept = [record for record in state.published if record.video not in gone_names]
    used = {record.fingerprint: names for record, names in state.values(kept, "artifacts")}
    for entry in cache:
        found = layout.ARTIFACT.fullmatch(entry.name)
        if found and found["fingerprint"] not in spared and found["file"] not in used.get(found["fingerprint"], ()):
            pruning.cache.append(entry)
    return pruning


def _by_video(store: Store) -> dict[str, dict[str, Entry]]:
    folders: dict[str, dict[str, Entry]] = defaultdict(dict)
    for entry in store.list(layout.VIDEOS):
        video, name = layout.split_video_file(entry.name)
        folders[video][name] = entry
    return folders


def _unexpected_summaries(
    store: Store, folders: dict[str, dict[str, Entry]], recorded: dict[str, set[str]]
) -> dict[str, Summary | None]:
    """Those of the folders that hold other files than the records say. The records may be wrong, or lost."""
    videos = [name for name, files in folders.items() if layout.SUMMARY in files and files.keys() != recorded.get(name)]
    loaded = thread_map(lambda video: Summary.load(store, video), videos, reads_at_once(store.url))
    return dict(zip(videos, loaded, strict=True))


def _is_own(folder: str, summary: Summary | None) -> bool:
    """Whether a folder that no record knows is a video's, and not a copy that the user made."""
    return summary.video == printable(folder) if summary else Finding().takes(folder)


def _place_of(video: str, summary: Summary) -> Place:
    parts = summary.source.rsplit("/", video.count("/") + 1)
    return Place(video, parts[0] or "/", "/".join(parts[1:]))


def _fingerprint(place: Place, options: StorageOptions) -> str | None:
    with suppress(VsumError):
        if entry := open_store(place.root, options).stat(place.path):
            return fingerprint_of(place.video, entry)
    return None


def _compare_pages(store: Store, videos: set[str]) -> list[Entry]:
    names, pages = set(map(layout.compare_page, videos)), []
    for entry in store.list(layout.COMPARE) if videos else ():
        if entry.name in names:
            with suppress(NotOurs):
                check_replaceable(store, entry.name)
                pages.append(entry)
    return pages
