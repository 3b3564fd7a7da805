"""Digests, of values and of files."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from vsum_core.errors import UsageError


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def content_digest(path: Path) -> str:
    """Of a file, or of all the files in a folder."""
    try:
        if path.is_dir():
            return digest({each.name: content_digest(each) for each in path.iterdir()})
        facts = path.stat()
        return _file_digest(path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


@lru_cache(1024)
def _file_digest(path: Path, *state: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
