"""Finding the videos that a SOURCE, or a line of a list, names."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from vsum_core.archive.lists import read_list, resolve
from vsum_core.archive.request import Request
from vsum_core.concurrency import thread_map
from vsum_core.errors import PassingStorageError, StorageError, UsageError, reason_for, without_secrets
from vsum_core.storage import open_store
from vsum_core.storage.locations import inside, join, normalize, scheme_of, split, split_query
from vsum_core.storage.options import StorageOptions
from vsum_core.storage.store import Entry, Store

_WILDCARD = re.compile(r"[*?\[]")
_LINES_AT_ONCE = 16


class Found(NamedTuple):
    root: str
    entry: Entry
    prefix: str = ""  # the part of the root that a listed video's name keeps
    query: str = ""


@dataclass
class Findings:
    videos: list[Found] = field(default_factory=list)
    other_files: Counter[str] = field(default_factory=Counter)  # by extension
    unreadable: list[str] = field(default_factory=list)  # folders, each with the reason
    bad_lines: list[tuple[str, str]] = field(default_factory=list)  # of a list, each with the reason

    def add(self, other: "Findings") -> None:
        self.videos += other.videos
        self.other_files += other.other_files
        self.unreadable += other.unreadable
        self.bad_lines += other.bad_lines


def find_videos(request: Request, extensions: tuple[str, ...], dest: Store) -> Findings:
    """A SOURCE with no videos is a wrong call. A line of a list that has none fails alone."""
    finder = _Finder({"." + each.lower().lstrip(".") for each in extensions}, request.source_options, dest)
    findings = Findings()
    for source in request.sources:
        findings.add(finder.find(normalize(source)))
    if listed := request.from_list:
        lines = read_list(listed, request.source_options)
        threads = _LINES_AT_ONCE if scheme_of(listed) or any(map(scheme_of, lines)) else 1
        for found in thread_map(lambda line: finder.find_listed(line, listed), lines, threads):
            findings.add(found)
    if not findings.videos:
        first = "".join(f"; {line}: {reason}" for line, reason in findings.bad_lines[:1])
        raise UsageError(f"no line of the list leads to a video{first}" if listed else "give a SOURCE, or a list")
    return findings


@dataclass(frozen=True)
class _Finder:
    extensions: set[str]
    options: StorageOptions
    dest: Store

    def find_listed(self, line: str, list_location: str) -> Findings:
        try:
            location, base = resolve(line, list_location)
            findings = self.find(location)
        except (UsageError, StorageError) as error:
            advice = "; the next run may find it" * isinstance(error, PassingStorageError)
            return Findings(bad_lines=[(without_secrets(line), reason_for(error) + advice)])
        findings.videos = [each._replace(prefix=inside(each.root)[len(base) : -1]) for each in findings.videos]
        return findings

    def find(self, location: str) -> Findings:
        findings, (source, query) = Findings(), split_query(location)
        for root, found, is_named in self._expand(source, query):
            if isinstance(found, StorageError):
                findings.unreadable.append(str(found))
                continue
            name = found.name.rpartition("/")[2]
            extension = os.path.splitext(name)[1].lower()
            if is_named or (extension in self.extensions and not name.startswith("._")):
                findings.videos.append(Found(root, found, query=query))
            else:
                findings.other_files["._*" if name.startswith("._") else extension or "(none)"] += 1
        if not findings.videos:
            is_missing = not self._open(source).exists() and not _WILDCARD.search(source)
            cause = f"{source} does not exist" if is_missing else f"there are no videos in {source}"
            raise UsageError(next(iter(findings.unreadable), cause))
        return findings

    def _open(self, location: str) -> Store:
        return open_store(location, self.options, self.dest.meter)

    def _expand(self, source: str, query: str) -> Iterator[tuple[str, Entry | StorageError, bool]]:
        """Each file with its root, and whether it was named outright. A real name wins over a pattern."""
        if (parts := split(source)) and (entry := self._open(parts[0] + query).stat(parts[1])):
            yield parts[0], entry, True
        elif (store := self._open(source)).can_list:
            is_empty = True
            for found in store.walk(enter=lambda name: f"{source}/{name}" != self.dest.url):
                is_empty = False
                yield source, found, False
            if is_empty and _WILDCARD.search(source):
                yield from self._glob(source)

    def _glob(self, source: str) -> Iterator[tuple[str, Entry | StorageError, bool]]:
        parts = source.split("/")
        patterns = (place for place, part in enumerate(parts) if _WILDCARD.search(part))
        fixed = next((place for place in patterns if not os.path.isdir("/".join(parts[: place + 1]))), len(parts))
        root, pattern = "/".join(parts[:fixed]) or "/", parts[fixed:]
        if root.endswith(":/"):
            raise UsageError(f"{source}: the name of a bucket or a host cannot be a pattern")

        def enter(name: str) -> bool:
            return not name or (
                join(root, name) != self.dest.url and _matches(name.split("/"), pattern, is_folder=True)
            )

        names_a_kind = bool(pattern and re.search(r"\.\w+$", pattern[-1]))  # as *.bin does
        for found in self._open(root).walk(enter=enter):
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
