"""Measure how well and how fast vsum and PySceneDetect find changes of shot, for docs/shots.md.

./dev python benchmarks/shots.py FOLDER...
"""

import argparse
import csv
import json
import tempfile
from itertools import pairwise
from pathlib import Path

from inputs import minutes_in
from measure import peer, videos_in, vsum
from tables import table
from support.changes import f1

_STORY_FPS = 25


def known_changes(video):
    """From the `shot_changes` of a video's labels, or from the spans of an edited story."""
    if (labels := video.with_suffix(".json")).exists():
        return json.loads(labels.read_text()).get("shot_changes")
    if not (truth := video.with_suffix(".truth.json")).exists() or json.loads(truth.read_text())["style"] != "edited":
        return None
    changes = []
    for before, span in pairwise(json.loads(truth.read_text())["spans"]):
        if before["next_scene"] is None and (span["next_scene"] is not None or span["scene"] != before["scene"]):
            ends_s = span["start_s"], span["start_s" if span["next_scene"] is None else "end_s"]
            changes.append([round(end_s * _STORY_FPS) for end_s in ends_s])
    return changes


def column(file, name):
    with open(file, newline="") as text:
        return [int(each[name]) for each in csv.DictReader(text)][1:]


def time_both(folder, work):
    theirs_s = peer("PySceneDetect, listing", folder, work / "theirs")
    cold = vsum("run", folder, "--set", "render.formats=shots", out=work / "ours")
    for artifact in (work / "ours").glob("cache/*/*.shots.*"):
        artifact.unlink()
    added = vsum("run", folder, "--set", "render.formats=shots,edl", out=work / "ours", cold=False)
    step_s = added.report["stages"]["features"]["seconds"] / 2  # two videos at once, as for the peer
    return f"{theirs_s:.1f}", *(f"{own:.1f} ({theirs_s / own:.1f}x)" for own in (step_s, added.seconds, cold.seconds))


def score_both(video, known, work):
    ours = column(work / "ours/videos" / video.name / "shots.csv", "first_frame")
    theirs = [frame - 1 for frame in column(work / "theirs" / video.stem / "list.csv", "Start Frame")]
    return (f"{f1(found, known):.2f}" for found in (ours, theirs))


def main(folders, work):
    columns = "PySceneDetect", "The step alone", "Added to summaries", "From nothing"
    with (
        table("shot-speed", "Input", "Minutes", *columns) as speed_row,
        table("shot-accuracy", "Video", "Changes", "vsum", "PySceneDetect", is_timed=False) as accuracy_row,
    ):
        for folder in folders:
            speed_row(folder.name, f"{minutes_in(folder):.0f}", *time_both(folder, work))
            for video in videos_in(folder):
                if known := known_changes(video):
                    accuracy_row(video.stem, len(known), *score_both(video, known, work))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().folders, Path(scratch))
