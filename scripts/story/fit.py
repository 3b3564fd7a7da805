"""Fit the weights of the `story` method, from a folder of labelled videos and from videos that are composed of them.

    ./dev python scripts/story/fit.py FOLDER           # writes weights.json
    ./dev python scripts/story/fit.py FOLDER --check   # each video, summarized with weights that were fitted without it
    ./dev python scripts/story/fit.py FOLDER --cues    # what each cue is worth, on videos that were left out

docs/labels.md describes the labels. The same folder and seed give the same weights.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from composing import compose, scenes_of
from course import Course, fit_poster, poster_choices
from reel import Clip
from studying import score, study
from weighing import weigh_cues

import vsum
from vsum_core.archive.plan import make_plan
from vsum_core.archive.request import Request
from vsum_core.concurrency import single_threaded
from vsum_core.engine.pipeline import Pipeline
from vsum_core.evaluation.labels import load_labels
from vsum_core.methods.story import network
from vsum_core.steps.samples import seconds_of

COMPOSED = 600
# The values that are tried for each limit. The search starts from the first of each.
LIMITS = {
    "distance": (1.2, 1.05, 1.35),
    "giving_way": (0.4, 0.2, 0.6),
    "other_segment": (0.95, 0.8),
    "fitness": (0.5, 0.35, 0.65),
    "brief_s": (2.0, 1.5, 3.0),
    "brief_share": (0.2, 0.1, 0.3),
    "typical": (0.8, 0.5, 1.3),
    "in_view": (0.1, 0.0, 0.3),
    "centre": (0.5, 0.0, 0.8),
}
REAL_SHARE = 0.75  # of the F by which limits are chosen
WORTH_A_CHANGE = 0.015  # in F, which moves by as much from one seed to the next


def fit(course, studies, predicted, remembered):
    def mean_f(limits):
        for each in studies:
            if (key := (each.name, *limits.values())) not in remembered:
                remembered[key] = score(each, predicted[each.name], limits)["f"]
        kinds = ([each for each in studies if each.is_real == is_real] for is_real in (True, False))
        means = [np.mean([remembered[each.name, *limits.values()] for each in kind]) for kind in kinds]
        return np.average(means, weights=[REAL_SHARE, 1 - REAL_SHARE])

    limits = {name: values[0] for name, values in LIMITS.items()}
    for name, values in LIMITS.items():
        best = max((limits | {name: value} for value in values), key=mean_f)
        limits = best if mean_f(best) > mean_f(limits) + WORTH_A_CHANGE else limits
    poster = fit_poster(list(poster_choices(studies, predicted, limits).values()))
    return network.Weights(course.fit_flaws(studies), course.fit_likeness(studies), poster, limits)


def check(course, folder, work):
    """Through the whole of vsum, which is made to use other weights."""
    predicted, remembered, rows = course.predictions(), {}, []
    for own in course.real:
        weights = fit(course, [each for each in course.studies if own.name not in each.origins], predicted, remembered)
        network.WEIGHTS = Path(work, "weights.json")
        network.WEIGHTS.write_text(weights.to_json())
        network.fitted.cache_clear()
        summary = vsum.summarize(folder / own.name, work, from_stage="skim")
        rows.append(own.labels.score([each.time_s for each in summary.keyframes], summary.poster.time_s))
        print(f"{own.name:24}", "  ".join(f"{name} {value:.2f}" for name, value in rows[-1].items()), flush=True)
    print(f"{'mean':24}", "  ".join(f"{name} {np.mean([row.get(name, 0) for row in rows]):.3f}" for name in rows[0]))


def read_clips(folder, work):
    labels, plan = load_labels(str(folder)), make_plan(Request((str(folder),), work))
    for source in sorted((each for each in plan.sources if each.name in labels), key=lambda each: each.name):
        samples = Pipeline(plan.job(source)).apply(lambda samples: samples, ("samples",))
        pictures = samples["time_s"], seconds_of(samples), list(samples["jpeg"])
        yield Clip(source.name, {source.name}, *pictures, labels[source.name].model_dump()), labels[source.name]


def study_composed(stock, seed):
    with single_threaded():
        return study(compose(seed, stock))


def prepare(folder, seed, work):
    clips = list(read_clips(folder, work))
    stock = {clip.name: scenes for clip, labels in clips if len(scenes := scenes_of(clip, labels)) > 1}
    with ProcessPoolExecutor() as pool:
        composed = pool.map(
            partial(study_composed, stock), [(seed, number) for number in range(COMPOSED)], chunksize=12
        )
        return Course([*(study(clip) for clip, _ in clips), *composed], seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--cues", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, single_threaded():
        whole = prepare(options.folder, options.seed, scratch)
        if options.check:
            check(whole, options.folder, scratch)
        elif options.cues:
            weigh_cues(whole)
        else:
            network.WEIGHTS.write_text(fit(whole, whole.studies, whole.predictions(), {}).to_json() + "\n")
