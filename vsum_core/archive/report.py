"""A run's report."""

from collections import Counter

from pydantic import BaseModel

from vsum_core.archive.plan import Plan
from vsum_core.errors import printable
from vsum_core.graph import STAGES
from vsum_core.job import Source
from vsum_core.outcome import Outcome
from vsum_core.pipeline import Pipeline

_COUNTS = ("summarized", "up_to_date", "outdated", "skipped", "failed", "known_bad")


class StageTotals(BaseModel):
    computed: int = 0
    cached: int = 0
    seconds: float = 0


class Remark(BaseModel):
    video: str
    stage: str | None = None
    reason: str


class Intention(BaseModel):
    video: str
    reason: str
    stages: list[str]


class Report(BaseModel):
    run: str | None = None
    dest: str
    seconds: float = 0
    videos: dict[str, int]
    left: int = 0  # videos that needed work, and were not reached
    stages: dict[str, StageTotals] = {stage: StageTotals() for stage in STAGES}
    s3: dict[str, dict[str, int]] = {}  # requests, bytes_read and bytes_written, by stage, and for the planning
    failures: list[Remark] = []
    skipped: list[Remark] = []
    incomplete: list[Remark] = []
    other_files: dict[str, int] = {}
    notes: list[str] = []
    would_compute: list[Intention] | None = None  # in a dry run

    @classmethod
    def opening(cls, plan: Plan) -> "Report":
        counts = Counter(status for _, status, _ in plan.passed_over)
        return cls(
            dest=printable(plan.store.url),
            videos={name: counts[name] for name in _COUNTS},
            left=len(plan.todo),
            skipped=[
                Remark(video=printable(source.name), reason=reason or "")
                for source, status, reason in plan.passed_over
                if status == "skipped"
            ],
            other_files={printable(name): count for name, count in plan.other_files.most_common()},
            notes=[printable(note) for note in plan.notes],
        )

    def add(self, source: Source, outcome: Outcome, stages: tuple[str, ...]) -> None:
        work, video = outcome.work, printable(source.name)
        self.left -= 1
        self.videos[outcome.name] += 1
        for stage in stages[: stages.index(outcome.stage) if outcome.stage else None]:
            totals = self.stages[stage]
            totals.computed += stage in work.seconds
            totals.cached += stage not in work.seconds
            totals.seconds = round(totals.seconds + work.seconds[stage], 4)
        for (stage, measure), amount in work.traffic.items():
            self.count_traffic(stage, measure, amount)
        self.notes += [f"{video}: {note}" for note in work.notes + (work.summary.notes if work.summary else [])]
        if outcome.reason:
            remarks = self.failures if outcome.name == "failed" else self.skipped
            remarks.append(Remark(video=video, stage=outcome.stage, reason=outcome.reason))
        elif work.summary and work.summary.incomplete_reason:
            self.incomplete.append(Remark(video=video, reason=work.summary.incomplete_reason))

    def count_traffic(self, stage: str, measure: str, amount: int) -> None:
        totals = self.s3.setdefault(stage, dict.fromkeys(("requests", "bytes_read", "bytes_written"), 0))
        totals[measure] += amount

    def counts_in_words(self) -> str:
        counts = {**self.videos, "left for the next run": self.left if self.would_compute is None else 0}
        return (
            ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count) or "no videos"
        )


def dry_run(plan: Plan) -> Report:
    """What a run would compute, from listings and the cache's footers."""
    report = Report.opening(plan)
    report.would_compute = []
    for source, reason in plan.todo:
        pipeline = Pipeline(plan.job(source))
        stages = [stage for stage in STAGES if any(plan.recipe.steps[name].stage == stage for name in pipeline.missing)]
        report.would_compute.append(Intention(video=printable(source.name), reason=reason, stages=list(stages)))
    return report
