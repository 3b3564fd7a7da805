"""The flow: plan, map over the videos, publish the catalog, report."""

import json
from itertools import accumulate
from typing import Any, cast

from prefect import Flow, get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.states import Failed
from prefect.utilities.annotations import quote
from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema

from vsum.flows.artifact import MOST_LISTED, as_markdown
from vsum.flows.caller import Caller
from vsum.flows.form import Overrides
from vsum.flows.placement import check_scheduler
from vsum.flows.runners import dask_runner, local_runner
from vsum.tasks.archive import plan_run, publish_catalog
from vsum_core.archive.journal import reporting_refusal
from vsum_core.archive.report import Report
from vsum_core.archive.request import Request
from vsum_core.concurrency import share_cores
from vsum_core.errors import VsumError, printable, without_secrets
from vsum_core.settings.config import Config, Scope
from vsum_core.steps.step import STAGES, Stage
from vsum_core.storage.options import NO_OPTIONS, StorageOptions

_MOST_STORED_BYTES = 400_000  # of one parameter


class VideosFailed(VsumError):
    """Fails the flow run, so that an alert can watch for it. The other videos are summarized all the same."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        first = self.report.failures[0]
        return f"{self.report.counts_in_words()}; the first failure is {first.video}: {first.reason}"


class _DiscreetFlow(Flow):
    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """What Prefect stores of a call. It caps their size, takes only UTF-8, and must not get a URL's signature."""

        def shown(value: Any) -> Any:
            if isinstance(value, list | tuple):
                sizes = accumulate(len(json.dumps(each, default=str)) + 2 for each in value)
                return [shown(each) for each, size in zip(value, sizes, strict=True) if size < _MOST_STORED_BYTES]
            return without_secrets(printable(value)) if isinstance(value, str) else value

        return super().serialize_parameters(
            {name: shown(each) for name, each in parameters.items() if name != "caller"}
        )


def _flow(function: Any) -> Flow[..., Report]:
    return _DiscreetFlow(function, name="vsum", persist_result=False)


@_flow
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
    from_list: str | None = None,
    source_options: StorageOptions | None = None,
    dest_options: StorageOptions | None = None,
    caller: SkipJsonSchema[InstanceOf[Caller] | None] = None,
) -> Report:
    """Turn every video in an archive into a storyboard.

    Args:
        sources: Files, folders, globs or URLs.
        out: The folder or URL for storyboards and cache.
        settings: Settings for this run, over those saved in the destination.
        save: Keep these settings in the destination: with include or exclude, for those videos alone.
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
        from_list: A file of further sources, one a line.
        source_options: How to reach the sources.
        dest_options: How to reach the destination.
    """
    request = Request(
        tuple(sources),
        out,
        settings.to_config() if settings else Config(),
        save=save,
        refresh=refresh,
        retry_failed=retry_failed,
        moved=moved,
        from_stage=from_stage,
        scope=Scope(tuple(include or ()), tuple(exclude or ())),
        shard=shard,
        time_budget_s=time_budget_s,
        from_list=from_list,
        source_options=source_options or NO_OPTIONS,
        dest_options=dest_options or NO_OPTIONS,
    )
    with reporting_refusal(request):
        return _carry_out(request, workers, scheduler, caller or Caller())


def _carry_out(request: Request, workers: int | None, scheduler: str | None, caller: Caller) -> Report:
    """Apart from its flow, because Prefect pickles a served flow's function with every global that it names."""
    check_scheduler(scheduler, request)
    run = plan_run(cast(Request, quote(request)), caller.make_plan, caller.listener)
    runner = dask_runner(scheduler) if scheduler else local_runner(caller.pool, *share_cores(workers, run.report.left))
    with run:
        with runner as ready:
            ready.map_videos(run)
        publish_catalog(run)
    report, log = run.report, get_run_logger()
    create_markdown_artifact(as_markdown(report), key="vsum-report")
    for failure in report.failures[:MOST_LISTED]:
        if failure.stage not in STAGES:  # a video's own task has logged the others
            log.error("%s", failure.traceback or f"{failure.video or failure.stage}: {failure.reason}")
    for line in [*report.notes[:MOST_LISTED], report.counts_in_words()]:
        log.info("%s", line)
    if report.failures:  # returned, since Prefect pickles a raised exception to disk
        return cast(Report, Failed(message=str(failed := VideosFailed(report)), data=failed))
    return report


def parameters(request: Request, workers: int | None, scheduler: str | None) -> dict[str, Any]:
    """The flow's parameters for a request."""
    values: dict[str, Any] = vars(request) | vars(request.scope) | {"workers": workers, "scheduler": scheduler}
    values |= {name: list(values[name]) for name in ("sources", "include", "exclude")}
    values |= {name: values[name].model_dump(exclude_defaults=True) for name in ("source_options", "dest_options")}
    del values["scope"]
    return {"settings": values.pop("config").to_tables(), **values}
