"""What a DEST holds, and how its runs went."""

from collections import Counter
from datetime import UTC, datetime
from itertools import chain, islice

from pydantic import BaseModel

from vsum_core.archive.journal import read_reports
from vsum_core.archive.records import Record, started_at
from vsum_core.archive.report import Remark, Report
from vsum_core.archive.state import open_archive
from vsum_core.errors import printable
from vsum_core.steps.step import STAGES
from vsum_core.storage import layout
from vsum_core.storage.options import NO_OPTIONS, StorageOptions

_RECENT_RUNS = 10


class Status(BaseModel):
    videos: dict[str, int]
    duration_s: float
    incomplete: list[Remark]
    failures: list[Remark]
    skipped: list[Remark]
    runs: list[Report]  # the newest first
    last_good_run: datetime | None  # when it ended
    cache_bytes: dict[str, int]  # by stage
    notes: list[str]


def status(dest: str, options: StorageOptions = NO_OPTIONS) -> Status:
    store, state = open_archive(dest, options)
    histories = state.videos.values()
    published = state.published
    problems = [history.problem for history in histories if history.problem]

    def remarks(records: list[Record], outcome: str) -> list[Remark]:
        chosen = (record for record in records if record.outcome == outcome and record.reason)
        return [Remark(video=printable(each.video), stage=each.stage, reason=each.reason or "") for each in chosen]

    incomplete, failures, skipped = (
        remarks(published, "summarized"),
        remarks(problems, "failed"),
        remarks(problems, "skipped"),
    )
    reports = read_reports(store, state.reports)
    runs = list(islice(reports, _RECENT_RUNS))
    good = next((each for each in chain(runs, reports) if each.is_good), None)
    sizes: Counter[str] = Counter(dict.fromkeys(STAGES[:-1], 0))
    for entry in state.list_cache():
        if found := layout.ARTIFACT.fullmatch(entry.name):
            sizes[found["stage"]] += entry.size
    return Status(
        videos={
            "summarized": len(published),
            "incomplete": len(incomplete),
            "failed": len(failures),
            "skipped": len(skipped),
            "waiting": sum(history.latest.outcome == "planned" for history in histories),
            "gone": sum(history.absence is not None for history in histories),
        },
        duration_s=sum(record.duration_s for record in published),
        incomplete=incomplete,
        failures=failures,
        skipped=skipped,
        runs=runs,
        last_good_run=datetime.fromtimestamp(started_at(good.run) + good.seconds, UTC) if good and good.run else None,
        cache_bytes=sizes,
        notes=[printable(note) for note in state.notes],
    )
