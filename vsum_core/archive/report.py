"""A run's report."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from pydantic import BaseModel

from vsum_core.archive.plan import Plan
from vsum_core.engine.job import Job
from vsum_core.engine.outcome import Outcome
from vsum_core.engine.pipeline import Pipeline
from vsum_core.errors import printable
from vsum_core.steps.step import STAGES

_COUNTS = ("summarized", "up_to_date", "outdated", "skipped", "failed", "known_bad", "gone")


class StageTotals(BaseModel):
    computed: int = 0
    cached: int = 0
    seconds: float = 0


class Remark(BaseModel):
    video: str  # empty where it is about the whole archive
    stage: str | None = None
    reason: str
    traceback: str | None = None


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
    stopped: str | None = None  # why the run could not start, or could not finish
    stages: dict[str, StageTotals] = {stage: StageTotals() for stage in STAGES}
    s3: dict[str, dict[str, int]] = {}  # requests, bytes_read and bytes_written of any remote store, by stage
    failures: list[Remark] = []
    skipped: list[Remark] = []
    incomplete: list[Remark] = []
    other_files: dict[str, int] = {}
    notes: list[str] = []
    would_compute: list[Intention] | None = None  # in a dry run

    @classmethod
    def opening(cls, plan: Plan) -> Report:
        counts = Counter(status for _, status, _ in plan.passed_over) + Counter(
            failed=len(plan.bad_lines), gone=len(plan.gone)
        )
        report = cls(
            dest=printable(plan.store.url),
            videos={name: counts[name] for name in _COUNTS},
            left=len(plan.todo),
            failures=[Remark(video=printable(line), stage="plan", reason=reason) for line, reason in plan.bad_lines],
            skipped=[
                Remark(video=printable(source.name), reason=reason or "")
                for source, status, reason in plan.passed_over
                if status == "skipped"
            ],
            other_files={printable(name): count for name, count in plan.other_files.most_common()},
            notes=[printable(note) for note in plan.notes],
        )
        report._count_traffic({("plan", measure): amount for measure, amount in plan.store.meter.traffic.items()})
        return report

    @classmethod
    def refusal(cls, dest: str, reason: str) -> Report:
        return cls(dest=printable(dest), videos=dict.fromkeys(_COUNTS, 0), stopped=reason)

    @property
    def is_good(self) -> bool:
        """Whether it ran to its end, or to that of its time. Single videos may have failed."""
        return not self.stopped and all(each.video for each in self.failures)

    def add(self, job: Job, outcome: Outcome) -> None:
        result, video = outcome.result, printable(job.source.name)
        self.left -= 1
        self.videos[outcome.name] += 1
        for stage in job.stages[: job.stages.index(outcome.stage) if outcome.stage else None]:
            totals = self.stages[stage]
            totals.computed += stage in result.seconds
            totals.cached += stage not in result.seconds
            totals.seconds = round(totals.seconds + result.seconds[stage], 4)
        self._count_traffic(result.traffic)
        self.notes += [f"{video}: {note}" for note in result.notes + (result.summary.notes if result.summary else [])]
        if outcome.reason:
            remarks = self.failures if outcome.name == "failed" else self.skipped
            remarks.append(Remark(video=video, stage=outcome.stage, reason=outcome.reason, traceback=outcome.traceback))
        elif result.summary and result.summary.incomplete_reason:
            self.incomplete.append(Remark(video=video, reason=result.summary.incomplete_reason))

    def _count_traffic(self, traffic: Mapping[tuple[str, str], int]) -> None:
        for (stage, measure), amount in traffic.items():
            self.s3.setdefault(stage, dict.fromkeys(("requests", "bytes_read", "bytes_written"), 0))[measure] += amount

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
        job = plan.job(source)
        if former := job.source.former:  # its work is still under its old name
            job = replace(job, source=replace(source, name=former.name, fingerprint=former.fingerprint))
        pipeline = Pipeline(job)
        stages = dict.fromkeys(step.stage for name, step in pipeline.recipe.steps.items() if name in pipeline.missing)
        report.would_compute.append(Intention(video=printable(source.name), reason=reason, stages=list(stages)))
    return report
