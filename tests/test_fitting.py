"""scripts/story, which makes the weights."""

import numpy as np
import pytest

from support.runs import ROOT
from support.videos import scene
from vsum_core.methods.story import likeness
from vsum_core.methods.story.network import fitted


@pytest.fixture(autouse=True)
def _scripts(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts/story")


def test_judges_that_must_all_agree_are_found_again():
    from fitting import fit_judges

    cues = dict(zip("ab", np.random.default_rng(0).normal(size=(2, 2000)), strict=True))
    truth = (cues["a"] > 0) & (cues["b"] < 0.5)
    judges = fit_judges([(cues, np.column_stack([~truth, truth]))], [["a"], ["b"]], decay=1e-5)
    assert ((likeness.judge(cues, judges) > 0.5) == truth).mean() > 0.97


def test_a_choice_favours_the_rows_that_would_do():
    from fitting import fit_choice

    rows = np.random.default_rng(0).normal(size=(60, 2, 8))
    examples = [({"a": a, "b": b}, a == a.max(), 1) for a, b in rows]
    chooser = fit_choice(examples, ["a", "b"], decay=1e-4)
    assert np.mean([would_do[chooser.log_odds(cues).argmax()] for cues, would_do, _ in examples]) > 0.9


def test_composed_videos_follow_their_seed_and_have_the_cues_that_the_weights_name():
    from composing import KINDS, compose
    from course import JUDGES
    from studying import predict, score, study

    stock = {
        name: [[scene(number, (256, 144))] for number in own]
        for name, own in zip("abc", [(0, 1), (2, 3), (4, 5)], strict=True)
    }
    clips = [compose((1, number), stock) for number in range(len(KINDS))]
    assert clips[0].jpegs == compose((1, 0), stock).jpegs
    weights, studies = fitted(), list(map(study, clips))
    assert (weights.flaws.cues, [each.cues for each in weights.likeness]) == (
        list(studies[0].flaw_cues),
        [each.split() for each in JUDGES.values()],
    )
    assert (
        np.mean([score(each, predict(each, weights.flaws, weights.likeness), weights.limits)["f"] for each in studies])
        > 0.8
    )
