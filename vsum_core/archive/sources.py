"""Finding the videos that a SOURCE, or a line of a list, names."""

import os
import re
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import compress
from typing import NamedTuple

from vsum_core.archive import clutter
from vsum_core.archive.lists import read_list, resolve
from vsum_core.archive.request import Request
from vsum_core.concurrency import thread_map
from vsum_core.errors import PassingStorageError, StorageError, UsageError, reason_for, without_secrets
from vsum_core.settings.general import Finding
from vsum_core.storage import open_store
from vsum_core.storage.locations import inside, is_same_file, join, normalize, reads_at_once, split, split_query
from vsum_core.storage.options import StorageOptions
from vsum_core.storage.store import Entry, Store

_WILDCARD = re.compile(r"[*?\[]")


class Found(NamedTuple):
    root: str
    entry: Entry
    prefix: str = ""  # the part of the root that a listed video's name keeps
    query: str = ""
    is_named: bool = False  # outright, so it is tried whatever it looks like

    @property
    def url(self) -> str:
        return join(self.root, self.entry.name)


@dataclass
class Findings:
    videos: list[Found] = field(default_factory=list)
    other_files: Counter[str] = field(default_factory=Counter)  # by extension, and folders by name
    folders: list[str] = field(default_factory=list)  # the sources that are folders
    listed: list[str] = field(default_factory=list)  # those of them that could be read throughout
    namesakes: set[str] = field(default_factory=set)  # files that only have a video's extension
    unreadable: list[str] = field(default_factory=list)  # folders, each with the reason
    bad_lines: list[tuple[str, str]] = field(default_factory=list)  # of a list, each with the reason

    def add(self, other: Findings) -> None:
        self.videos += other.videos
        self.other_files += other.other_files
        self.folders += other.folders
        self.namesakes |= other.namesakes
        self.listed += other.listed
        self.unreadable += other.unreadable
        self.bad_lines += other.bad_lines


def find_videos(request: Request, finding: Finding, dest: Store, summarized: Container[str] = ()) -> Findings:
    """A SOURCE with no videos is a wrong call. A line of a list that has none fails alone."""
    finder = _Finder(finding, request.source_options, dest, summarized)
    findings = Findings()
    for source in request.sources:
        findings.add(finder.find(normalize(source)))
    if listed := request.from_list:
        lines = read_list(listed, request.source_options)
        threads = max(map(reads_at_once, [listed, *lines]))
        for found in thread_map(lambda line: finder.find_listed(line, listed), lines, threads):
            findings.add(found)
    if not findings.videos:
        first = "".join(f"; {line}: {reason}" for line, reason in findings.bad_lines[:1])
        raise UsageError(f"no line of the list leads to a video{first}" if listed else "give a SOURCE, or a list")
    return findings


@dataclass(frozen=True)
class _Finder:
    finding: Finding
    options: StorageOptions
    dest: Store
    summarized: Container[str]  # locations, which are known to be videos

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
        for root, found, is_named in self._expand(source, query, findings):
            if isinstance(found, StorageError):
                findings.unreadable.append(str(found))
                continue
            if is_named or self.finding.takes(found.name):
                findings.videos.append(Found(root, found, query=query, is_named=is_named))
            else:
                findings.other_files[_kind(found.name)] += 1
        self._drop_namesakes(findings)
        findings.listed = [] if findings.unreadable else list(findings.folders)
        if not findings.videos:
            is_missing = not self._open(source).exists() and not _WILDCARD.search(source)
            cause = f"{source} does not exist" if is_missing else f"there are no videos in {source}"
            raise UsageError(next(iter(findings.unreadable), cause))
        return findings

    def _drop_namesakes(self, findings: Findings) -> None:
        """Some extensions belong to other files too. An empty one is taken for what those beside it are."""

        def is_other(found: Found) -> bool:
            with suppress(StorageError):
                return clutter.is_other(self._open(found.root).read_part(found.entry, 0, clutter.HEAD_BYTES))
            return False

        doubtful = [
            each
            for each in findings.videos
            if clutter.may_be_other(each.entry.name) and not (each.is_named or each.url in self.summarized)
        ]
        threads = reads_at_once(doubtful[0].root) if doubtful else 1
        others = set(compress(doubtful, thread_map(is_other, doubtful, threads)))
        folders = {each.url.rpartition("/")[0] for each in others}
        others |= {each for each in doubtful if not each.entry.size and each.url.rpartition("/")[0] in folders}
        findings.videos = [each for each in findings.videos if each not in others]
        findings.namesakes = {each.url for each in others}
        findings.other_files.update(_kind(each.entry.name) for each in others)

    def _enters(self, root: str, folder: str, findings: Findings) -> bool:
        if clutter.is_housekeeping(folder):
            findings.other_files[folder.rpartition("/")[2] + "/"] += 1
            return False
        return not folder or not is_same_file(join(root, folder), self.dest.url)

    def _open(self, location: str) -> Store:
        return open_store(location, self.options, self.dest.meter)

    def _expand(self, source: str, query: str, findings: Findings) -> Iterator[tuple[str, Entry | StorageError, bool]]:
        """Each file with its root, and whether it was named outright. A real name wins over a pattern."""
        if (parts := split(source)) and (entry := self._open(parts[0] + query).stat(parts[1])):
            yield parts[0], entry, True
        elif (store := self._open(source)).can_list:
            is_empty = True
            for found in store.walk(enter=lambda name: self._enters(source, name, findings)):
                is_empty = False
                yield source, found, False
            if is_empty and _WILDCARD.search(source):
                yield from self._glob(source, findings)
            else:
                findings.folders.append(source)

    def _glob(self, source: str, findings: Findings) -> Iterator[tuple[str, Entry | StorageError, bool]]:
        parts = source.split("/")
        patterns = (place for place, part in enumerate(parts) if _WILDCARD.search(part))
        fixed = next((place for place in patterns if not os.path.isdir("/".join(parts[: place + 1]))), len(parts))
        root, pattern = "/".join(parts[:fixed]) or "/", parts[fixed:]
        if root.endswith(":/"):
            raise UsageError(f"{source}: the name of a bucket or a host cannot be a pattern")

        def enter(name: str) -> bool:
            return not name or (
                _matches(name.split("/"), pattern, is_folder=True) and self._enters(root, name, findings)
            )

        names_a_kind = bool(pattern and re.search(r"\.\w+$", pattern[-1]))  # as *.bin does
        for found in self._open(root).walk(enter=enter):
            if isinstance(found, StorageError):
                yield root, found, False
            elif _matches(found.name.split("/"), pattern, is_folder=False):
                name = found.name.rpartition("/")[2]
                is_named = names_a_kind and fnmatchcase(name, pattern[-1]) and not name.startswith("._")
                yield root, found, is_named and not self.finding.takes(name)


def _kind(path: str) -> str:
    name = path.rpartition("/")[2]
    return "._*" if name.startswith("._") else os.path.splitext(name)[1].lower() or "(none)"


def _matches(parts: list[str], pattern: list[str], *, is_folder: bool) -> bool:
    """Whether a path, or a folder above it, matches; for a folder, whether something in it could."""
    if not pattern or not parts:
        return not pattern or is_folder
    if pattern[0] == "**":
        return any(_matches(parts[skip:], pattern[1:], is_folder=is_folder) for skip in range(len(parts) + 1))
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:], is_folder=is_folder)
