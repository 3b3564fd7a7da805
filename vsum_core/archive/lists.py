"""Lists of paths and URLs, one a line."""

import os
from collections.abc import Iterator

from vsum_core.errors import UsageError
from vsum_core.storage import read_file
from vsum_core.storage.locations import inside, join, normalize, scheme_of, split, split_query, without_scheme
from vsum_core.storage.options import StorageOptions


def read_list(location: str, options: StorageOptions) -> list[str]:
    if (content := read_file(location, options)) is None:
        raise UsageError(f"the list {location} does not exist")
    if b"\0" in content:
        raise UsageError("the list is not UTF-8 text with one path or URL a line; save it as UTF-8")
    lines = list(dict.fromkeys(_entries(content)))
    if not lines:
        raise UsageError("the list is empty")
    return lines


def _entries(content: bytes) -> Iterator[str]:
    for raw in content.splitlines():
        line = raw.decode("utf-8-sig", "surrogateescape").strip()
        if len(line) > 1 and line[0] == line[-1] and line[0] in "\"'":  # as spreadsheets and file managers quote
            yield line[1:-1].replace('""', '"')
        elif line and not line.startswith("#"):
            yield line


def resolve(line: str, list_location: str) -> tuple[str, str]:
    """Where a line leads, and the start of that location which a video's name leaves out.

    A relative path starts at the working folder or at the list's own, whichever has it.
    """
    location = normalize(line)
    if scheme_of(line) or os.path.isabs(os.path.expanduser(line)):
        plain = split_query(location)[0]
        return location, plain.removesuffix(without_scheme(plain))
    here, beside = os.getcwd(), (split(normalize(list_location)) or [""])[0]
    other = join(beside, os.path.normpath(line)) if scheme_of(beside) else os.path.normpath(join(beside, line))
    if scheme_of(beside) or (os.path.lexists(other) and not os.path.lexists(location)):
        here, location = beside, other
    elif os.path.exists(other) and os.path.exists(location) and not os.path.samefile(location, other):
        raise UsageError(f"it could be {location} or {other}; write its whole path")
    return location, inside(here) if location.startswith(inside(here)) else "/"
