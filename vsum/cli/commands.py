"""The commands. Each imports what only it needs when it runs, and `summarize` never imports Prefect."""

import os
import sys
from collections.abc import Callable
from typing import Any

import click

from vsum.cli import options, output
from vsum.cli.output import say, tell
from vsum_core import config
from vsum_core.archive.plan import saved_choices
from vsum_core.archive.report import dry_run as dry_run_report
from vsum_core.archive.run import Run
from vsum_core.errors import BadVideo, NoVideo, VsumError, reason_for
from vsum_core.storage import normalize, open_store
from vsum_core.summary import clock


def run_command() -> int:
    """The exit status: 0, done; 1, a video failed; 2, nothing could be done."""
    try:
        status = vsum.main(prog_name="vsum", standalone_mode=False) or 0
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        raise KeyboardInterrupt from None
    except VsumError as error:
        tell(f"vsum: {reason_for(error)}")
        return 1 if isinstance(error, BadVideo | NoVideo) else 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="vsum")
def vsum() -> None:
    """Turn videos into storyboards of a few good, distinct keyframes."""


def _carry_out(run: Run, work: Callable[[], None], page: str, *, dry_run: bool, as_json: bool) -> int:
    if dry_run:
        output.conclude(dry_run_report(run.plan), page, as_json=as_json)
        return 0
    with output.progress(run), run:
        work()
    page = page if run.plan.store.stat(page) else "index.html"
    output.conclude(run.report, run.plan.store.locate(page), as_json=as_json)
    return int(bool(run.report.failures))


@vsum.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@options.settings
@options.redoing
@options.archive
def run(
    sources: tuple[str, ...], workers: int | None, scheduler: str | None, dry_run: bool, as_json: bool, **rest: Any
) -> int:
    """Summarize an archive through the Prefect flow.

    SOURCE is a file, a folder, a glob or an s3:// prefix.
    """
    from vsum.flows.launch import launch
    from vsum.flows.placement import check_scheduler

    request = options.make_request(sources, **rest)
    check_scheduler(scheduler, request)
    planned = Run(request)
    return _carry_out(
        planned, lambda: launch(planned, workers, scheduler), "index.html", dry_run=dry_run, as_json=as_json
    )


@vsum.command()
@click.argument("video")
@options.settings
@options.redoing
def summarize(video: str, dry_run: bool, as_json: bool, **rest: Any) -> int:
    """Summarize one video in this process, for a quick look or for tuning."""
    planned = Run(options.make_request((video,), **rest))
    page = f"videos/{planned.plan.only_source().name}/index.html"
    for source, status, reason in planned.plan.passed_over:
        if reason:
            tell(f"{source.name}: {status.replace('_', ' ')}: {reason}")
    return _carry_out(planned, planned.work_here, page, dry_run=dry_run, as_json=as_json)


@vsum.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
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


@vsum.command()
@click.argument("video")
@click.option("--vary", "variations", multiple=True, required=True, metavar="NAME=VALUE,VALUE", help="Repeatable.")
@options.settings
@options.as_json
def compare(video: str, variations: tuple[str, ...], as_json: bool, **rest: Any) -> None:
    """Try several settings on one video, and show their storyboards side by side."""
    from vsum_core.compare import compare

    comparison = compare(options.make_request((video,), **rest), dict(map(options.parse_variation, variations)))
    if as_json:
        return print(comparison.model_dump_json(indent=1))
    rows = [
        (t.label, len(t.times_s), f"{t.fidelity:.3f}", f"{t.ratio:.4f}", f"{t.sharpness:.3f}")
        for t in comparison.trials
    ]
    output.table([("settings", "keyframes", "fidelity", "ratio", "sharpness"), *rows])
    return say(f"See {comparison.page}")


@vsum.command("config")
@click.argument("dest", required=False)
def print_config(dest: str | None) -> None:
    """Print every parameter as commented TOML: the defaults, or a DEST's settings."""
    choices = saved_choices(open_store(normalize(dest))) if dest else {}
    print(config.commented_toml(config.settings_from(choices)), end="")


@vsum.command()
@click.argument("summaries")
@click.option(
    "--users", metavar="FOLDER", help="People's picks, as VIDEO/user1/*.jpeg. Gives CUS, precision, recall and F."
)
@click.option(
    "--videos", metavar="SOURCE", help="The videos. Gives fidelity and ratio, as a DEST with no --users does."
)
@click.option("--subfolder", metavar="NAME", help="Take each video's images from VIDEO/NAME.")
@options.as_json
def evaluate(summaries: str, as_json: bool, **against: str | None) -> None:
    """Score SUMMARIES: a DEST, or a folder that has a folder of images for each video."""
    from vsum_core.evaluation.evaluate import evaluate

    scores = evaluate(summaries, **against)
    for note in scores.notes:
        tell(f"Note: {note}")
    if as_json:
        return print(scores.model_dump_json(indent=1))
    heads = [name.upper() if name in ("cus_a", "cus_e", "f") else name for name in scores.mean]
    rows = [
        [video, *(f"{row[name]:.{1 if name == 'keyframes' else 3}f}" if name in row else "" for name in scores.mean)]
        for video, row in [*scores.videos.items(), ("mean", scores.mean)]
    ]
    return output.table([["video", *heads], *rows])


@vsum.command()
@click.argument("dest")
@options.as_json
def status(dest: str, as_json: bool) -> None:
    """Say what a DEST holds, what failed and why, and how its recent runs went."""
    from vsum_core.archive.status import status

    found = status(dest)
    if as_json:
        return print(found.model_dump_json(indent=1, exclude_none=True))
    counts = ", ".join(f"{count:,} {name}" for name, count in found.videos.items())
    say(f"Videos: {counts}; {clock(found.duration_s)} summarized")
    for title, remarks in (("Incomplete", found.incomplete), ("Failed", found.failures), ("Skipped", found.skipped)):
        if remarks:
            say()
            say(f"{title}:")
        for remark in remarks:
            say(f"  {remark.video}: {remark.reason}")
    say()
    say("Recent runs:")
    for report in found.runs:
        say(f"  {report.run}  {report.seconds:7.1f} s  {report.counts_in_words()}")
    say()
    say(f"Cache: {output.size(sum(found.cache_bytes.values()))}")
    return output.table((f"  {stage}", output.size(size)) for stage, size in found.cache_bytes.items())


@vsum.command()
@click.argument("dest")
@click.option("--gone", is_flag=True, help="Also delete the summaries whose video no longer exists.")
@click.option("--yes", is_flag=True, help="Delete. Without this, only show what would be deleted.")
def prune(dest: str, gone: bool, yes: bool) -> None:
    """Delete the cache that no current summary uses."""
    from vsum_core.archive.prune import plan_pruning

    pruning = plan_pruning(dest, gone=gone)
    for note in pruning.notes:
        tell(f"Note: {note}")
    files = pruning.cache + pruning.outputs
    for line in [f"gone: {record.source}" for record in pruning.gone] + [entry.name for entry in files]:
        say(line)
    if yes:
        pruning.carry_out()
    what = f"{len(files):,} files ({output.size(sum(entry.size for entry in files))})"
    say(
        f"Deleted {what}."
        if yes
        else f"Would delete {what}; add --yes to do so."
        if files or pruning.gone
        else "Nothing to delete."
    )
