"""vsum turns videos into storyboards of a few good, distinct keyframes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vsum.api import features, search, summarize
    from vsum_core.archive.search.query import Hit
    from vsum_core.errors import VsumError
    from vsum_core.render.summary import Keyframe, Summary

__all__ = ["Hit", "Keyframe", "Summary", "VsumError", "features", "search", "summarize"]

_HOMES = {**dict.fromkeys(("Hit", "features", "search", "summarize"), "vsum.api"), "VsumError": "vsum_core.errors"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line can set the libraries up before they load."""
    if name not in __all__:
        raise AttributeError(f"module 'vsum' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "vsum_core.render.summary")), name)
