"""Which summaries' videos were deleted, and which are only out of sight."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vsum_core.errors import StorageError, UsageError, printable
from vsum_core.storage import open_store
from vsum_core.storage.locations import folders_on, inside, join, real
from vsum_core.storage.options import StorageOptions


class Place(NamedTuple):
    """Where a video was."""

    video: str
    root: str
    path: str

    @property
    def source(self) -> str:
        return join(self.root, self.path)


def find_deleted(
    places: Iterable[Place], confirmed: Iterable[str], options: StorageOptions
) -> tuple[list[Place], list[str]]:
    """The videos that are surely deleted, and notes on the others.

    A folder in which none of its videos is left may be a disk that is unplugged, whatever else lies in it.
    """
    by_root: dict[str, list[Place]] = defaultdict(list)
    for place in places:
        by_root[place.root].append(place)
    deleted, notes, folders = [], [], tuple(inside(real(folder)) for folder in confirmed)
    for root, own in sorted(by_root.items()):
        try:
            store = open_store(root, options)
            present = {printable(entry.name) for entry in store.list()}
        except (StorageError, UsageError) as error:
            notes.append(f"{root} may be unreachable or unmounted, so its summaries stay: {error}")
            continue
        inhabited = {folder for each in own if printable(each.path) in present for folder in _folders(each.path)}
        doubtful: Counter[str] = Counter()
        for place in (each for each in own if printable(each.path) not in present):
            empty = next((folder for folder in _folders(place.path) if folder not in inhabited), None)
            if empty is None and not store.is_surely_deleted(place.path):
                empty = place.path.rpartition("/")[0]
            is_confirmed = inside(real(place.source.rpartition("/")[0] or "/")).startswith(folders)
            if empty is None or is_confirmed:
                deleted.append(place)
            else:
                doubtful[join(root, empty)] += 1
        notes += [
            f"{folder} may be unreachable or unmounted, so its summaries stay ({count:,}). "
            f"If it was deleted, add --gone-folder {shlex.quote(folder)}"
            for folder, count in sorted(doubtful.items())
        ]
    return deleted, [printable(note) for note in notes]


def _folders(path: str) -> Iterator[str]:
    """From the root down."""
    yield ""
    yield from folders_on(path)
