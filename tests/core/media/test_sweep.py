"""A quick part of benchmarks/sweep.py."""

import pytest

from support.events import CODECS, draw_case, is_sampled, sample_times, write_case


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    cases = [draw_case(seed=0, number=number) for number in range(2 * len(CODECS))]
    return [(case, write_case(case, folder)) for case in cases]


@pytest.mark.parametrize("as_large", [False, True], ids=["small", "large"])
def test_99_in_100_events_of_three_seconds_get_a_sample(videos, as_large):
    missed = []
    for case, video in videos:
        times_s = sample_times(video, as_large=as_large)
        missed += [(case.name, event) for event in case.events if not is_sampled(event, times_s)]
    assert len(missed) <= 0.01 * sum(len(case.events) for case, _ in videos), missed
