import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from support.runs import ROOT, computed, counts, keyframes, outputs, run
from vsum_core import export, job, methods
from vsum_core.archive.plan import Request, make_plan
from vsum_core.graph import STAGES
from vsum_core.pipeline import Pipeline

VERSIONS = ROOT / "tests/core/stage_versions.json"


@pytest.fixture
def opened(monkeypatch):
    names, open_source = [], job.Source.open
    monkeypatch.setattr(job.Source, "open", lambda self: names.append(self.name) or open_source(self))
    return names


def test_a_repeat_computes_nothing_and_opens_no_video(archive, out, opened):
    assert computed(run(archive, out)) == list(STAGES)
    opened.clear()
    shutil.rmtree(out / "cache")
    report = run(archive, out)
    assert (counts(report), computed(report), opened) == ({"up_to_date": 3}, [], [])


@pytest.mark.parametrize(
    ("choice", "first"),
    [
        ({"select.quality_weight": 3}, "select"),
        ({"segment.penalty": 2}, "segment"),
        ({"keyframes": 2}, "skim"),
        ({"method": "density"}, "features"),
        ({"export.format": "png"}, "export"),
        ({"render.formats": ["csv"]}, "render"),
    ],
)
def test_a_change_recomputes_nothing_before_its_stage_and_going_back_restores_every_byte(archive, out, choice, first):
    run(archive, out)
    before = outputs(out)
    report = run(archive, out, choice)
    assert computed(report)[0] == first
    assert report.stages["decode"].cached == 3
    assert set(computed(run(archive, out))) <= {"export", "render"}
    assert outputs(out) == before


def test_settings_that_say_how_to_work_are_in_no_key(archive, out):
    run(archive, out)
    assert counts(run(archive, out, {"decode.stall_s": 5, "decode.device": "cuda"})) == {"up_to_date": 3}


def test_from_stage_recomputes_from_there(archive, out):
    run(archive, out)
    assert computed(run(archive, out, from_stage="cluster")) == ["cluster", "select", "export", "render"]


def test_a_still_that_is_already_exported_is_not_decoded_again(archive, out, monkeypatch):
    run(archive, out)
    monkeypatch.setattr(export, "read_stills", None)
    assert counts(run(archive, out, {"select.ridge": 0.1001})) == {"summarized": 3}


def test_a_replaced_video_is_recomputed_and_loses_its_old_stills(archive, out):
    run(archive, out)
    shutil.copy(archive / "trips/c.mp4", archive / "a.mp4")
    assert counts(run(archive, out)) == {"summarized": 1, "up_to_date": 2}
    assert keyframes(out)["a.mp4"] == keyframes(out)["trips/c.mp4"]
    assert len(list((out / "videos/a.mp4/keyframes").iterdir())) == 4


def test_videos_of_equal_size_and_date_are_never_confused(archive, out):
    for name in ("a.mp4", "trips/c.mp4"):
        with open(archive / name, "ab") as file:
            file.truncate(400_000)
        os.utime(archive / name, (1, 1))
    run(archive, out)
    assert [len(keyframes(out)[name]) for name in ("a.mp4", "trips/c.mp4")] == [3, 4]


@pytest.mark.parametrize("harm", ["delete", "truncate", "flip", "swap"])
def test_harm_to_any_cache_file_changes_no_result(archive, out, harm):
    video = archive / "a.mp4"
    run(video, out)
    before, files = outputs(out), sorted((out / "cache").glob("*/*.parquet"))
    assert len(files) == 10
    for place, file in enumerate(files):
        content = file.read_bytes()
        flipped = content[: len(content) // 3] + bytes(8) + b"\xff" * 8 + content[len(content) // 3 + 16 :]
        file.write_bytes(
            {"truncate": content[:-20], "flip": flipped, "swap": files[place - 1].read_bytes()}.get(harm, b"")
        )
        if harm == "delete":
            file.unlink()
        following = STAGES[STAGES.index(file.name.split(".")[0]) + 1]
        assert counts(run(video, out, from_stage=following)) == {"summarized": 1}
        assert outputs(out) == before
        file.write_bytes(content)


def test_a_summary_that_only_a_newer_vsum_outdates_waits_for_refresh(archive, out, monkeypatch, opened):
    run(archive, out)
    opened.clear()
    monkeypatch.setattr(methods, "sample_video", replace(methods.sample_video, version=999))
    methods.recipe_for.cache_clear()
    try:
        assert (counts(run(archive, out)), opened) == ({"outdated": 3}, [])
        assert run(archive, out, refresh=True).stages["decode"].computed == 3
    finally:
        methods.recipe_for.cache_clear()


def signature(artifact, schema):
    """Numbers that any change of substance moves, and another processor's rounding does not."""
    columns = {name: artifact[name] for name in schema.names}
    numeric = {name: values.astype(float) for name, values in columns.items() if values.dtype.kind in "fiub"}
    return {"rows": len(artifact)} | {name: round(float(np.abs(values).mean()), 5) for name, values in numeric.items()}


def test_a_step_whose_output_changes_has_a_new_version(out):
    """After raising a version, run this with VSUM_RECORD=1."""
    found, recorded = {}, json.loads(VERSIONS.read_text())
    for method in methods.METHODS:
        choices = {"method": method, "render.formats": ["html", "vtt", "chapters", "csv"]}
        plan = make_plan(Request((str(ROOT / "examples/videos/gallery.mp4"),), str(out), choices))
        pipeline = Pipeline(plan.job(plan.only_source()))
        for name, step in plan.recipe.steps.items():
            if step.schema:
                output = pipeline.apply(lambda schema=step.schema, **one: signature(*one.values(), schema), (name,))
            else:
                files = pipeline.run("render").summary.files
                output = {
                    file: (out / "videos/gallery.mp4" / file).read_bytes().count(b"\n")
                    for file in files
                    if file[-3:] != "jpg"
                }
            found[f"{method}.{name}"] = {"key": plan.recipe.keys[name], "output": output}
    for name, now in found.items():
        if recorded.get(name, {}).get("key") == now["key"]:
            assert now["output"] == pytest.approx(recorded[name]["output"], rel=0.01), f"raise the version of {name}"
    if os.environ.get("VSUM_RECORD"):
        VERSIONS.write_text(
            "{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(each)}" for name, each in found.items()) + "\n}\n"
        )
    else:
        assert {name: each["key"] for name, each in found.items()} == {
            name: each["key"] for name, each in recorded.items()
        }
