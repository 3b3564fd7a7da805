"""The commands that look after a DEST."""

import json
import time
from typing import TYPE_CHECKING, Any

import click
from rich.filesize import decimal

from vsum.cli import options, output
from vsum.cli.output import say, tell
from vsum_core.render.summary import clock
from vsum_core.storage.options import StorageOptions

if TYPE_CHECKING:
    from vsum_core.archive.status import Status


@click.command()
@click.argument("dest")
@click.option(
    "--max-age",
    "max_age_s",
    metavar="TIME",
    callback=options.seconds,
    help="Exit with status 1 if no good run has ended within this time, as in 26h.",
)
@options.dest_store
@options.as_json
def status(dest: str, max_age_s: float | None, dest_options: StorageOptions, as_json: bool) -> int:
    """Say what a DEST holds, what failed and why, and how its recent runs went."""
    from vsum_core.archive.status import status

    found = status(dest, dest_options)
    for note in found.notes:
        tell(f"Note: {note}")
    if as_json:
        print(found.model_dump_json(indent=1, exclude_none=True))
    else:
        _show(found)
    last = found.last_good_run
    if max_age_s is None or (last and time.time() - last.timestamp() <= max_age_s):
        return 0
    tell(f"vsum: the last good run ended at {last:%Y-%m-%d %H:%M} UTC" if last else "vsum: no good run is on record")
    return 1


def _show(found: Status) -> None:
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
        parts = [report.counts_in_words()] if any(report.videos.values()) or not report.stopped else []
        outcome = "; ".join(parts + [f"stopped: {report.stopped}"] * bool(report.stopped))
        say(f"  {report.run}  {report.seconds:7.1f} s  {outcome}")
    say()
    say(f"Cache: {decimal(sum(found.cache_bytes.values()))}")
    output.table((f"  {stage}", decimal(size)) for stage, size in found.cache_bytes.items())


@click.command()
@click.argument("dest")
@click.option("--gone", is_flag=True, help="Also delete the summaries whose video no longer exists.")
@click.option(
    "--gone-folder",
    "gone_folders",
    multiple=True,
    metavar="FOLDER",
    help="As --gone, and confirm that this whole folder's videos were deleted, not unplugged. Repeatable.",
)
@click.option("--yes", is_flag=True, help="Delete. Without this, only show what would be deleted.")
@options.stores
@options.as_json
def prune(dest: str, yes: bool, as_json: bool, **rest: Any) -> None:
    """Delete the cache that no current summary uses."""
    from vsum_core.archive.prune import plan_pruning

    pruning = plan_pruning(dest, **rest)
    for note in pruning.notes:
        tell(f"Note: {note}")
    gone, files = [record.source for record in pruning.gone], pruning.cache | pruning.outputs | pruning.pages
    names, size = list(files), sum(files.values())
    for line in () if as_json else [f"gone: {source}" for source in gone] + names:
        say(line)
    if yes:
        pruning.carry_out()
    what = f"{len(files):,} files ({decimal(size)})"
    if as_json:
        print(
            json.dumps({"deleted": yes, "gone": gone, "files": names, "bytes": size, "notes": pruning.notes}, indent=1)
        )
    elif yes:
        say(f"Deleted {what}.")
    else:
        say(f"Would delete {what}; add --yes to do so." if files or gone else "Nothing to delete.")
