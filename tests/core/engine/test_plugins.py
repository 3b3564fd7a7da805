"""Packages that add to vsum, through the real command."""

import json
import shutil

import pyarrow.parquet as pq

from support.runs import ROOT, cli, counts, keyframes, report_of


def test_the_example_is_short():
    assert sum(len(file.read_text().splitlines()) for file in ROOT.glob("examples/plugin/*.*") if file.is_file()) < 60


def test_the_example_adds_a_method_a_family_a_format_and_a_parameter(example_plugin, archive, out, tmp_path):
    assert "[example]\n# Seconds of video that give one keyframe" in cli("config").stdout
    (tmp_path / "c.toml").write_text(
        'method = "example"\n[example]\nevery_s = 7\n[render]\nformats = ["times", "html"]'
    )
    cli("run", archive, "--out", out, "--config", tmp_path / "c.toml", "--save")
    assert [len(frames) for frames in keyframes(out).values()] == [3, 2, 4]
    times_s = [frame["time_s"] for frame in keyframes(out)["a.mp4"]]
    assert list(map(float, (out / "videos/a.mp4/times.txt").read_text().split())) == times_s
    again = report_of("summarize", archive / "a.mp4", "--out", out, "--set", "example.every_s=100")
    assert [name for name, each in again["stages"].items() if each["computed"]] == ["select", "export", "render"]
    assert "cannot be 0" in cli("run", archive, "--out", out, "--set", "example.every_s=0", status=2).stderr
    cli("features", out, "brightness", "--to", tmp_path / "b.parquet")
    assert pq.read_schema(tmp_path / "b.parquet").names == ["video", "time_s", "level"]
    assert "method cannot be 'example'" in cli("run", archive, "--out", out, env={"PYTHONPATH": ""}, status=2).stderr


def test_a_plug_in_that_is_broken_or_clashes_is_named_and_stops_nobody_else(odd, archive, out):
    notes = "\n".join(report_of("summarize", archive / "a.mp4", "--out", out)["notes"])
    assert "missing (nonesuch:STEPS) is not loaded: ModuleNotFoundError" in notes
    assert "vsum.methods has a story already" in notes
    assert "another step has the id odd.first" in notes
    assert len(keyframes(out)["a.mp4"]) == 3
    assert "nonesuch" in cli("run", archive, "--out", out, "--method", "missing", status=2).stderr
    assert "odd.needy needs nothing_made" in cli("run", archive, "--out", out, "--method", "needy", status=2).stderr


def test_steps_whose_functions_have_one_name_do_not_share_a_key(odd, archive, out):
    for method, is_at_start in (("first", True), ("last", False)):
        cli("summarize", archive / "a.mp4", "--out", out, "--method", method)
        assert (keyframes(out)["a.mp4"][0]["time_s"] == 0) == is_at_start


def test_a_step_that_render_does_not_need_runs_and_is_cached(odd, archive, out):
    command = "summarize", archive / "a.mp4", "--out", out, "--method", "idle"
    assert "a.mp4: aside ran" in report_of(*command)["notes"]
    assert "a.mp4: aside ran" not in report_of(*command, "--set", "export.quality=50")["notes"]


def test_the_content_of_a_steps_files_is_in_its_key(odd, archive, out, tmp_path):
    def weights():
        cli("features", out, "weighted", "--to", tmp_path / "w.parquet")
        return set(pq.read_table(tmp_path / "w.parquet")["value"].to_pylist())

    command, model = ("summarize", archive / "a.mp4", "--out", out), tmp_path / "model.txt"
    model.write_text("2")
    cli(*command, "--set", "features.families=weighted", "--set", "odd.model=model.txt", "--save", cwd=tmp_path)
    assert len(list(out.glob("cache/*/features.weighted.*"))) == 1
    model.write_text("2")
    assert (counts(report_of(*command)), weights()) == ({"up_to_date": 1}, {2})
    model.write_text("3")
    assert (counts(report_of(*command)), weights()) == ({"summarized": 1}, {3})
    odd.write_text(odd.read_text() + "\n")  # a file of the package's own, so this is an upgrade
    assert counts(report_of(*command)) == {"outdated": 1}


def test_a_failing_steps_traceback_is_in_the_report_and_behind_verbose(odd, archive, out):
    command = archive / "a.mp4", "--out", out, "--method", "buggy"
    quiet = cli("summarize", *command, status=1).stderr
    assert "a.mp4: failed: odd.buggy: FileNotFoundError" in quiet
    assert "--verbose" in quiet
    assert "in read_weights" in cli("run", *command, "--verbose", status=1).stderr
    (failure,) = json.loads(max(out.glob("runs/*/report.json")).read_text())["failures"]
    assert (failure["stage"], "in read_weights" in failure["traceback"]) == ("select", True)


def test_only_a_step_that_asks_for_the_watchdog_is_killed_when_it_shows_no_progress(odd, archive, out):
    command = "run", archive / "a.mp4", "--out", out, "--set", "decode.stall_s=2", "--method"
    (failure,) = report_of(*command, "stuck", status=1)["failures"]
    assert (failure["stage"], "no progress" in failure["reason"]) == ("describe", True)
    cli(*command, "slow")


def test_a_format_cannot_write_outside_its_videos_folder(odd, archive, out):
    done = cli("summarize", archive / "a.mp4", "--out", out, "--set", "render.formats=escape", status=1)
    assert "cannot write '../../vsum.toml'" in done.stderr
    assert not (out / "vsum.toml").exists()


def test_an_archive_wide_step_is_told_which_videos_are_unchanged(odd, archive, out):
    def tally(video, *options):
        cli("summarize", archive / video, "--out", out, *options)
        return json.loads((out / "tally.json").read_text())

    assert tally("a.mp4", "--set", "archive.steps=catalog,page,tally", "--save") == [{"a.mp4": 3}, []]
    assert tally("b.MKV") == [{"a.mp4": 3, "b.MKV": 2}, ["a.mp4"]]
    assert tally("a.mp4", "--keyframes", 1) == [{"a.mp4": 1, "b.MKV": 2}, ["b.MKV"]]
    shutil.rmtree(out / "cache")
    assert tally("b.MKV") == [{"a.mp4": 1, "b.MKV": 2}, []]
