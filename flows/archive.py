"""The flow: plan, map over the videos, report."""

import re
from contextvars import ContextVar
from dataclasses import asdict
from typing import Any, cast

from prefect import flow, get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.states import Failed

from vsum.flows.form import Overrides
from vsum.flows.placement import check_scheduler, share_cores
from vsum.flows.runners import dask_runner, local_runner
from vsum.tasks.crew import Crew
from vsum_core.archive.plan import Request
from vsum_core.archive.report import Report
from vsum_core.archive.run import Run
from vsum_core.errors import VsumError, printable
from vsum_core.graph import Stage
from vsum_core.settings import nest

# `vsum run` plans, and starts decoding, before Prefect is ready. It leaves both here for the flow.
UNDER_WAY: ContextVar[tuple[Run, Crew] | None] = ContextVar("under_way", default=None)

_MOST_LISTED = 100


class VideosFailed(VsumError):
    """Fails the flow run, so that an alert can watch for it. The other videos are summarized all the same."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        first = self.report.failures[0]
        return f"{self.report.counts_in_words()}; the first failure is {first.video}: {first.reason}"


@flow(name="vsum", persist_result=False)
def summarize_archive(
    sources: list[str],
    out: str,
    settings: Overrides | None = None,
    save: bool = False,
    from_stage: Stage | None = None,
    refresh: bool = False,
    retry_failed: bool = False,
    moved: bool = False,
    include: list[str] | None = None,
    exclude: list[str] | None = None,
    shard: str | None = None,
    time_budget_s: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """Turn every video in an archive into a storyboard.

    Args:
        sources: Files, folders, globs or s3:// prefixes.
        out: The folder or s3:// prefix for storyboards and cache.
        settings: Settings for this run, over those saved in the destination.
        save: Keep these settings in the destination, for later runs.
        from_stage: Recompute this stage and all after it.
        refresh: Also redo summaries that only a newer vsum has outdated.
        retry_failed: Also open the videos that are known to be bad.
        moved: The videos have moved here, so take over their summaries.
        include: Only the videos that match one of these patterns.
        exclude: Not the videos that match one of these patterns.
        shard: I/N, for only the I-th of N fixed parts of the archive.
        time_budget_s: Start no video after this many seconds.
        workers: Videos at once. Blank means one a core.
        scheduler: The address of a Dask cluster to run on.
    """
    choices = settings.choices() if settings else {}
    redo = save, refresh, retry_failed, moved, from_stage
    request = Request(
        tuple(sources), out, choices, *redo, tuple(include or ()), tuple(exclude or ()), shard, time_budget_s
    )
    return _carry_out(request, workers, scheduler)


def _carry_out(request: Request, workers: int | None, scheduler: str | None) -> Report:
    """Apart from its flow, because Prefect pickles a served flow's function with every global that it names."""
    check_scheduler(scheduler, request)
    run, crew = UNDER_WAY.get() or (Run(request), Crew())
    runner = dask_runner(scheduler) if scheduler else local_runner(crew, *share_cores(workers, len(run.plan.todo)))
    with run, runner as ready:
        ready.map_videos(run)
    create_markdown_artifact(_markdown(run.report), key="vsum-report")
    for line in [*run.report.notes[:_MOST_LISTED], run.report.counts_in_words()]:
        get_run_logger().info("%s", line)
    if run.report.failures:  # returned, since Prefect pickles a raised exception to disk
        failure = VideosFailed(run.report)
        return cast(Report, Failed(message=str(failure), data=failure))
    return run.report


def parameters(request: Request, workers: int | None, scheduler: str | None) -> dict[str, Any]:
    """The flow's parameters for a request."""
    values: dict[str, Any] = asdict(request)
    values |= {"out": printable(request.out), "workers": workers, "scheduler": scheduler}
    values |= {name: [printable(each) for each in values[name]] for name in ("sources", "include", "exclude")}
    return {"settings": nest(values.pop("choices")), **values}


def _markdown(report: Report) -> str:
    def table(*rows: tuple) -> str:
        head, *body = ("| " + " | ".join(map(_as_text, row)) + " |" for row in rows)
        return "\n".join([head, "|---" * len(rows[0]) + "|", *body])

    stages = [(name, each.computed, each.cached, round(each.seconds)) for name, each in report.stages.items()]
    parts = [
        f"# {_as_text(report.dest)}",
        table(("Videos", "Count"), *report.videos.items(), ("left", report.left)),
        table(("Stage", "Computed", "Cached", "Seconds"), *stages),
    ]
    if report.failures:
        failures = [(each.video, each.stage, each.reason) for each in report.failures[:_MOST_LISTED]]
        parts += [f"## Failures: {len(report.failures)}", table(("Video", "Stage", "Reason"), *failures)]
    return "\n\n".join(parts)


def _as_text(value: object) -> str:
    """Whatever Markdown or HTML would act on becomes a character reference."""
    return re.sub(r"[\\`*\[\]<>|&~!#\r\n]|(?<![^\W_])_|_(?![^\W_])", lambda found: f"&#{ord(found[0])};", str(value))
