"""The commands that summarize. `summarize` never imports Prefect."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import click

from vsum.cli import options, output
from vsum.cli.output import tell
from vsum_core.archive.journal import reporting_refusal
from vsum_core.archive.plan import Plan, make_plan
from vsum_core.archive.report import Report
from vsum_core.archive.report import dry_run as dry_run_report
from vsum_core.archive.run import Listener, run_here
from vsum_core.concurrency import share_cores
from vsum_core.engine.workers import WorkerPool
from vsum_core.storage import layout


def _carry_out(plan: Plan, work: Callable[[Listener], Report], page: str, *, dry_run: bool, **style: bool) -> int:
    if dry_run:
        output.conclude(dry_run_report(plan), page, **style)
        return 0
    plan.fetch_models(tell)
    with output.progress(len(plan.todo)) as listener:
        report = work(listener)
    page = next((each for each in (page, layout.INDEX) if plan.store.stat(each)), "")
    output.conclude(report, plan.store.locate(page), **style)
    return int(bool(report.failures))


@click.command()
@click.argument("sources", nargs=-1, metavar="SOURCE...")
@options.settings
@options.redoing
@options.archive
def run(
    sources: tuple[str, ...],
    workers: int | None,
    scheduler: str | None,
    dry_run: bool,
    as_json: bool,
    verbose: bool,
    **rest: Any,
) -> int:
    """Summarize an archive, on all cores. With a Prefect server configured, the run shows there.

    SOURCE is a file, a folder, a glob or a URL.
    """
    from vsum.flows.launch import launch
    from vsum.flows.placement import check_scheduler

    request = options.make_request(sources, **rest)
    with nullcontext() if dry_run else reporting_refusal(request), WorkerPool() as pool:
        check_scheduler(scheduler, request)
        plan = make_plan(request)
        if plan.todo and not (dry_run or scheduler):  # now, since the progress bar has a thread
            pool.fork(share_cores(workers, len(plan.todo))[0])
        work = partial(launch, plan, pool=pool, workers=workers, scheduler=scheduler)
        return _carry_out(plan, work, layout.INDEX, dry_run=dry_run, as_json=as_json, verbose=verbose)


@click.command()
@click.argument("video")
@options.settings
@options.redoing
def summarize(video: str, dry_run: bool, as_json: bool, verbose: bool, **rest: Any) -> int:
    """Summarize one video in this process, for a quick look or for tuning."""
    plan = make_plan(options.make_request((video,), **rest))
    page = layout.video_file(plan.only_source().name, layout.INDEX)
    for source, status, reason in plan.passed_over:
        if reason:
            tell(f"{source.name}: {status.replace('_', ' ')}: {reason}")
    return _carry_out(plan, partial(run_here, plan), page, dry_run=dry_run, as_json=as_json, verbose=verbose)


@click.command()
@click.argument("sources", nargs=-1, metavar="SOURCE...")
@click.option("--cron", default="0 2 * * *", show_default=True, help="When to run.")
@click.option("--timezone", default="UTC", show_default=True, help="The schedule's time zone, such as Europe/Paris.")
@click.option("--name", help="The deployment's name.  [default: made from DEST]")
@options.settings
@options.archive
def serve(
    sources: tuple[str, ...],
    cron: str,
    timezone: str,
    name: str | None,
    workers: int | None,
    scheduler: str | None,
    **rest: Any,
) -> None:
    """Schedule `vsum run` on a Prefect server, and carry out its runs until stopped."""
    from vsum.flows.schedule import serve_forever

    serve_forever(
        options.make_request(sources, **rest), workers, scheduler, cron=cron, timezone=timezone, name=name, say=tell
    )
