import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vsum_core.algorithms.timeline import keep_more, most_keyframes, spread

SECONDS = st.lists(st.floats(0.01, 600), min_size=1, max_size=30).map(np.array)


@given(SECONDS, st.integers(0, 40))
def test_spread_gives_that_many_different_samples_in_order(seconds, count):
    chosen = spread(seconds, count).tolist()
    assert chosen == sorted(set(chosen) & set(range(len(seconds))))
    assert len(chosen) == min(count, len(seconds))


def test_spread_follows_time_and_not_the_density_of_samples():
    seconds = np.array([1.0] * 20 + [10.0] * 6)
    assert (np.cumsum(seconds) - seconds)[spread(seconds, 4)].tolist() == [10, 30, 50, 70]


@given(SECONDS, st.integers(1, 40))
def test_a_widened_skim_keeps_enough_and_every_proxy_is_kept(seconds, count):
    proxy = keep_more(np.zeros(len(seconds), int), np.cumsum(seconds), seconds, count)
    assert (proxy[proxy] == proxy).all()
    assert len(set(proxy)) == min(count, len(seconds))


def test_the_count_grows_more_slowly_than_the_length():
    assert [most_keyframes(60 * minutes, 24) for minutes in (1, 16, 180)] == [24, 48, 88]
