"""Fit the weights of the `story` method, from a folder of labelled videos and from videos that are composed of them.

    ./dev python scripts/story/fit.py FOLDER           # writes weights.json
    ./dev python scripts/story/fit.py FOLDER --check   # each video, summarized with weights that were fitted without it
    ./dev python scripts/story/fit.py FOLDER --cues    # what each cue is worth, on videos that were left out

docs/labels.md describes the labels. The same folder and seed give the same weights.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from composing import compose, scenes_of
from fitting import fit_judges, fit_outcomes
from reel import Clip
from studying import predict, score, storyboard, study

import vsum
from examples import flaw_examples, pair_examples, poster_examples
from vsum_core.archive.plan import make_plan
from vsum_core.archive.request import Request
from vsum_core.concurrency import single_threaded
from vsum_core.engine.pipeline import Pipeline
from vsum_core.evaluation.labels import load_labels
from vsum_core.methods.story import likeness, network
from vsum_core.steps.samples import seconds_of

COMPOSED, FOLDS = 360, 5
JUDGES = {
    "scene": "colour colour_variety texture texture_variety texture_if_grey layout layout_in_place unlike "
    "unlike_if_grey near_if_unlike strokes_scrolled",
    "screen": "layout_in_place flat screen strokes_within strokes_within_if_screen strokes_scrolled_if_screen replaced",
    "visitor": "emptier subject left_between",
}
# The values that are tried for each limit. The search starts from the first of each.
LIMITS = {
    "distance": (1.2, 1.05, 1.35),
    "giving_way": (0.4, 0.2, 0.6),
    "other_segment": (0.95, 0.8),
    "fitness": (0.55, 0.4, 0.7),
    "brief_s": (2.0, 1.5, 3.0),
    "brief_share": (0.2, 0.1, 0.3),
    "typical": (0.8, 0.5, 1.3),
    "in_view": (0.1, 0.0, 0.3),
}
REAL_SHARE = 0.75  # of the F by which limits are chosen
WORTH_A_CHANGE = 0.008  # in F; a smaller gain is noise


@dataclass
class Course:
    """Studies with their examples. Whatever is left out of a fit takes all that was composed of it along."""

    studies: list
    seed: int
    flaws: dict = field(init=False)
    pairs: dict = field(init=False)

    def __post_init__(self):
        rng = np.random.default_rng(self.seed)
        self.flaws = {each.name: flaw_examples(each, rng) for each in self.studies}
        self.pairs = {each.name: pair_examples(each, rng) for each in self.studies}
        self.real = [each for each in self.studies if each.is_real]
        self.flaw_cues = list(self.studies[0].flaw_cues)
        self.judges = [cues.split() for cues in JUDGES.values()]

    def folds(self):
        """Pairs of the studies to fit to, and those that are then judged."""
        composed = [each for each in self.studies if not each.is_real]
        order = np.random.default_rng(self.seed).permutation(len(composed))
        for fold in range(FOLDS):
            judged = self.real[fold::FOLDS] + [composed[place] for place in order[fold::FOLDS]]
            names = {each.name for each in judged}
            yield [each for each in self.studies if each.name not in names and not each.origins & names], judged

    def fit_flaws(self, studies, cues=None):
        return fit_outcomes([self.flaws[each.name] for each in studies], cues or self.flaw_cues, hidden=14, decay=3e-4)

    def fit_likeness(self, studies, judges=None):
        return fit_judges([self.pairs[each.name] for each in studies], judges or self.judges, decay=3e-5)

    def predictions(self):
        """For each study, by weights that have not seen it. The limits and the poster are fitted to these."""
        found = {}
        for seen, judged in self.folds():
            networks = self.fit_flaws(seen), self.fit_likeness(seen)
            found |= {each.name: predict(each, *networks) for each in judged}
        return found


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
    poster = fit_poster(studies, predicted, limits, course.seed)
    return network.Weights(course.fit_flaws(studies), course.fit_likeness(studies), poster, limits)


def fit_poster(studies, predicted, limits, seed):
    rng, known = np.random.default_rng(seed), [predicted[each.name] for each in studies]
    examples = [
        poster_examples(each, own, *storyboard(own, limits), rng) for each, own in zip(studies, known, strict=True)
    ]
    return fit_outcomes(examples, list(examples[0][0]), hidden=0, decay=3e-3)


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


def weigh_cues(course):
    """How much the cross-entropy rises without each cue, in thousandths, on real and on composed videos."""

    def entropy(examples, fit_one, chance_of_second):
        losses = {True: [], False: []}
        for seen, judged in course.folds():
            fitted = fit_one(seen)
            for each in (each for each in judged if len(examples[each.name][1])):
                cues, outcomes = examples[each.name]
                chances = np.clip(chance_of_second(cues, fitted), 1e-6, 1 - 1e-6)
                losses[each.is_real].append(
                    -np.mean(outcomes[:, 0] * np.log1p(-chances) + (1 - outcomes[:, 0]) * np.log(chances))
                )
        return 1000 * np.array([np.mean(each) for each in losses.values()])

    def report(part, cues, examples, fit_without, chance_of_second):
        whole = entropy(examples, partial(fit_without, None), chance_of_second)
        for cue in cues:
            real, composed = entropy(examples, partial(fit_without, cue), chance_of_second) - whole
            print(f"{part:8} {cue:28} {real:+6.1f} {composed:+6.1f}", flush=True)

    def any_but_first(cues, own):
        return 1 - 1 / (1 + np.exp(own.log_odds(cues)).sum(axis=1))

    def without(cue, cues):
        return [each for each in cues if each != cue]

    report(
        "flaws",
        course.flaw_cues,
        course.flaws,
        lambda cue, seen: course.fit_flaws(seen, without(cue, course.flaw_cues)),
        any_but_first,
    )
    for judge, cues in zip(JUDGES, course.judges, strict=True):

        def fit_without(cue, seen, cues=cues):
            return course.fit_likeness(seen, [without(cue, each) if each is cues else each for each in course.judges])

        report(judge, cues, course.pairs, fit_without, likeness.judge)
    predicted, limits, rng = course.predictions(), network.fitted().limits, np.random.default_rng(course.seed)
    posters = {
        each.name: poster_examples(each, own := predicted[each.name], *storyboard(own, limits), rng)
        for each in course.studies
    }
    cues = list(posters[course.real[0].name][0])
    report(
        "poster",
        cues,
        posters,
        lambda cue, seen: fit_outcomes([posters[each.name] for each in seen], without(cue, cues), 0, 3e-3),
        any_but_first,
    )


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
