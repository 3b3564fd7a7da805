"""Measure the share of three-second events that get a sample, for docs/sampling.md, which describes the videos.

./dev python benchmarks/sweep.py --seed 3
"""

import argparse
import os
import tempfile
from collections import defaultdict
from pathlib import Path

import measure  # noqa: F401 - it puts tests/ on the path
from tables import table

from support.events import draw_case, is_sampled, sample_times, write_case

OF_A_VIDEO = "camera", "codec", "group_s", "rate", "b_frames", "scene_cuts", "noise", "leaves"
OF_AN_EVENT = "entry", "height"


def sweep(seed, videos, folder):
    """For each value of each factor, whether each event was sampled in a small picture, and in a large one."""
    outcomes = defaultdict(lambda: defaultdict(list))
    for number in range(videos):
        case = draw_case(seed, number)
        video = write_case(case, folder)
        samplings = [sample_times(video, as_large=as_large) for as_large in (False, True)]
        for event in case.events:
            factors = {"all": "", **{name: getattr(case, name) for name in OF_A_VIDEO}, "container": video.suffix}
            for name, value in (factors | {name: getattr(event, name) for name in OF_AN_EVENT}).items():
                outcomes[name][value].append([is_sampled(event, times_s) for times_s in samplings])
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--videos", type=int, default=360)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the videos for the next run")
    arguments = parser.parse_args()
    os.environ.setdefault("SVT_LOG", "1")  # the AV1 encoder prints its settings otherwise
    with tempfile.TemporaryDirectory() as scratch:
        outcomes = sweep(arguments.seed, arguments.videos, arguments.keep or Path(scratch))
    with table("events", "Videos", "Events", "Small pictures", "Large pictures", is_timed=False) as row:
        for name, by_value in outcomes.items():
            for value, events in sorted(by_value.items()):
                shares = (f"{sum(each) / len(events):.1%}" for each in zip(*events, strict=True))
                (row if name in ("all", "camera") else print)(f"{name} {value}".strip(), f"{len(events):,}", *shares)


if __name__ == "__main__":
    main()
