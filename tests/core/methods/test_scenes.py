"""Merging takes into scenes, on made-up chances."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vsum_core.methods.story.groups import Takes, find_scenes
from vsum_core.methods.story.network import fitted


def takes_of(seconds, alike, fitness=1.0):
    zeros = np.zeros(len(seconds))
    return Takes(
        np.array(seconds, float), zeros + fitness, zeros + 1, zeros, zeros, zeros[:, None], zeros, np.array(alike)
    )


def test_a_brief_take_gives_way_sooner_than_a_long_one():
    alike = [[1, 0.17], [0.17, 1]]
    assert list(find_scenes(takes_of([177, 1], alike), fitted().limits, most=9).scenes) == [0, 0]
    assert list(find_scenes(takes_of([160, 20], alike), fitted().limits, most=9).scenes) == [0, 1]


@pytest.mark.parametrize(
    ("seconds", "kept"),
    [([300, 1], [0]), ([3, 1], [0, 1]), ([300, 1, 1.5, 1], [0, 2]), ([1, 300, 1.5, 40], [1, 3])],
)
def test_a_glimpse_is_a_scene_only_among_brief_scenes_or_as_the_longest_in_a_row(seconds, kept):
    assert list(find_scenes(takes_of(seconds, np.eye(len(seconds))), fitted().limits, most=9).takes) == kept


def test_a_glimpse_is_a_scene_when_flawed_takes_show_the_same():
    def kept(chance):
        alike = [[1, 0, 0], [0, 1, chance], [0, chance, 1]]
        return list(find_scenes(takes_of([60, 1, 6], alike, [1, 1, 0.3]), fitted().limits, most=9).takes)

    assert (kept(0.9), kept(0.01)) == ([0, 1], [0])


@given(st.integers(0, 9999), st.integers(1, 30), st.integers(1, 12), st.booleans())
def test_there_is_always_a_scene_and_never_more_than_the_most(seed, count, most, keep_returns):
    rng = np.random.default_rng(seed)
    alike = rng.random((count, count)) ** 8
    takes = takes_of(rng.lognormal(1, 1.5, count), np.maximum(alike, alike.T), rng.random(count))
    found = find_scenes(takes, fitted().limits, most=most, keep_returns=keep_returns)
    assert sorted(set(found.scenes)) == list(range(found.scenes.max() + 1))
    assert found.scenes.max() < most
    assert found.scenes.max() == most - 1 or not found.is_squeezed.any()
