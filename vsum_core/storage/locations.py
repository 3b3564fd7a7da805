"""Locations: absolute paths, and URLs."""

import os
import posixpath
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote, unquote_to_bytes

from vsum_core.errors import UsageError

WEB = ("http", "https")

_REQUESTS_AT_ONCE = 16
_URL = re.compile(r"(?P<scheme>[a-zA-Z][\w+.-]*)://(?P<host>[^/]*)(?P<path>.*)", re.DOTALL)
_HOST = re.compile(r"(?P<user>[^:@]*@)?(\[[^]]*\]|[^:@]*)(:\d+)?")
_CHAIN = re.compile(r"\w+::\w+://|\w+://.*::\w+://")
_UNSAFE = {"": "%2F", ".": "%2E", "..": "%2E%2E"}  # parts of an object's key that would lead out of a folder


def scheme_of(location: str) -> str:
    """The empty string for a path."""
    return found["scheme"].lower() if (found := _URL.match(location)) else ""


def normalize(location: str | os.PathLike[str]) -> str:
    """An absolute path or a URL, without a final slash."""
    if not (text := os.fspath(location)):
        raise UsageError("a path is empty")
    if _CHAIN.match(text):
        raise UsageError("a chain of URLs, joined by ::, is not supported")
    if not (url := _URL.match(text)):
        return os.path.abspath(os.path.expanduser(text))
    scheme, host = scheme_of(text), _HOST.fullmatch(url["host"])
    if not host or (host["user"] and scheme in ("s3", *WEB)):
        raise UsageError(f"a URL takes no credentials; give those for {scheme}:// in the environment")
    if scheme == "file":
        if url["host"] not in ("", "localhost"):
            raise UsageError(f"{text} is on another machine; give the path at which it is mounted")
        return os.path.abspath(os.fsdecode(unquote_to_bytes(os.fsencode(url["path"] or "/"))))
    if not url["host"] and not url["path"].strip("/"):
        raise UsageError(f"{text} names nothing")
    text = f"{scheme}://{url['host']}{url['path']}"
    plain, query = split_query(text.partition("#")[0] if scheme in WEB else text)
    return plain.rstrip("/") + query


def split_query(location: str) -> tuple[str, str]:
    """A web address without its query, and `?` with the query. That may be a signature, so it is never stored."""
    plain, mark, query = location.partition("?")
    return (plain, mark + query) if scheme_of(location) in WEB else (location, "")


def inside(folder: str) -> str:
    """What the locations in a folder begin with."""
    return folder.rstrip("/") + "/"


def join(folder: str, name: str) -> str:
    return inside(folder) + name if name else folder


def split(location: str) -> tuple[str, str] | None:
    """The folder above and the name in it, or None for the top of a disk, a bucket or a host."""
    folder, _, name = location.rpartition("/")
    return (folder or "/", name) if name and not (scheme_of(location) and folder.endswith(":/")) else None


def folders_on(name: str) -> Iterator[str]:
    """The folders on the way to a file within a store, the outermost first."""
    return (name[:end] for end, letter in enumerate(name) if letter == "/")


def reads_at_once(location: str) -> int:
    """Threads hide a server's delay, and gain nothing on a disk."""
    return _REQUESTS_AT_ONCE if scheme_of(location) else 1


def as_name(root: str, path: str) -> str:
    """A path under a root as a video's name, which is safe to put below a folder."""
    parts = path.split("/")
    if scheme_of(root) in WEB:
        parts = [re.sub("[/\0]", lambda found: quote(found[0], safe=""), unquote(part)) for part in parts]
    return "/".join(_UNSAFE.get(part, part) for part in parts)


def without_scheme(location: str) -> str:
    """A location's bucket or host, if it has one, and its path."""
    url = _URL.match(location)
    return (url["host"] + url["path"] if url else location).strip("/")


def real(location: str) -> str:
    """Without links."""
    return location if scheme_of(location) else os.path.realpath(location)


def is_same_file(location: str, other: str) -> bool:
    return location == other or real(location) == real(other)


def as_url(location: str) -> str:
    """An absolute URL, with odd characters quoted."""
    if (scheme := scheme_of(location)) in WEB:
        return location
    return quote(os.fsencode(location), safe="/:") if scheme else "file://" + quote(os.fsencode(location))


def relative_url(location: str, folder: str) -> str | None:
    """A link from a folder to a location, if both are on one disk or in one bucket."""
    if (scheme_of(location) or scheme_of(folder)) and location.split("/")[:3] != folder.split("/")[:3]:
        return None
    return quote(os.fsencode(posixpath.relpath("/" + location, "/" + folder)))
