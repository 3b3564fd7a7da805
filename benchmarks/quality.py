"""Score vsum's methods and its peers on composed videos, for docs/quality.md, which describes the inputs.

./dev python benchmarks/quality.py STORIES SLIDESHOWS USER_SUMMARIES
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

from measure import peer, videos_in, vsum
from tables import table

from vsum_core.evaluation.evaluate import evaluate
from vsum_core.engine.registry import registry

KINDS = "handheld", "edited", "monochrome", "slides", "fixed"


def score_story(video, times_s):
    """F, where a hit is the first usable keyframe of a scene; and how many keyframes are unusable."""
    usable = [
        span for span in json.loads(video.with_suffix(".truth.json").read_text())["spans"] if span["kind"] == "clean"
    ]
    shown = [
        span["scene"] for span in usable for time_s in times_s if span["start_s"] <= time_s + 0.005 < span["end_s"]
    ]
    return 2 * len(set(shown)) / (len(times_s) + len({span["scene"] for span in usable})), len(times_s) - len(shown)


def scores(stories, times_of, agreement):
    by_kind, unusable, keyframes = defaultdict(list), 0, 0
    for video in videos_in(stories):
        f, count = score_story(video, times_s := times_of(video))
        by_kind[video.stem.split("-")[0]].append(f)
        unusable, keyframes = unusable + count, keyframes + len(times_s)
    overall = mean(f for scores in by_kind.values() for f in scores)
    kinds = (f"{mean(by_kind[kind]):.2f}" for kind in KINDS)
    return f"{overall:.3f}", *kinds, f"{unusable / keyframes:.1%}", f"{agreement:.3f}"


def main(stories, slideshows, users, work):
    def published(video):
        return [
            each["time_s"]
            for each in json.loads((work / "a/videos" / video.name / "summary.json").read_text())["keyframes"]
        ]

    def stills(video):
        return [int(still.stem) / 1000 for still in (work / "c" / video.stem).iterdir()]

    def agreement(folder):
        return evaluate(str(work / folder), users=str(users)).mean["f"]

    runs = {method: ["--method", method] for method in registry().methods}
    runs["story, even sampling"] = ["--set", "decode.sampling=even"]
    with table("composed", "Tool", "Stories F", *KINDS, "Unusable", "Slideshows CUS F", is_timed=False) as row:
        for name, options in runs.items():
            vsum("run", stories, *options, out=work / "a", cold=False)
            vsum("run", slideshows, *options, out=work / "b", cold=False)
            row(f"vsum {name}", *scores(stories, published, agreement("b")))
        for name in ("PySceneDetect", "ffmpeg scene filter"):
            peer(name, stories, work / "c")
            peer(name, slideshows, work / "d")
            row(name, *scores(stories, stills, agreement("d")))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("stories", "slideshows", "users"):
        parser.add_argument(name, type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        main(**vars(parser.parse_args()), work=Path(scratch))
