"""Spectral clustering, the silhouette, canopies and exact counts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import mahalanobis
from sklearn.metrics import silhouette_score

from vsum_core.algorithms import canopy, frame_cost, silhouette, spectral
from vsum_core.algorithms.distances import euclidean, hellinger_kernel, renumber
from vsum_core.algorithms.regroup import regroup

TRUTH = np.repeat(np.arange(4), [10, 30, 5, 15])
ONES = np.ones(len(TRUTH))


def blobs(seed=0):
    rows = np.abs(np.eye(4)[TRUTH] + 0.01 * np.random.default_rng(seed).normal(size=(len(TRUTH), 4)))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def test_spectral_clustering_finds_a_cluster_for_each_large_eigenvalue():
    assert list(spectral.spectral_clusters(hellinger_kernel(blobs()), ONES, 0.05)) == list(TRUTH)


def test_the_skim_keeps_frames_in_proportion_to_time():
    proxy, cluster_s = spectral.skim_window(blobs(), 2 * ONES, 0.05, keep_share=0.05)
    assert list(np.bincount(TRUTH[np.unique(proxy)])) == [1, 3, 1, 2]
    assert list(TRUTH[proxy]) == list(TRUTH)
    assert list(cluster_s) == list(2 * np.bincount(TRUTH)[TRUTH])


@pytest.mark.parametrize(
    ("transient_s", "least", "lasting"), [(15, 1, {0, 1, 3}), (99, 1, {1}), (99, 4, {1, 3}), (15, 50, {0, 1, 2, 3})]
)
def test_transient_clusters_go_unless_their_frames_are_needed(transient_s, least, lasting):
    proxy, cluster_s = spectral.skim_window(blobs(), 2 * ONES, 0.05, keep_share=0.05)
    assert set(TRUTH[spectral.is_lasting(proxy, cluster_s, transient_s, least)]) == lasting


@given(st.integers(0, 999))
def test_the_silhouette_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    rows, groups = rng.normal(size=(20, 3)), renumber(np.append([0, 1], rng.integers(0, 6, 18)))
    assert silhouette.mean_silhouette(euclidean(rows), groups, np.ones(20)) == pytest.approx(
        silhouette_score(rows, groups)
    )


def test_the_silhouette_corrects_the_first_estimate_of_k():
    assert silhouette.first_estimate(blobs()) == 3
    assert list(silhouette.clusters(blobs(), ONES, silhouette.counts_to_try(3, 2, 59), "ward")) == list(TRUTH)


def test_canopies_start_from_the_densest_frame_and_cover_every_frame():
    distances = euclidean(blobs())
    chosen = canopy.canopies(distances, ONES, 0.3)
    assert TRUTH[chosen[0]] == 1
    assert sorted(TRUTH[chosen]) == [0, 1, 2, 3]


def test_the_threshold_is_where_fidelity_and_ratio_meet():
    distances = euclidean(np.random.default_rng(0).random((200, 2)))
    found = canopy.search_threshold(distances, np.ones(200), 40)

    def gap(threshold):
        chosen = canopy.canopies(distances, np.ones(200), threshold)
        return canopy.fidelity(distances[:, chosen], distances.mean()) - canopy.ratio(len(chosen), 40)

    assert gap(0.9 * found) > 0 > gap(1.1 * found)


@pytest.mark.parametrize("scale", [0.3, 1])
def test_scenes_that_waver_by_more_than_noise_get_one_canopy_each(scale):
    rng, scenes = np.random.default_rng(0), np.repeat(np.arange(12), 25)
    distances = scale * euclidean(rng.random((12, 14))[scenes] + 0.04 * rng.normal(size=(300, 14)))
    chosen = canopy.canopies(distances, np.ones(300), canopy.search_threshold(distances, np.ones(300), 36))
    assert sorted(scenes[chosen]) == list(range(12))


@given(st.integers(0, 999), st.integers(1, 70), st.booleans())
def test_regrouping_gives_exactly_the_count_even_of_equal_rows(seed, count, are_equal):
    groups = regroup(blobs(seed) * (not are_equal), TRUTH, ONES, count)
    assert sorted(set(groups)) == list(range(min(count, len(TRUTH))))


@given(st.integers(0, 999), st.integers(1, 11))
def test_merging_is_wards_method(seed, count):
    rows = np.random.default_rng(seed).normal(size=(12, 3))
    expected = hierarchy.fcluster(hierarchy.linkage(rows, "ward"), count, "maxclust")
    assert list(regroup(rows, np.arange(12), np.ones(12), count)) == list(renumber(expected))


def test_frame_cost_rises_with_blur_and_tilt_and_falls_with_contrast():
    good, flat, blurred, tilted = frame_cost.badness(
        *np.array([[0.1, 0.2, 0], [0.01, 0.2, 0], [0.1, 0.8, 0], [0.1, 0.2, 0.3]]).T
    )
    c, b = 2 / (1 + np.exp(2)), 2 / (1 + np.exp(4))
    assert good == pytest.approx(np.sqrt(2 * (c + b)), abs=1e-4)
    assert good < min(flat, blurred, tilted)


def test_a_frame_is_poor_if_it_is_flat_or_both_dull_and_blurred():
    contrast, blur = np.array([[0.05, 0.3], [0.01, 0.3], [0.08, 0.8], [0.0005, 0.3], [0.02, 0.8]]).T
    assert list(frame_cost.is_poor(contrast, blur)) == [False, False, False, True, True]


def test_the_distance_to_the_centre_is_mahalanobis_under_a_shrunk_covariance():
    rows = np.random.default_rng(0).normal(size=(3, 5))
    covariance = np.cov(rows.T, bias=True)
    inverse = np.linalg.inv((covariance + np.eye(5) * covariance.trace() / 5) / 2)
    expected = [mahalanobis(row, rows.mean(axis=0), inverse) for row in rows]
    assert frame_cost.mahalanobis(rows, np.zeros(3, int), np.ones(3)) == pytest.approx(expected)
