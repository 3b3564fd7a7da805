"""The Python interface."""

import os
import tempfile
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from datetime import date
from typing import Any

import pyarrow as pa

from vsum_core.archive.features import FeatureExport
from vsum_core.archive.plan import make_plan
from vsum_core.archive.report import Remark
from vsum_core.archive.request import Request
from vsum_core.archive.run import run_here
from vsum_core.archive.search.query import Hit, Scope, searcher_for
from vsum_core.engine.registry import registry
from vsum_core.errors import VsumError
from vsum_core.render.summary import Summary
from vsum_core.settings import toml
from vsum_core.settings.config import Config
from vsum_core.settings.parameters import flatten
from vsum_core.steps.step import Stage
from vsum_core.storage.locations import normalize
from vsum_core.storage.options import StorageOptions


def summarize(
    video: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    method: str | None = None,
    keyframes: int | None = None,
    settings: Mapping[str, Any] | None = None,
    config: str | os.PathLike[str] | None = None,
    save: bool = False,
    refresh: bool = False,
    retry_failed: bool = False,
    moved: bool = False,
    from_stage: Stage | None = None,
    source_options: Mapping[str, Any] | None = None,
    dest_options: Mapping[str, Any] | None = None,
) -> Summary:
    """Summarize one video in this process, as `vsum summarize` does.

    Args:
        video: a path or a URL.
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
        source_options: how to reach the video's store, as `{"anonymous": True}`.
        dest_options: how to reach the DEST's.

    Raises:
        VsumError: the call is wrong, or the video cannot be summarized. The message says why.
    """
    named = {name: value for name, value in (("method", method), ("keyframes", keyframes)) if value is not None}
    asked = Config({} if out else {"render.formats": [], "archive.steps": []})
    asked = asked.overridden(toml.parse_file(os.fspath(config), registry().checked)) if config else asked
    asked = asked.overridden(Config.from_tables(settings or {})).overridden(Config(named))
    with ExitStack() as stack:
        request = Request(
            (os.fspath(video),),
            os.fspath(out) if out else stack.enter_context(tempfile.TemporaryDirectory(prefix="vsum-")),
            asked,
            save=save,
            refresh=refresh,
            retry_failed=retry_failed,
            moved=moved,
            from_stage=from_stage,
            source_options=StorageOptions.checked(source_options),
            dest_options=StorageOptions.checked(dest_options),
        )
        plan = make_plan(request)
        source = plan.only_source()
        report = run_here(plan)
        for note in report.notes:
            warnings.warn(note, stacklevel=2)
        problems = report.failures + report.skipped
        problems += [Remark(video=source.name, reason=reason) for *_, reason in plan.passed_over if reason]
        summary = Summary.load(plan.store, source.name)
        if problems or summary is None:
            unreadable = Remark(video=source.name, reason="its summary.json is unreadable")
            raise _error(f"cannot summarize {source.url}", next(iter(problems), unreadable))
        if not out:
            summary.hold_stills()
        return summary


def features(
    dest: str | os.PathLike[str],
    family: str,
    video: str | os.PathLike[str] | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    source_options: Mapping[str, Any] | None = None,
    dest_options: Mapping[str, Any] | None = None,
) -> pa.Table:
    """A feature family as one table, with a row for each sample, keyed by `video` and `time_s`.

    What is not in the DEST's cache is computed, and cached. A video for which that fails is left out, with a warning.

    Args:
        dest: a DEST that has summaries.
        family: such as "histogram".
        video: only this one, by its name in the catalog or by its path.
        settings: parameters, over those that each summary was made with.
        source_options: how to reach the videos, should one have to be decoded again.
        dest_options: how to reach the DEST.

    Raises:
        VsumError: the call is wrong, or no video that was asked for has features. The message says why.
    """
    options = StorageOptions.checked(source_options), StorageOptions.checked(dest_options)
    export = FeatureExport(
        os.fspath(dest), family, [os.fspath(video)] if video else [], flatten(settings or {}), *options
    )
    tables = list(export.tables())
    for failure in export.failures:
        error = _error(f"{failure.video} has no {family}", failure)
        if not tables:
            raise error
        warnings.warn(str(error), stacklevel=2)
    return pa.concat_tables(tables or [export.schema.empty_table()])


def search(
    dest: str | os.PathLike[str],
    query: str | None = None,
    *,
    like: str | os.PathLike[str] | None = None,
    limit: int = 10,
    folder: str = "",
    since: date | str | None = None,
    until: date | str | None = None,
    model_folder: str | os.PathLike[str] | None = None,
    dest_options: Mapping[str, Any] | None = None,
) -> list[Hit]:
    """The best moments for a sentence or a picture, as `vsum search` finds them.

    The model and the index stay in memory, so only the first call takes seconds.

    Args:
        dest: a DEST that was made with the setting `searchable`.
        query: what is to be seen.
        like: a picture to search by instead: a file, a URL, or a hit's `image`.
        limit: the most hits.
        folder: only the videos whose names are under this folder.
        since: only the videos shot on or after this day.
        until: only the videos shot on or before this day.
        model_folder: where the index's model is on this machine, if not where it was.
        dest_options: how to reach the DEST.

    Raises:
        VsumError: the call is wrong, or the index, the model or the extra `search` is missing.
    """
    picture, model = (os.fspath(path) if path else None for path in (like, model_folder))
    searcher = searcher_for(normalize(dest), StorageOptions.checked(dest_options), model, warnings.warn)
    return searcher.search(searcher.query(query, picture), limit, Scope.of(folder, since, until))


def _error(what: str, problem: Remark) -> VsumError:
    error = VsumError(f"{what}: {problem.reason}")
    if problem.traceback:
        error.add_note(problem.traceback)
    return error
