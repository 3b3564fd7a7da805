"""Deleting from a DEST what nothing needs."""

import sys
import time
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from vsum_core.archive.gone import Place, find_deleted
from vsum_core.archive.ownership import check_replaceable
from vsum_core.archive.plan import saved_config
from vsum_core.archive.records import Record, new_run_id, write_records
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

Sizes = dict[str, int]  # bytes, by the name of a file


@dataclass
class Pruning:
    """What can be deleted."""

    store: Store
    state: State
    cache: Sizes = field(default_factory=dict)
    outputs: Sizes = field(default_factory=dict)  # of videos that are gone, and stills that no summary lists
    pages: Sizes = field(default_factory=dict)  # that compare wrote of videos that are gone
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
        for video, name in map(layout.split_video_file, self.outputs):
            by_video[video].append(name)
        list(thread_map(lambda each: delete_files(self.store, *each), by_video.items(), reads_at_once(self.store.url)))
        self.store.delete(self.pages | self.cache)
        self.store.sweep()


def plan_pruning(
    dest: str,
    *,
    gone: bool,
    gone_folders: Sequence[str] = (),
    source_options: StorageOptions = NO_OPTIONS,
    dest_options: StorageOptions = NO_OPTIONS,
) -> Pruning:
    """The records are read again after the listing, so whatever a run has written meanwhile is known to be planned."""
    state = State(store := open_dest(dest, dest_options))
    cache, folders = _by_fingerprint(state.list_cache()), _by_video(store.list(layout.VIDEOS))
    state.refresh()
    pruning = Pruning(store, state, notes=[printable(note) for note in state.notes])
    recorded = {record.video: set(map(sys.intern, names)) for record, names in state.values(state.published, "files")}
    summaries = _unexpected_summaries(store, folders, recorded)
    for video in [name for name in folders if name not in state.videos and not _is_own(name, summaries.get(name))]:
        del folders[video]
        summaries.pop(video, None)
    if not (state.files or state.reports or any(summaries.values())):
        raise UsageError(f"{store.url} holds no runs of vsum")

    busy = _busy(state)
    places = {name: _place_of(name, summary) for name, summary in summaries.items() if summary}
    places |= {name: Place(name, each.latest.root, each.latest.path) for name, each in state.videos.items()}
    if gone or gone_folders:
        deleted, notes = find_deleted(places.values(), map(normalize, gone_folders), source_options)
        pruning.gone = [each for each in deleted if each.video not in busy]
        pruning.notes += notes
    gone_names = {each.video for each in pruning.gone}
    pruning.pages = _compare_pages(store, gone_names)

    for video, sizes in folders.items():
        summary, is_gone = summaries.get(video), video in gone_names
        is_unreadable = video in summaries and summary is None  # so it may list any still
        if video not in busy and (is_gone or not is_unreadable):
            listed = recorded.get(video, set()) | (listed_by(summary) if summary else set())
            doomed = _strays(store, video, sizes.keys() - listed) | (listed if is_gone else set())
            pruning.outputs |= {layout.video_file(video, name): sizes[name] for name in sizes if name in doomed}

    # The records do not say what made a summary that they do not know, so all of that video's cache stays.
    unknown = {name for name, each in summaries.items() if each and listed_by(each) != recorded.get(name)}
    spared = {*busy.values(), *(_fingerprint(places[name], source_options) for name in unknown - gone_names)}
    kept = [record for record in state.published if record.video not in gone_names]
    pruning.cache = _unused_cache(cache, state.values(kept, "artifacts"), spared)
    return pruning


def _by_video(entries: Iterable[Entry]) -> dict[str, Sizes]:
    folders: dict[str, Sizes] = defaultdict(dict)
    for entry in entries:
        video, name = layout.split_video_file(entry.name)
        folders[video][sys.intern(name)] = entry.size
    return folders


def _by_fingerprint(entries: Iterable[Entry]) -> dict[str, Sizes]:
    folders: dict[str, Sizes] = defaultdict(dict)
    for entry in entries:
        if found := layout.ARTIFACT.fullmatch(entry.name):
            folders[found["fingerprint"]][sys.intern(found["file"])] = entry.size
    return folders


def _busy(state: State) -> dict[str, str]:
    """The videos that a run may be working on, each with its fingerprint."""
    planned = (each.latest for each in state.videos.values() if each.latest.outcome == "planned")
    return {each.video: each.fingerprint for each in planned if time.time() - each.at < _LONGEST_RUN_S}


def _strays(store: Store, video: str, unlisted: set[str]) -> set[str]:
    """Those of a folder's unlisted files that vsum wrote."""
    return {*filter(layout.STILL.fullmatch, unlisted), *(unlisted and unlisted & announced(store, video))}


def _unused_cache(cache: dict[str, Sizes], uses: Iterable[tuple[Record, list[str]]], spared: Container) -> Sizes:
    for record, names in uses:
        for name in names:
            cache[record.fingerprint].pop(name, None)
    return {
        f"{layout.cache_folder(fingerprint)}/{name}": size
        for fingerprint, sizes in cache.items()
        for name, size in sizes.items()
        if fingerprint not in spared
    }


def _unexpected_summaries(
    store: Store, folders: dict[str, Sizes], recorded: dict[str, set[str]]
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


def _compare_pages(store: Store, videos: set[str]) -> Sizes:
    names, pages = set(map(layout.compare_page, videos)), {}
    for entry in store.list(layout.COMPARE) if videos else ():
        if entry.name in names:
            with suppress(NotOurs):
                check_replaceable(store, entry.name)
                pages[entry.name] = entry.size
    return pages
