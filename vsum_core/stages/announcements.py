"""A note of the files that vsum is about to write to a video's folder, or to delete from it.

For a moment, no summary lists them. Were the run killed then, they would pass for the user's.
"""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from vsum_core.steps.keys import digest
from vsum_core.storage import layout
from vsum_core.storage.store import Store


def announced(store: Store, video: str) -> set[str]:
    with suppress(ValueError):
        return set(json.loads(store.read(layout.announcement(digest(video))) or b""))
    return set()


@contextmanager
def announcing(store: Store, video: str, names: Collection[str]) -> Iterator[None]:
    """The note stays if the block does not end. A still needs none, since its name tells."""
    notes = [layout.announcement(digest(video))] if any(not layout.STILL.fullmatch(name) for name in names) else []
    store.write_all(dict.fromkeys(notes, json.dumps(sorted(names)).encode()))
    yield
    store.delete(notes)
