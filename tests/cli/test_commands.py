import os
import pty
import subprocess
import sys

import pytest

import vsum
from support.runs import VSUM, cli, counts, outputs, report_of, run
from support.videos import scene_of


def test_run_and_summarize_give_the_same_result_whatever_the_workers(archive, tmp_path):
    done = cli("run", archive, "--out", tmp_path / "flow", "--workers", 3)
    assert sorted(line.split(" ", 1)[1] for line in done.stderr.splitlines()) == [
        "a.mp4: 3 keyframes",
        "b.MKV: 2 keyframes",
        "trips/c.mp4: 4 keyframes",
    ]
    assert done.stdout.startswith("3 summarized in ")
    assert done.stdout.endswith(f"See {tmp_path}/flow/index.html\n")
    for name in ("a.mp4", "b.MKV", "trips/c.mp4"):
        cli("summarize", archive / name, "--out", tmp_path / "here")
    assert outputs(tmp_path / "here") == outputs(tmp_path / "flow")
    assert counts(report_of("run", archive, "--out", tmp_path / "here")) == {"up_to_date": 3}


def test_one_bad_video_fails_alone_and_only_once(archive, out):
    (archive / "bad\x1b[2J.mp4").write_bytes(b"")
    done = cli("run", archive, "--out", out, status=1)
    assert r"bad\x1b[2J.mp4: failed: the file is empty" in done.stderr
    report = report_of("run", archive, "--out", out, "--retry-failed", "--set", "select.quality_weight=5", status=1)
    assert report["failures"] == [{"video": "bad\x1b[2J.mp4", "stage": "decode", "reason": "the file is empty"}]
    assert [
        (report["stages"][stage]["computed"], report["stages"][stage]["cached"]) for stage in ("cluster", "select")
    ] == [(0, 3), (3, 0)]
    assert counts(report_of("run", archive, "--out", out, "--set", "select.quality_weight=5")) == {
        "up_to_date": 3,
        "known_bad": 1,
    }


def test_a_terminal_gets_a_progress_bar(archive, out):
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        [*VSUM, "summarize", archive / "a.mp4", "--out", out], stderr=terminal, env=os.environ | {"TERM": "xterm"}
    )
    shown = b""
    while b"1/1" not in shown:
        shown += os.read(screen, 65536)
    assert process.wait(60) == 0
    assert b"Summarizing" in shown


def test_settings_are_the_saved_then_the_config_then_the_options(archive, out, tmp_path):
    out.mkdir()
    (out / "vsum.toml").write_text("keyframes = 1\n[segment]\npenalty = 3\n[select]\nridge = 0.5\n")
    (tmp_path / "c.toml").write_text("keyframes = 2\n[segment]\npenalty = 4\n")
    cli("summarize", archive / "a.mp4", "--out", out, "--config", tmp_path / "c.toml", "--keyframes", "3", "--save")
    used = vsum.summarize(archive / "a.mp4", out).settings
    assert (used["keyframes"], used["segment"]["penalty"], used["select"]["ridge"]) == (3, 4, 0.5)
    assert "penalty = 4.0" in cli("config", out).stdout


def test_a_dry_run_says_what_and_why_and_writes_nothing(archive, out):
    assert "a.mp4: it is new; would compute decode, features" in cli("run", archive, "--out", out, "--dry-run").stdout
    assert not out.exists()
    run(archive, out)
    first = report_of("run", archive, "--out", out, "--dry-run", "--set", "segment.penalty=2")["would_compute"][0]
    assert (first["reason"], first["stages"]) == (
        "the settings have changed",
        ["segment", "cluster", "select", "export", "render"],
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "segment.penality=1"], "the nearest is segment.penalty"),
        (["--set", "penalty"], "not of the form"),
        (["--keyframes", "0"], "keyframes cannot be"),
        (["--config", "none.toml"], "cannot read none.toml"),
        (["--time-budget", "soon"], "such as 90s"),
        (["--include", "*.avi"], "leave no videos"),
        (["nowhere"], "does not exist"),
        (["nonesuch://bucket/a.mp4"], "not supported"),
        (["--method", "best"], "method cannot be 'best'"),
        (["--source-option", "secret=hunter2"], "Credentials come from the environment"),
        (["--from-list", "none.txt"], "none.txt does not exist"),
        (["--scheduler", "tcp://dask.invalid:8786"], "cannot write to a local DEST"),
    ],
)
def test_a_wrong_call_exits_2_before_anything_is_written(archive, out, options, message):
    assert message in cli("run", archive, "--out", out, *options, status=2).stderr
    assert not out.exists()


def test_summarize_never_imports_prefect(archive, out):
    done = cli("summarize", archive / "a.mp4", "--out", out, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "vsum_core" in done.stderr
    assert "prefect" not in done.stderr


def test_python_needs_no_dest_and_leaves_nothing(archive, tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(sys.modules["tempfile"], "tempdir", str(tmp_path / "scratch"))
    summary = vsum.summarize((archive / "b.MKV").rename(archive / "<b>.mkv"))
    assert not list((tmp_path / "scratch").iterdir())
    assert [scene_of(frame) for frame in summary.frames()] == [3, 4]
    assert summary._repr_html_().count("<img") == 2
    assert "&lt;b&gt;.mkv" in summary._repr_html_()
