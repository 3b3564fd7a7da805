"""Print how well, and how fast, vsum and PySceneDetect find changes of shot. docs/shots.md describes the inputs.

./dev python benchmarks/shots.py FOLDER...
"""

import argparse
import csv
import json
import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import mean

from measure import peer, row, table, videos_in, vsum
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


def main(folders, work):
    table("Shots", "Input", "F1", "PySceneDetect's", "Its seconds", "The step", "Added to a run", "From nothing")
    for folder in folders:
        theirs_s = peer("PySceneDetect, listing", folder, work / "theirs")
        cold = vsum("run", folder, "--set", "render.formats=shots", out=work / "ours")
        for artifact in (work / "ours").glob("cache/*/*.shots.*"):
            artifact.unlink()
        added = vsum("run", folder, "--set", "render.formats=shots,edl", out=work / "ours", cold=False)
        step_s = added.report["stages"]["features"]["seconds"] / 2  # two videos at once, as for the peer
        scores = {
            video.stem: (
                f1(column(work / "ours/videos" / video.name / "shots.csv", "first_frame"), known),
                f1([each - 1 for each in column(work / "theirs" / video.stem / "list.csv", "Start Frame")], known),
            )
            for video in videos_in(folder)
            if (known := known_changes(video))
        }
        means = [f"{mean(own):.2f}" for own in zip(*scores.values(), strict=True)] or ["", ""]
        times = (f"{seconds:.1f} ({theirs_s / seconds:.1f}x)" for seconds in (step_s, added.seconds, cold.seconds))
        row(folder.name, *means, f"{theirs_s:.1f}", *times)
        for name, own in scores.items():
            row(f"{folder.name}/{name}", *(f"{each:.2f}" for each in own), *[""] * 4)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().folders, Path(scratch))
