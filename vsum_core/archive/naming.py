"""Which folder under DEST/videos each video gets."""

import os

from vsum_core.archive.state import State
from vsum_core.errors import UsageError, printable
from vsum_core.job import Source
from vsum_core.storage import is_s3
from vsum_core.storage.store import Entry

_UNSAFE = {"": "%2F", ".": "%2E", "..": "%2E%2E"}  # parts of an S3 key that would lead out of a folder


def name_videos(found: list[tuple[str, Entry]], state: State, dest: str, *, moved: bool) -> list[Source]:
    """A video keeps the name that it has. A new one is named under the outermost known root that holds it."""
    known = {history.latest.source: history.latest for history in state.videos.values()}
    roots = {record.root for record in known.values()} | {root for root, _ in found}
    outermost = {root: _outermost(root, roots) for root in {root for root, _ in found}}
    sources: dict[str, Source] = {}
    for given, entry in found:
        url = f"{given.rstrip('/')}/{entry.name}"
        root = known[url].root if url in known else outermost[given]
        path = url.removeprefix(root.rstrip("/") + "/")
        name = "/".join(_UNSAFE.get(part, part) for part in path.split("/"))
        source = Source(printable(name) if is_s3(dest) else name, root, path, entry.size, entry.token, entry.cold)
        other = sources.setdefault(source.name, source)
        if not is_same_file(other.url, url):
            raise UsageError(
                f"{other.url} and {url} would share the folder videos/{name}; "
                "give a SOURCE that holds both, or give each its own --out"
            )
        published = state.videos[source.name].published if source.name in state.videos else None
        if published and not moved and not is_same_file(published.source, url):
            raise UsageError(
                f"videos/{name} in {dest} belongs to {published.source}, not to {url}. "
                "If the archive has moved, add --moved; otherwise choose another --out"
            )
    return sorted(sources.values(), key=lambda source: source.name)


def is_same_file(url: str, other: str) -> bool:
    return url == other or (not is_s3(url) and os.path.realpath(url) == os.path.realpath(other))


def _outermost(root: str, roots: set[str]) -> str:
    return min((each for each in roots if (root + "/").startswith(each.rstrip("/") + "/")), key=len, default=root)
