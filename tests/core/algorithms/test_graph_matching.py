from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog, minimize

from vsum_core.algorithms.distances import centres
from vsum_core.algorithms.graph_matching import choose, reconstruction_weights, relax

GROUPS = np.repeat(np.arange(4), 3)


def problem(seed):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(4, 3))[GROUPS] + 0.3 * rng.normal(size=(12, 3))
    means = centres(vectors, GROUPS, np.ones(12))
    return vectors, rng.random(12), means, np.eye(4) - reconstruction_weights(means, 0.1)


def eq_14(chosen, vectors, prices, residual):
    return prices[list(chosen)].sum() + np.abs(residual @ vectors[list(chosen)]).sum()


def test_weights_minimise_eq_13():
    means = problem(0)[2]
    found = reconstruction_weights(means, 0.1)
    expected = minimize(
        lambda w: ((w @ means[1:] - means[0]) ** 2).sum() + 0.1 * w @ w,
        np.ones(3) / 3,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-12,
    )
    assert found[0] == pytest.approx([0, *expected.x], abs=1e-4)


def test_choosing_the_centres_leaves_only_the_residual_of_eq_13():
    """A centre midway between two others is rebuilt from them exactly. With W transposed, it would not be."""
    means = np.array([[0.0, 0], [1, 1], [2, 2], [9, -4]])
    weights = reconstruction_weights(means, 1e-9)
    assert weights[1] == pytest.approx([0.5, 0, 0.5, 0], abs=1e-6)
    assert ((np.eye(4) - weights) @ means)[:3] == pytest.approx(np.zeros((3, 2)), abs=1e-6)
    assert np.abs((np.eye(4) - weights.T) @ means)[:3].max() > 1


def test_where_quality_counts_for_nothing_frames_at_the_centres_are_chosen():
    means, at_centre = np.array([[0.0, 0], [1, 1], [2, 2], [5, 5]]), [1, 5, 6, 10]
    offsets = np.random.default_rng(0).normal(size=(12, 2))
    offsets[at_centre] = 0
    assert list(choose(means[GROUPS] + offsets, GROUPS, np.zeros(12), means, 0, 1e-9)) == at_centre


def test_the_programme_is_eq_15():
    vectors, prices, _, residual = problem(2)
    effects = np.array([np.outer(residual[:, g], v).ravel() for g, v in zip(GROUPS, vectors, strict=True)]).T
    rows = np.block([[effects, -np.eye(12), np.eye(12)], [np.eye(4)[GROUPS].T, np.zeros((4, 24))]])
    expected = linprog([*prices, *np.ones(24)], A_eq=rows, b_eq=[0] * 12 + [1] * 4)
    shares = relax(vectors, GROUPS, prices, residual)
    assert prices @ shares + np.abs(effects @ shares).sum() == pytest.approx(expected.fun)


def test_the_choice_is_as_good_as_brute_force_nearly_always():
    ratios = []
    for seed, weight in product(range(30), (1, 10)):
        vectors, costs, means, residual = problem(seed)
        best = min(eq_14(each, vectors, weight * costs, residual) for each in product(*np.arange(12).reshape(4, 3)))
        ratios.append(
            eq_14(choose(vectors, GROUPS, costs, means, weight, 0.1), vectors, weight * costs, residual) / best
        )
    assert np.mean(np.array(ratios) < 1 + 1e-9) > 0.85
    assert np.mean(ratios) < 1.02


@given(st.integers(0, 999))
def test_no_single_swap_improves_the_choice(seed):
    vectors, costs, means, residual = problem(seed)
    chosen = choose(vectors, GROUPS, costs, means, 1, 0.1)
    swaps = [np.where(np.arange(4) == GROUPS[frame], frame, chosen) for frame in range(12)]
    assert (
        eq_14(chosen, vectors, costs, residual) <= min(eq_14(each, vectors, costs, residual) for each in swaps) + 1e-8
    )


@given(st.integers(0, 999))
def test_a_large_quality_weight_picks_the_cheapest_frame_of_each_group(seed):
    vectors, costs, means, _ = problem(seed)
    assert list(choose(vectors, GROUPS, costs, means, 1e7, 0.1) % 3) == list(costs.reshape(4, 3).argmin(axis=1))


def test_a_lone_group_gives_the_frame_nearest_its_centre():
    vectors = np.array([[0.0], [1.0], [5.0]])
    assert list(choose(vectors, np.zeros(3, int), np.zeros(3), np.array([[2.0]]), 10, 0.1)) == [1]
