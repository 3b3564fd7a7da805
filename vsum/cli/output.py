"""What the commands say. Progress goes to standard error, and results to standard output."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from vsum_core.archive.report import Report
from vsum_core.archive.run import Run
from vsum_core.errors import printable
from vsum_core.job import Source
from vsum_core.outcome import Outcome

_MOST_LISTED = 20


def safe(text: str) -> str:
    """A file's name must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], printable(text))


def say(text: str = "") -> None:
    print(safe(text))


def tell(text: str) -> None:
    print(safe(text), file=sys.stderr, flush=True)


def table(rows: Iterable[Iterable[object]]) -> None:
    """The first column is set left, and the others right."""
    cells = [[safe(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        say("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip())


def size(count: float) -> str:
    power = min(max(len(str(int(count))) - 1, 0) // 3, 4)
    return f"{count / 1000**power:.{1 if power else 0}f} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"


def _describe(source: Source, outcome: Outcome) -> str:
    if (summary := outcome.work.summary) is None:
        return f"{source.name}: {outcome.name}: {outcome.reason}"
    damage = "" if summary.complete else f" (incomplete: {summary.incomplete_reason})"
    return f"{source.name}: {len(summary.keyframes)} keyframe{'s' * (len(summary.keyframes) != 1)}{damage}"


@contextmanager
def progress(run: Run) -> Iterator[None]:
    """A bar on a terminal, with the problems above it; elsewhere a line a video."""
    total = len(run.plan.todo)
    if not total or not sys.stderr.isatty():
        run.listener = lambda *ended: tell(f"[{total - run.report.left}/{total}] {_describe(*ended)}")
        yield
        return
    from rich import console, progress  # slow to import

    columns = progress.SpinnerColumn(), progress.TextColumn("Summarizing"), progress.BarColumn()
    counters = (
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, *counters, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=total)

        def advance(source: Source, outcome: Outcome) -> None:
            bar.update(task, advance=1, description=safe(source.name)[-40:])
            if not (outcome.work.summary and outcome.work.summary.complete):
                tell(_describe(source, outcome))

        run.listener = advance
        yield


def conclude(report: Report, page: str, *, as_json: bool) -> None:
    for note in report.notes[:_MOST_LISTED]:
        tell(f"Note: {note}")
    if len(report.notes) > _MOST_LISTED:
        tell(f"{len(report.notes) - _MOST_LISTED} more notes are in the run's report.")
    for failure in report.failures:
        if not failure.video:
            tell(f"The run's records were not saved: {failure.reason}")
    write = tell if as_json else say
    if report.would_compute is not None:
        for each in report.would_compute:
            write(f"{each.video}: {each.reason}; would compute {', '.join(each.stages)}")
        rest = f"; {report.counts_in_words()}" if any(report.videos.values()) else ""
        write(f"Dry run: {len(report.would_compute):,} to summarize{rest}. Nothing was written.")
    else:
        hints = {"outdated": "--refresh redoes the outdated", "known_bad": "--retry-failed tries the known bad again"}
        advice = "".join(f" {hint}." for name, hint in hints.items() if report.videos[name])
        write(f"{report.counts_in_words().capitalize()} in {report.seconds:.1f} s.{advice} See {page}")
    if as_json:
        print(report.model_dump_json(indent=1, exclude_none=True))
