"""What the commands say. Progress goes to standard error, and results to standard output."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from vsum_core.archive.report import Remark, Report
from vsum_core.archive.run import Listener
from vsum_core.engine.outcome import Outcome
from vsum_core.errors import printable
from vsum_core.steps.source import Source
from vsum_core.steps.step import STAGES

_MOST_LISTED = 20
_UNWRAPPED = 10_000  # columns


def safe(text: str) -> str:
    """A file's name must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], printable(text))


def say(text: str = "") -> None:
    print(safe(text))


def tell(text: str) -> None:
    print(safe(text), file=sys.stderr, flush=True)


def table(rows: Iterable[Iterable[object]]) -> None:
    """The first column is set left, and the others right."""
    cells = [[Text(safe(str(cell))) for cell in row] for row in rows]
    grid = Table.grid(Column(), *(Column(justify="right") for _ in cells[0][1:]), padding=(0, 2))
    for row in cells:
        grid.add_row(*row)
    Console(width=_UNWRAPPED).print(grid)


def _describe(source: Source, outcome: Outcome) -> str:
    if (summary := outcome.result.summary) is None:
        return f"{source.name}: {outcome.name}: {outcome.reason}"
    damage = "" if summary.complete else f" (incomplete: {summary.incomplete_reason})"
    return f"{source.name}: {len(summary.keyframes)} keyframe{'s' * (len(summary.keyframes) != 1)}{damage}"


@contextmanager
def progress(total: int) -> Iterator[Listener]:
    """A bar on a terminal, with the problems above it; elsewhere a line a video."""
    console = Console(stderr=True)
    columns = bars.SpinnerColumn(), "Summarizing", bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn()
    name = bars.TextColumn("{task.description}", markup=False)
    with bars.Progress(
        *columns, name, console=console, transient=True, disable=not (total and console.is_interactive)
    ) as bar:
        task = bar.add_task("", total=total)

        def advance(source: Source, outcome: Outcome) -> None:
            bar.update(task, advance=1, description=safe(source.name)[-40:])
            if bar.disable or not (outcome.result.summary and outcome.result.summary.complete):
                console.out(safe(f"[{bar.tasks[0].completed}/{total}] {_describe(source, outcome)}"), highlight=False)

        yield advance


def tracebacks(failures: list[Remark], *, verbose: bool) -> None:
    traced = [failure for failure in failures if failure.traceback]
    if traced and not verbose:
        tell("A step failed unexpectedly; --verbose shows where.")
    for failure in traced if verbose else ():
        for line in [f"{failure.video or failure.stage}:", *(failure.traceback or "").splitlines()]:
            tell(line)


def left_out(failures: list[Remark], *, verbose: bool) -> None:
    for failure in failures:
        tell(f"{failure.video}: left out: {failure.reason}")
    tracebacks(failures, verbose=verbose)


def conclude(report: Report, page: str, *, as_json: bool, verbose: bool) -> None:
    for note in report.notes[:_MOST_LISTED]:
        tell(f"Note: {note}")
    if len(report.notes) > _MOST_LISTED:
        tell(f"{len(report.notes) - _MOST_LISTED} more notes are in the run's report.")
    for failure in report.failures:
        if failure.stage == "records":
            tell(f"The run's records were not saved: {failure.reason}")
        elif failure.stage not in STAGES:  # the others have been shown as they happened
            tell(f"{failure.video or failure.stage}: failed: {failure.reason}")
    tracebacks(report.failures, verbose=verbose)
    write = tell if as_json else say
    if report.would_compute is not None:
        for each in report.would_compute:
            write(f"{each.video}: {each.reason}; would compute {', '.join(each.stages)}")
        rest = f"; {report.counts_in_words()}" if any(report.videos.values()) else ""
        write(f"Dry run: {len(report.would_compute):,} to summarize{rest}. Nothing was written.")
    else:
        hints = {"outdated": "--refresh redoes the outdated", "known_bad": "--retry-failed tries the known bad again"}
        hints["gone"] = "vsum prune --gone deletes the summaries of those that are gone"
        advice = "".join(f" {hint}." for name, hint in hints.items() if report.videos[name])
        write(f"{report.counts_in_words().capitalize()} in {report.seconds:.1f} s.{advice} See {page}")
    if as_json:
        print(report.model_dump_json(indent=1, exclude_none=True))
