"""Trying several settings on a video or a folder, from the shared cache, without touching the published summaries."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

from pydantic import BaseModel

from vsum_core.archive.ownership import write_own
from vsum_core.archive.plan import Plan, make_plan
from vsum_core.archive.report import Remark
from vsum_core.archive.request import Request
from vsum_core.concurrency import usable_cores
from vsum_core.engine.job import Job
from vsum_core.engine.pipeline import Pipeline
from vsum_core.engine.recipe import recipe_for
from vsum_core.engine.registry import registry
from vsum_core.engine.workers import WorkerPool
from vsum_core.errors import NoVideo, UsageError, VsumError, printable, reason_for
from vsum_core.evaluation.applying import command_for
from vsum_core.evaluation.fidelity import Yardstick
from vsum_core.evaluation.labels import Labels, load_labels, match_labels
from vsum_core.evaluation.scores import as_text, mean_of
from vsum_core.features.quality import measure
from vsum_core.render.summary import data_url, decode_picture
from vsum_core.render.templates import fill
from vsum_core.settings.parameters import Choices
from vsum_core.settings.toml import assignment
from vsum_core.stages.decode import sample_video
from vsum_core.steps.samples import stream_of
from vsum_core.steps.source import Source
from vsum_core.storage import layout, locations
from vsum_core.storage.artifact import Artifact
from vsum_core.storage.retries import retrying

MOST_TRIALS = 64


class Trial(BaseModel):
    """One combination of settings on one video."""

    label: str
    command: str  # that applies it
    times_s: list[float]
    fidelity: float
    ratio: float
    sharpness: float
    by_labels: dict[str, float]  # empty where the video has none
    notes: list[str]

    @property
    def scores(self) -> dict[str, float]:
        unlabelled = {"fidelity": self.fidelity, "ratio": self.ratio, "sharpness": self.sharpness}
        return {"keyframes": len(self.times_s), **self.by_labels, **unlabelled}


class Comparison(BaseModel):
    page: str
    trials: list[Trial]

    def table(self) -> list[list[str]]:
        return as_text("settings", [(trial.label, trial.scores) for trial in self.trials])


class MeanTrial(BaseModel):
    """One combination of settings on all the videos."""

    label: str
    command: str  # that applies it
    mean: dict[str, float]


class Overview(BaseModel):
    page: str | None  # None where no video could be compared
    trials: list[MeanTrial]
    videos: dict[str, Comparison]
    failures: list[Remark]
    notes: list[str]

    def table(self) -> list[list[str]]:
        return as_text("settings", [(trial.label, trial.mean) for trial in self.trials])


def compare(
    request: Request,
    varied: dict[str, list[Any]],
    labels: str | None = None,
    tell: Callable[[str], None] = lambda progress: None,
) -> Comparison | Overview:
    """Every combination of the varied values. A folder or a pattern gives an overview, even of one video."""
    combinations = [registry().checked(dict(zip(varied, values, strict=True))) for values in product(*varied.values())]
    if len(combinations) > MOST_TRIALS:
        raise UsageError(f"{len(combinations)} combinations are past the limit of {MOST_TRIALS}")
    plan = make_plan(request)
    sources = sorted(plan.sources, key=lambda source: source.name)
    urls = {source.name: source.url for source in sources}
    matched = match_labels(load_labels(labels, options=request.source_options), urls) if labels else {}
    with WorkerPool() as pool:
        comparer = _Comparer(plan, combinations, matched, pool)
        if locations.is_same_file(sources[0].url, locations.split_query(locations.normalize(request.sources[0]))[0]):
            return comparer.one(sources[0])
        return comparer.many(sources, tell)


@dataclass
class _Comparer:
    plan: Plan
    combinations: list[Choices]
    labels: dict[str, Labels]
    pool: WorkerPool

    def one(self, source: Source, overview_link: str | None = None) -> Comparison:
        """The page shows the samples, so no still is decoded."""
        base, labels = self.plan.job(source, usable_cores()), self.labels.get(source.name)
        yardsticks: dict[str, Yardstick] = {}
        pictures: dict[float, str] = {}
        used: Choices = {}
        facts: dict[str, Any] = {"video": printable(source.name), "labels": labels, "overview_link": overview_link}

        def score(
            pipeline: Pipeline, choices: Choices, samples: Artifact, select: Artifact, poster: Artifact | None = None
        ) -> Trial:
            if (key := pipeline.recipe.keys["samples"]) not in yardsticks:
                yardsticks[key] = Yardstick(pipeline.context, samples)
            rows, facts["duration_s"] = select["sample"], stream_of(samples).duration_s
            times_s = samples["time_s"][rows].tolist()
            jpegs = [jpeg for batch in samples.batches("jpeg", rows) for jpeg in batch]
            pictures.update(zip(times_s, map(data_url, jpegs), strict=True))
            used.update(pipeline.recipe.used)
            unused = registry().unused(choices, pipeline.recipe.used)
            return Trial(
                label=_name_of(choices),
                command=command_for(self.plan.request, choices, source),
                times_s=times_s,
                **yardsticks[key].scores(yardsticks[key].vectors[rows]),
                sharpness=1 - sum(measure(decode_picture(jpeg))["blur"] for jpeg in jpegs) / len(jpegs),
                by_labels=labels.score(times_s, float(samples["time_s"][poster["sample"][0]]) if poster else None)
                if labels
                else {},
                notes=[f"{name} is not used by this method" for name in unused],
            )

        trials = []
        for choices in self.combinations:
            recipe = recipe_for(base.choices | choices)
            pipeline = self._decoded(Job.of(source, base.dest, base.dest_options, recipe, threads=base.threads))
            trials.append(
                pipeline.apply(
                    partial(score, pipeline, choices), ("samples", "select", *{"poster"} & pipeline.recipe.steps.keys())
                )
            )
        in_all = set.intersection(*(set(trial.times_s) for trial in trials))
        name = layout.compare_page(source.name)
        comparison = Comparison(page=printable(self.plan.store.locate(name)), trials=trials)
        page = fill(
            "compare.html", comparison=comparison, fixed=self._fixed(used), pictures=pictures, in_all=in_all, **facts
        )
        write_own(self.plan.store, {name: page})
        return comparison

    def many(self, sources: list[Source], tell: Callable[[str], None]) -> Overview:
        """A video counts only if every combination worked on it, so that all the means are of the same videos."""
        overview, links = Overview(page=None, trials=[], videos={}, failures=[], notes=[]), {}
        for number, source in enumerate(sources, 1):
            video, page = printable(source.name), layout.compare_page(source.name)
            tell(f"[{number}/{len(sources)}] {video}")
            try:
                overview.videos[video] = self.one(source, _link(page, layout.compare_overview()))
            except UsageError:
                raise
            except NoVideo as error:
                overview.notes.append(f"{video} is left out: {reason_for(error)}")
            except VsumError as error:
                traceback = getattr(error, "traceback", None)
                overview.failures.append(Remark(video=video, reason=reason_for(error), traceback=traceback))
            else:
                links[video] = _link(layout.compare_overview(), page)
                if self.labels and source.name not in self.labels:
                    overview.notes.append(f"{video} has no labels, so it is not in their scores")
        if overview.videos:
            used: Choices = {}
            for choices, *trials in zip(
                self.combinations, *(each.trials for each in overview.videos.values()), strict=True
            ):
                command, mean = command_for(self.plan.request, choices), mean_of([each.scores for each in trials])
                overview.trials.append(MeanTrial(label=_name_of(choices), command=command, mean=mean))
                used |= recipe_for(self.plan.recipes.config.choices | choices).used
            write_own(
                self.plan.store,
                {
                    layout.compare_overview(): fill(
                        "overview.html", overview=overview, links=links, fixed=self._fixed(used)
                    )
                },
            )
            overview.page = printable(self.plan.store.locate(layout.compare_overview()))
        return overview

    def _fixed(self, used: Choices) -> dict[str, list[str]]:
        """The settings that were not varied, and those of them that are not at their default."""
        fixed = {name: assignment(name, value) for name, value in used.items() if name not in self.combinations[0]}
        chosen = [text for name, text in fixed.items() if used[name] != registry().parameters.defaults[name]]
        return {"all": list(fixed.values()), "chosen": chosen}

    def _decoded(self, job: Job) -> Pipeline:
        """Decoding is left to a worker, so that a video which hangs or crashes the decoder fails alone."""
        if sample_video.name not in (pipeline := Pipeline(job)).missing:
            return pipeline
        with self.pool.lease(job) as run_stage:
            retrying()(run_stage, sample_video.stage)
        return Pipeline(job)


def _name_of(choices: Choices) -> str:
    return ", ".join(assignment(name, value) for name, value in choices.items())


def _link(page: str, target: str) -> str | None:
    return locations.relative_url(target, page.rpartition("/")[0])
