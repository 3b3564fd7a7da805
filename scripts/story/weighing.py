"""What each cue is worth: how much the cross-entropy rises without it, on videos that were left out of the fit."""

import numpy as np
from course import JUDGES, Course, fit_poster, poster_choices

from vsum_core.methods.story import likeness, network

DRAWS = 3  # of examples and folds; one draw's noise is as large as most cues' worth


def _surprise(chances, outcomes):
    chances = np.clip(chances, 1e-6, 1 - 1e-6)
    return -np.mean(outcomes[:, 0] * np.log1p(-chances) + (1 - outcomes[:, 0]) * np.log(chances))


def _flaws(course, seen, judged, left_out):
    fitted = course.fit_flaws(seen, [cue for cue in course.flaw_cues if cue != left_out])
    for each in judged:
        cues, outcomes = course.flaws[each.name]
        yield each, _surprise(1 - 1 / (1 + np.exp(fitted.log_odds(cues)).sum(axis=1)), outcomes)


def _likeness(course, seen, judged, left_out):
    fitted = course.fit_likeness(seen, [[cue for cue in cues if cue != left_out] for cues in course.judges])
    for each in judged:
        cues, outcomes = course.pairs[each.name]
        if len(outcomes):
            yield each, _surprise(likeness.judge(cues, fitted), outcomes)


def weigh_cues(whole):
    """Prints thousandths, for real and for composed videos."""
    courses = [Course(whole.studies, whole.seed + draw) for draw in range(DRAWS)]
    posters = poster_choices(whole.studies, whole.predictions(), network.fitted().limits)
    poster_cues = list(posters[whole.real[0].name][0])

    def poster(course, seen, judged, left_out):
        fitted = fit_poster([posters[each.name] for each in seen], [cue for cue in poster_cues if cue != left_out])
        for each in judged:
            cues, would_do, _ = posters[each.name]
            if would_do.any():
                odds = np.exp(fitted.log_odds(cues)[:, 0])
                yield each, np.log(odds.sum() / odds[would_do].sum())

    def entropy(losses_of, left_out):
        losses = [pair for course in courses for fold in course.folds() for pair in losses_of(course, *fold, left_out)]
        return 1000 * np.array([np.mean([loss for each, loss in losses if each.is_real == kind]) for kind in (1, 0)])

    parts = [("flaws", whole.flaw_cues, _flaws), *((name, cues.split(), _likeness) for name, cues in JUDGES.items())]
    for part, cues, losses_of in [*parts, ("poster", poster_cues, poster)]:
        with_all = entropy(losses_of, None)
        for cue in cues:
            real, composed = entropy(losses_of, cue) - with_all
            print(f"{part:8} {cue:28} {real:+6.1f} {composed:+6.1f}", flush=True)
