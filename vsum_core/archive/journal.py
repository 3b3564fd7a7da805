"""The reports in runs/, those of runs that could not start included."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pydantic import ValidationError

from vsum_core.archive.records import new_run_id
from vsum_core.archive.report import Report
from vsum_core.archive.request import Request
from vsum_core.errors import VsumError, reason_for
from vsum_core.storage import layout, open_dest
from vsum_core.storage.store import Store

REPORTS_KEPT = 100
REPORTED = "This is in the run's report."  # a note on an error


def read_reports(store: Store, names: list[str]) -> Iterator[Report]:
    """The newest first."""
    for content in store.read_all(reversed(names)):
        with suppress(ValidationError):
            yield Report.model_validate_json(content or b"")


def write_report(store: Store, report: Report, earlier: list[str]) -> None:
    assert report.run
    store.write(layout.report(report.run), report.model_dump_json(indent=1, exclude_none=True).encode(), durable=True)
    store.delete(earlier[: 1 - REPORTS_KEPT])


@contextmanager
def reporting_refusal(request: Request) -> Iterator[None]:
    """A run that fails before any work leaves a report too, if the DEST is one that has had runs."""
    try:
        yield
    except VsumError as error:
        if REPORTED not in getattr(error, "__notes__", ()):
            error.add_note(REPORTED)
            with suppress(VsumError):
                store = open_dest(request.out, request.dest_options)
                if earlier := sorted(filter(layout.REPORT.fullmatch, (each.name for each in store.list(layout.RUNS)))):
                    report = Report.refusal(store.url, reason_for(error))
                    write_report(store, report.model_copy(update={"run": new_run_id()}), earlier)
        raise
