import csv

import numpy as np
import pytest
from PIL import Image

from support.runs import cli, report_of, run
from support.videos import scene
from vsum_core.evaluation.cus import agreement, hue_histogram
from vsum_core.evaluation.evaluate import evaluate


def save(folder, *scenes):
    folder.mkdir(parents=True)
    for place, number in enumerate(scenes):
        Image.fromarray(scene(number)).save(folder / f"Frame{place}.jpeg")


def test_each_automatic_frame_matches_once():
    red, green, blue = (hue_histogram(np.full((2, 2, 3), colour, np.uint8)) for colour in 255 * np.eye(3))
    assert [each.argmax() for each in (red, green, blue)] == [0, 5, 10]
    assert agreement([red, green, green], [red, red, blue, green]) == pytest.approx((0.5, 0.25, 2 / 3, 0.5, 4 / 7))


def test_a_dest_is_scored_against_peoples_picks(clips, out, tmp_path):
    run(clips, out)
    save(tmp_path / "picks/a/user1", 0, 1, 2)
    save(tmp_path / "picks/a/user2", 2)
    scores = report_of("evaluate", out, "--users", tmp_path / "picks")
    assert list(scores["videos"]) == ["a.mp4"]
    assert scores["mean"] == pytest.approx(
        {"keyframes": 3, "cus_a": 1, "cus_e": 1, "precision": 2 / 3, "recall": 1, "f": 0.75}
    )


def test_without_labels_a_missed_scene_costs_fidelity_for_any_tool(clips, out, tmp_path):
    run(clips / "a.mp4", out)
    save(tmp_path / "theirs/a", 0, 1)
    ours, theirs = evaluate(str(out)).mean, evaluate(str(tmp_path / "theirs"), videos=str(clips)).mean
    assert ours["fidelity"] > 0.97 > 0.9 > theirs["fidelity"]
    assert (ours["ratio"], theirs["ratio"]) == pytest.approx((1 - 3 / 210, 1 - 2 / 210))
    assert "need --users or --videos" in cli("evaluate", tmp_path / "theirs", status=2).stderr


@pytest.mark.parametrize(("method", "expected"), [("VSUMM1", (0.95, 0.44)), ("VSUMM2", (0.8, 0.18))])
def test_the_authors_example_is_reproduced(data, method, expected):
    folder = str(data / "vsumm/cus-example")
    mean = evaluate(folder, users=folder, subfolder=method).mean
    assert (mean["cus_a"], mean["cus_e"]) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("method", ["DT", "OV", "VISTO", "VSUMM1", "VSUMM2"])
def test_the_published_scores_are_met(data, method):
    with open(data / "vsumm/published/cus_scores.csv") as file:
        published = [
            (float(row["CUS_A"]), float(row["CUS_E"])) for row in csv.DictReader(file) if row["method"] == method
        ]
    mean = evaluate(str(data / "vsumm/published" / method), users=str(data / "vsumm/UserSummary")).mean
    assert (mean["cus_a"], mean["cus_e"]) == pytest.approx(np.mean(published, axis=0), abs=0.05)
