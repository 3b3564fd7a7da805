"""Finding the videos that a SOURCE names."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from vsum_core.errors import StorageError, UsageError
from vsum_core.storage import is_s3, normalize, open_store
from vsum_core.storage.store import Entry

_WILDCARD = re.compile(r"[*?\[]")


@dataclass
class Findings:
    videos: list[tuple[str, Entry]] = field(default_factory=list)  # each with its root
    other_files: Counter[str] = field(default_factory=Counter)  # by extension
    unreadable: list[str] = field(default_factory=list)


def find_videos(sources: tuple[str, ...], extensions: tuple[str, ...], dest: str) -> Findings:
    findings, known = Findings(), {"." + extension.lower().lstrip(".") for extension in extensions}
    for source in map(normalize, sources):
        before = len(findings.videos), len(findings.unreadable)
        for root, found, is_named in _expand(source, dest):
            if isinstance(found, StorageError):
                findings.unreadable.append(str(found))
                continue
            name = found.name.rpartition("/")[2]
            extension = os.path.splitext(name)[1].lower()
            if is_named or (extension in known and not name.startswith("._")):
                findings.videos.append((root, found))
            else:
                findings.other_files["._*" if name.startswith("._") else extension or "(none)"] += 1
        if len(findings.videos) == before[0]:
            missing = not is_s3(source) and not os.path.exists(source) and not _WILDCARD.search(source)
            cause = f"{source} does not exist" if missing else f"there are no videos in {source}"
            raise UsageError(next(iter(findings.unreadable[before[1] :]), cause))
    return findings


def _expand(source: str, dest: str) -> Iterator[tuple[str, Entry | StorageError, bool]]:
    """Each file with its root, and whether it was named outright. A real name wins over a pattern."""
    folder, _, name = source.rpartition("/")
    if folder != "s3:/" and (entry := open_store(folder or "/").stat(name)):
        yield folder or "/", entry, True
        return
    is_empty = True
    for found in open_store(source).walk(enter=lambda name: f"{source}/{name}" != dest):
        is_empty = False
        yield source, found, False
    if is_empty and _WILDCARD.search(source):
        yield from _glob(source, dest)


def _glob(source: str, dest: str) -> Iterator[tuple[str, Entry | StorageError, bool]]:
    parts = source.split("/")
    fixed = next(
        (
            place
            for place, part in enumerate(parts)
            if _WILDCARD.search(part) and not os.path.isdir("/".join(parts[: place + 1]))
        ),
        len(parts),
    )
    root, pattern = "/".join(parts[:fixed]) or "/", parts[fixed:]
    if root == "s3:/":
        raise UsageError(f"{source}: a bucket's name cannot be a pattern")

    def enter(name: str) -> bool:
        return not name or (f"{root}/{name}" != dest and _matches(name.split("/"), pattern, is_folder=True))

    names_a_kind = bool(pattern and re.search(r"\.\w+$", pattern[-1]))  # as *.bin does
    for found in open_store(root).walk(enter=enter):
        if isinstance(found, StorageError):
            yield root, found, False
        elif _matches(found.name.split("/"), pattern, is_folder=False):
            name = found.name.rpartition("/")[2]
            yield root, found, names_a_kind and fnmatchcase(name, pattern[-1]) and not name.startswith("._")


def _matches(parts: list[str], pattern: list[str], *, is_folder: bool) -> bool:
    """Whether a path, or a folder above it, matches; for a folder, whether something in it could."""
    if not pattern or not parts:
        return not pattern or is_folder
    if pattern[0] == "**":
        return any(_matches(parts[skip:], pattern[1:], is_folder=is_folder) for skip in range(len(parts) + 1))
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:], is_folder=is_folder)


def matches_any(name: str, patterns: tuple[str, ...]) -> bool:
    """For --include and --exclude: a pattern may match the whole path, a folder on it, or any one part of it."""
    parts = name.split("/")
    texts = [*parts, *("/".join(parts[:end]) for end in range(2, len(parts) + 1))]
    return any(fnmatchcase(text, each.strip("/").removeprefix("**/")) for each in patterns for text in texts)
