"""All that the networks learn from, and the folds in which some of it is left out."""

from dataclasses import dataclass, field

import numpy as np
from fitting import fit_choice, fit_judges, fit_outcomes
from studying import predict

from examples import flaw_examples, pair_examples, poster_examples

FOLDS = 5
JUDGES = {
    "scene": "colour colour_variety texture layout layout_in_place unlike unlike_if_grey "
    "near_if_unlike strokes_scrolled",
    "screen": "paper flat slid strokes_within_if_screen strokes_scrolled_if_screen",
    "visitor": "emptier subject left_between thin aside",
}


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
        return fit_outcomes(
            [self.flaws[each.name] for each in studies], cues or self.flaw_cues, hidden=14, decay=3e-4, members=5
        )

    def fit_likeness(self, studies, judges=None):
        return fit_judges([self.pairs[each.name] for each in studies], judges or self.judges, decay=3e-5)

    def predictions(self):
        """For each study, by weights that have not seen it. The limits and the poster are fitted to these."""
        found = {}
        for seen, judged in self.folds():
            networks = self.fit_flaws(seen), self.fit_likeness(seen)
            found |= {each.name: predict(each, *networks) for each in judged}
        return found


def poster_choices(studies, predicted, limits):
    return {each.name: poster_examples(each, predicted[each.name], limits) for each in studies}


def fit_poster(examples, cues=None):
    return fit_choice(examples, cues or list(examples[0][0]), decay=3e-3)
