"""The Python interface."""

import os
import tempfile
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from vsum_core.archive.plan import Request
from vsum_core.archive.run import Run
from vsum_core.config import from_file
from vsum_core.errors import VsumError
from vsum_core.graph import Stage
from vsum_core.settings import MethodName, flatten
from vsum_core.summary import Summary


def summarize(
    video: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    method: MethodName | None = None,
    keyframes: int | None = None,
    settings: Mapping[str, Any] | None = None,
    config: str | os.PathLike[str] | None = None,
    save: bool = False,
    refresh: bool = False,
    retry_failed: bool = False,
    moved: bool = False,
    from_stage: Stage | None = None,
) -> Summary:
    """Summarize one video in this process, as `vsum summarize` does.

    Args:
        video: a path or an s3:// URL.
        out: the DEST, whose cache and saved settings are used. Without one, nothing is left on disk.
        method: how the keyframes are chosen.
        keyframes: exactly this many; otherwise the content decides.
        settings: parameters, as `{"segment.penalty": 2}` or `{"segment": {"penalty": 2}}`.
        config: a TOML file of parameters, which `settings` override.
        save: keep these settings in the DEST.
        refresh: redo a summary that only a newer vsum has outdated.
        retry_failed: open the video even if it is known to be bad.
        moved: take over the summary of a video of this name that used to be elsewhere.
        from_stage: recompute this stage and all after it.

    Raises:
        VsumError: the call is wrong, or the video cannot be summarized. The message says why.
    """
    choices: dict[str, Any] = {} if out else {"render.formats": []}
    choices |= (from_file(os.fspath(config)) if config else {}) | flatten(dict(settings or {}))
    choices |= {name: value for name, value in (("method", method), ("keyframes", keyframes)) if value is not None}
    with ExitStack() as stack:
        dest = os.fspath(out) if out else stack.enter_context(tempfile.TemporaryDirectory(prefix="vsum-"))
        run = Run(Request((os.fspath(video),), dest, choices, save, refresh, retry_failed, moved, from_stage))
        source = run.plan.only_source()
        with run:
            run.work_here()
        for note in run.report.notes:
            warnings.warn(note, stacklevel=2)
        reasons = [each.reason for each in run.report.failures + run.report.skipped]
        reasons += [reason for *_, reason in run.plan.passed_over if reason]
        summary = Summary.load(run.plan.store, f"videos/{source.name}")
        if reasons or summary is None:
            raise VsumError(f"cannot summarize {source.url}: {next(iter(reasons), 'its summary.json is unreadable')}")
        if not out:
            summary.hold_stills()
        return summary
