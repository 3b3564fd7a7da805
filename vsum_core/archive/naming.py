"""Which folder under DEST/videos each video gets."""

import os
from itertools import chain, count, filterfalse

from vsum_core.archive.records import Record
from vsum_core.archive.request import Request
from vsum_core.archive.sources import Found
from vsum_core.archive.state import State
from vsum_core.errors import UsageError
from vsum_core.steps.source import Source, fingerprint_of
from vsum_core.storage import layout
from vsum_core.storage.locations import as_name, inside, is_same_file, split
from vsum_core.storage.store import Store


def name_videos(found: list[Found], state: State, dest: Store, request: Request) -> list[Source]:
    """A video keeps the name that it has. A new one is named under the outermost known root that holds it."""
    known = {history.latest.source: history.latest for history in state.videos.values()}
    prefixes = {each.root: each.prefix and as_name(each.root, each.prefix) + "/" for each in reversed(found)}
    prefixes |= {record.root: _prefix(record) for record in {each.root: each for each in known.values()}.values()}
    outermost = {root: _outermost(root, prefixes) for root in {each.root for each in found}}
    sources: dict[str, Source] = {}
    for each in found:
        given, entry, query, url = each.root, each.entry, each.query, each.url
        root = known[url].root if url in known else outermost[given]
        path = url.removeprefix(inside(root))
        name = known[url].video if url in known else dest.storable(prefixes[root] + as_name(root, path))
        name = name if url in known or request.moved else _free(name, url, root, state, sources)
        fingerprint = fingerprint_of(name, entry)
        source = Source(
            name,
            root,
            path,
            fingerprint,
            entry.size,
            entry.cold,
            request.source_options,
            query,
            modified_s=entry.modified_s,
        )
        other = sources.setdefault(name, source)
        if not is_same_file(other.url, url):
            raise UsageError(
                f"{other.url} and {url} would share the folder {layout.video_folder(name)}; "
                "give a SOURCE that holds both, list them with --from-list, or give each its own --out"
            )
        if other.query != query and other.fingerprint != fingerprint:
            raise UsageError(f"two videos are at {url}, and vsum does not name a video by what follows the ?")
        published = state.videos[name].published if name in state.videos else None
        if published and not request.moved and not is_same_file(published.source, url):
            raise UsageError(
                f"{layout.video_folder(name)} in {dest.url} belongs to {published.source}, not to {url}. "
                "If the archive has moved, add --moved; otherwise choose another --out"
            )
    return sorted(sources.values(), key=lambda source: source.name)


def _free(name: str, url: str, root: str, state: State, sources: dict[str, Source]) -> str:
    """A run on part of an archive may have given this name to another of its videos, which keeps it."""

    def is_taken(name: str) -> bool:
        owner = state.videos[name].latest.source if name in state.videos else name in sources and sources[name].url
        return bool(owner and owner.startswith(inside(root)) and not is_same_file(owner, url))

    stem, extension = os.path.splitext(name)
    return next(filterfalse(is_taken, chain([name], (f"{stem} ({number}){extension}" for number in count(2)))))


def _prefix(record: Record) -> str:
    """What the names of the videos under a root begin with."""
    return "".join(part + "/" for part in record.video.split("/")[: -len(record.path.split("/"))])


def _outermost(root: str, roots: dict[str, str]) -> str:
    folder = root
    while parts := split(folder):
        folder = parts[0]
        root = folder if folder in roots else root
    return root
