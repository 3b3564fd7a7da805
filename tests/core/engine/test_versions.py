"""A step whose output changes must get a new version, or old caches would go on being used.

After raising a version, run this with VSUM_RECORD=1.
"""

import hashlib
import json
import os
from pathlib import Path

import cv2
import numpy as np
import pyarrow as pa
import pytest

from support.runs import ROOT, plan
from support.videos import SIZE, encode, scene
from vsum_core.engine.pipeline import Pipeline
from vsum_core.engine.registry import registry
from vsum_core.methods.story import backdrops, flaws, groups, likeness, pictures

RECORDED = Path(__file__).with_name("versions.json")
IN_THE_FILE = (
    "seek_to",
    "position",
    "checksum",
    "end_byte",
    "jpeg",
    "image",
    "stills_key",
    "mp4",
)  # not the step's doing


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """Between them they have every kind of flaw, and a fixed view. PNG keeps the made ones the same everywhere."""

    def write(name, pictures):
        path = tmp_path_factory.mktemp("guard") / name
        return encode(path, pictures, "png", fps=1, prepare=lambda stream: setattr(stream.cctx, "pix_fmt", "rgb24"))

    def visited(second):
        picture, left = scene(2).copy(), 30 + 30 * (second % 20 - 13)
        if second < 60 and second % 20 >= 13:
            picture[70:140, left : left + 44] = scene((1, 4, 5)[second // 20], (44, 70))
        return picture

    blocks = np.random.RandomState(0).randint(0, 256, (2, 4, 6, 3)).astype(np.uint8)
    level, brief = (cv2.resize(each, SIZE, interpolation=cv2.INTER_NEAREST) for each in blocks)
    turn = cv2.getRotationMatrix2D((160, 90), 22, 1)
    tilted = cv2.warpAffine(level, turn, SIZE)
    askew = [(scene(0), 6), (cv2.warpAffine(scene(0), turn, SIZE, borderMode=cv2.BORDER_REFLECT), 6), (scene(1), 1)]
    flawed = [scene(0) // 9, cv2.add(scene(3), (190, 190, 190)), cv2.GaussianBlur(scene(4), (0, 0), 4), scene(0) * 0]
    shots = [(scene(0), 21), (tilted, 6), (level, 12), *((each, 3) for each in flawed), (scene(2), 15)]
    shots += [(brief, 1), (scene(3), 14), (cv2.addWeighted(scene(3), 0.5, scene(4), 0.5, 0), 1), (scene(4), 12)]
    return [
        *(ROOT / "examples/videos" / name for name in ("gallery.mp4", "lecture.mp4")),
        write("flawed.mov", [picture for picture, seconds in shots for _ in range(seconds)]),
        write("askew.mov", [picture for picture, seconds in askew for _ in range(seconds)]),
        write("watched.mov", map(visited, range(70))),
    ]


def signature(column):
    """Decisions must stay exactly the same. Measures may move by another processor's rounding."""
    values = column.to_pylist()
    if pa.types.is_map(column.type):
        values = [value for pairs in values for _, value in pairs]
    elif not (pa.types.is_floating(column.type) or pa.types.is_list(column.type)):
        return hashlib.sha256(repr(values).encode()).hexdigest()[:8]
    values = np.nan_to_num(np.array(values, float).ravel())
    weights = np.random.RandomState(0).normal(size=(2, len(values)))  # unlike a mean, these see the order too
    length = np.linalg.norm(values) + 1e-9
    return np.round([np.log(length), *(weights @ values / length)], 3).tolist()


def observe(videos, out, methods):
    found = {}
    for method in methods:
        for video in videos:
            planned = plan(video, out, {"method": method, "render.formats": list(registry().formats)})
            pipeline = Pipeline(planned.job(planned.only_source()))
            for name, step in pipeline.recipe.steps.items():
                made = pipeline.apply(lambda **one: next(iter(one.values())), (name,))
                if step.schema:
                    output = {
                        each: signature(made.table()[each]) for each in step.schema.names if each not in IN_THE_FILE
                    }
                elif isinstance(made, dict):
                    output = {
                        file: content.count(b"\n") for file, content in made.items() if file[-3:] not in ("jpg", "mp4")
                    }
                else:
                    continue
                found[f"{step.id} {video.stem} {pipeline.recipe.keys[name]}"] = output
    return found


def changed(found):
    """The steps whose output differs from what was recorded under the same key."""
    recorded = json.loads(RECORDED.read_text())

    def agree(now, then):
        return now.keys() == then.keys() and all(now[name] == pytest.approx(then[name], abs=0.01) for name in now)

    return {name.split()[0] for name, output in found.items() if name in recorded and not agree(output, recorded[name])}


def test_a_step_whose_output_changes_has_a_new_version(videos, out):
    found = observe(videos, out, registry().methods)
    assert changed(found) == set(), "raise the version of the first of these"
    if os.environ.get("VSUM_RECORD"):
        lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in found.items())
        RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    assert found.keys() == json.loads(RECORDED.read_text()).keys(), "run this with VSUM_RECORD=1"


@pytest.mark.parametrize(
    ("module", "name", "off"),
    [
        (backdrops, "_MOST_BACKDROPS", 0),
        (likeness, "_TURNS_DEG", (0,)),
        (likeness, "_VACANT", 1e6),
        (groups, "_lasting", lambda groups, take_s, limits: np.ones(len(groups), bool)),
        (flaws, "_mixes", lambda thumbnails: np.zeros((2, len(thumbnails)))),
        (groups, "_USUAL_S", 1e6),
        (pictures, "_MOST_GAIN", 1),
    ],
)
def test_the_guard_notices_a_part_that_is_switched_off(videos, out, monkeypatch, module, name, off):
    monkeypatch.setattr(module, name, off)
    assert changed(observe(videos, out, ["story"]))
