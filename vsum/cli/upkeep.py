"""The commands that look after a DEST."""

import json
from typing import Any

import click
from rich.filesize import decimal

from vsum.cli import options, output
from vsum.cli.output import say, tell
from vsum_core.render.summary import clock
from vsum_core.storage.options import StorageOptions


@click.command()
@click.argument("dest")
@options.dest_store
@options.as_json
def status(dest: str, dest_options: StorageOptions, as_json: bool) -> None:
    """Say what a DEST holds, what failed and why, and how its recent runs went."""
    from vsum_core.archive.status import status

    found = status(dest, dest_options)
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
    say(f"Cache: {decimal(sum(found.cache_bytes.values()))}")
    return output.table((f"  {stage}", decimal(size)) for stage, size in found.cache_bytes.items())


@click.command()
@click.argument("dest")
@click.option("--gone", is_flag=True, help="Also delete the summaries whose video no longer exists.")
@click.option("--yes", is_flag=True, help="Delete. Without this, only show what would be deleted.")
@options.stores
@options.as_json
def prune(dest: str, yes: bool, as_json: bool, **rest: Any) -> None:
    """Delete the cache that no current summary uses."""
    from vsum_core.archive.prune import plan_pruning

    pruning = plan_pruning(dest, **rest)
    for note in pruning.notes:
        tell(f"Note: {note}")
    gone, files = [record.source for record in pruning.gone], pruning.cache + pruning.outputs
    names, size = [entry.name for entry in files], sum(entry.size for entry in files)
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
