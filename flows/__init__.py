"""Prefect flows. `summarize_archive` is the one to deploy, or to call from a flow of your own."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import vsum.tasks  # noqa: F401 - it turns Prefect's telemetry off

if TYPE_CHECKING:
    from vsum.flows.archive import VideosFailed, summarize_archive

__all__ = ["VideosFailed", "summarize_archive"]


def __getattr__(name: str) -> Any:
    """Import Prefect on first use, since `vsum run` may not need it."""
    if name not in __all__:
        raise AttributeError(f"module 'vsum.flows' has no attribute {name!r}")
    return getattr(import_module("vsum.flows.archive"), name)
