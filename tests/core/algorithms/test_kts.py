import math
from itertools import combinations, pairwise

import numpy as np
import pytest
import ruptures
from hypothesis import given
from hypothesis import strategies as st

from vsum_core.algorithms.kts import change_points, segments


def objective(rows, points, penalty):
    scatter = sum(((rows[a:b] - rows[a:b].mean(axis=0)) ** 2).sum() for a, b in pairwise([0, *points, len(rows)]))
    return scatter + (penalty * len(points) * (math.log(len(rows) / len(points)) + 1) if points else 0)


@given(st.integers(0, 999), st.integers(1, 8), st.floats(0.01, 3))
def test_change_points_are_those_that_brute_force_finds(seed, count, penalty):
    rows = np.random.default_rng(seed).normal(size=(count, 2))
    every = [list(points) for size in range(count) for points in combinations(range(1, count), size)]
    found = change_points(rows @ rows.T, np.ones(count), penalty)
    assert objective(rows, found, penalty) == pytest.approx(min(objective(rows, each, penalty) for each in every))


def test_change_points_agree_with_ruptures():
    signal, _ = ruptures.pw_constant(120, 3, 4, noise_std=1, seed=2)
    found = change_points(signal @ signal.T, np.ones(120), penalty=8)
    assert len(found) == 4
    assert [*found, 120] == ruptures.KernelCPD("linear", min_size=1).fit(signal).predict(n_bkps=4)


def test_a_frame_of_weight_three_counts_as_three_frames():
    rows, weights = np.array([[0.0], [0.1], [1.0], [0.1]]), np.array([3, 3, 3, 3])
    repeated = np.repeat(rows, weights, axis=0)
    weighted = change_points(rows @ rows.T, weights, 0.2)
    assert [3 * point for point in weighted] == change_points(repeated @ repeated.T, np.ones(12), 0.2) == [6, 9]


def test_a_long_sequence_is_segmented_in_windows():
    histograms = np.repeat(np.eye(4), 400, axis=0)
    assert {400, 800, 1200} <= set(np.flatnonzero(np.diff(segments(histograms, np.ones(1600), 1))) + 1)
