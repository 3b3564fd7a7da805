"""Trying several settings on one video, from the shared cache, without touching its published summary."""

from functools import partial
from itertools import product
from typing import Any

from pydantic import BaseModel

from vsum_core.archive.plan import make_plan
from vsum_core.archive.request import Request
from vsum_core.concurrency import usable_cores
from vsum_core.engine.job import Job
from vsum_core.engine.pipeline import Pipeline
from vsum_core.engine.recipe import recipe_for
from vsum_core.engine.registry import registry
from vsum_core.errors import UsageError, printable
from vsum_core.evaluation.fidelity import Yardstick
from vsum_core.features.quality import measure
from vsum_core.render.summary import data_url, decode_picture
from vsum_core.render.templates import fill
from vsum_core.settings.parameters import AUTO, Choices
from vsum_core.steps.samples import stream_of
from vsum_core.storage import layout
from vsum_core.storage.artifact import Artifact

MOST_TRIALS = 64


class Trial(BaseModel):
    label: str
    times_s: list[float]
    fidelity: float
    ratio: float
    sharpness: float
    notes: list[str]


class Comparison(BaseModel):
    page: str
    trials: list[Trial]


def compare(request: Request, varied: dict[str, list[Any]]) -> Comparison:
    """Every combination of the varied values, on one page. It shows the samples, so no still is decoded."""
    combinations = [registry().checked(dict(zip(varied, values, strict=True))) for values in product(*varied.values())]
    if len(combinations) > MOST_TRIALS:
        raise UsageError(f"{len(combinations)} combinations are past the limit of {MOST_TRIALS}")
    plan = make_plan(request)
    base = plan.job(plan.only_source(), usable_cores())
    yardsticks: dict[str, Yardstick] = {}
    pictures: dict[float, str] = {}
    facts: dict[str, Any] = {"video": printable(base.source.name)}

    def score(pipeline: Pipeline, choices: Choices, samples: Artifact, select: Artifact) -> Trial:
        if (key := pipeline.recipe.keys["samples"]) not in yardsticks:
            yardsticks[key] = Yardstick(pipeline.context, samples)
        rows, facts["duration_s"] = select["sample"], stream_of(samples).duration_s
        times_s = samples["time_s"][rows].tolist()
        jpegs = [jpeg for batch in samples.batches("jpeg", rows) for jpeg in batch]
        pictures.update(zip(times_s, map(data_url, jpegs), strict=True))
        return Trial(
            label=", ".join(f"{name}={AUTO if value is None else value}" for name, value in choices.items()),
            times_s=times_s,
            **yardsticks[key].scores(yardsticks[key].vectors[rows]),
            sharpness=1 - sum(measure(decode_picture(jpeg))["blur"] for jpeg in jpegs) / len(jpegs),
            notes=[f"{name} is not used by this method" for name in registry().unused(choices, pipeline.recipe.used)],
        )

    trials = []
    for choices in combinations:
        recipe = recipe_for(base.choices | choices)
        pipeline = Pipeline(Job.of(base.source, base.dest, base.dest_options, recipe, threads=base.threads))
        trials.append(pipeline.apply(partial(score, pipeline, choices), ("samples", "select")))
    in_all = set.intersection(*(set(trial.times_s) for trial in trials))
    name = layout.compare_page(base.source.name)
    plan.store.write(name, fill("compare.html", trials=trials, pictures=pictures, in_all=in_all, **facts))
    return Comparison(page=printable(plan.store.locate(name)), trials=trials)
