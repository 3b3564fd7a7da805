"""After each fault, the next run must end with the same result as an undisturbed one."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
import threading
import time
from contextlib import suppress

import psutil
import pytest

import vsum
from support.runs import VSUM, cli, counts, keyframes, outputs, report_of, run, start
from support.servers import wait_for
from support.videos import repeat
from vsum_core.stages import decode
from vsum_core.storage.meter import Meter


@pytest.fixture(autouse=True)
def _ctrl_c_works():
    """A shell starts background jobs with SIGINT ignored, and their children would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def undisturbed(archive, tmp_path):
    run(archive, tmp_path / "undisturbed")
    return outputs(tmp_path / "undisturbed")


@pytest.fixture
def slow(archive):
    """A video that takes long enough to decode for a test to catch its worker."""
    return repeat(archive / "trips/c.mp4", archive / "slow.mp4", 60)


def worker_on(process, video):
    def find():
        for child in psutil.Process(process.pid).children():
            with suppress(psutil.Error):
                if any(file.path == str(video) for file in child.open_files()):
                    return child
        return None

    return wait_for(find, 60)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(
    "sign", ["runs/*/videos-*", "cache/*/decode.*", "cache/*/select.*", "videos/*/keyframes/*.webp", "videos/*/*.vtt"]
)
def test_sigkill_at_any_moment_loses_nothing_and_leaves_no_process(archive, out, undisturbed, sign):
    run(archive, out)
    before = set(out.glob(sign))
    other = "--set", "decode.interval_s=2", "--set", "export.format=webp", "--set", "render.formats=sheet,vtt"
    process = start("run", archive, "--out", out, *other)
    wait_for(lambda: set(out.glob(sign)) - before)
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    wait_for(lambda: all(map(is_gone, children)), 10)
    assert len(keyframes(out)) == 3
    run(archive, out)
    assert outputs(out) == undisturbed
    assert not list(out.glob("cache/staging/*"))


@pytest.mark.parametrize(
    ("stop", "sign"), [(signal.SIGINT, "runs/*"), (signal.SIGINT, "videos/*"), (signal.SIGTERM, "videos/*")]
)
def test_ctrl_c_stops_at_once_and_leaves_nothing_behind(archive, slow, out, tmp_path, stop, sign):
    (tmp_path / "scratch").mkdir()
    process = start(
        "run", archive, "--out", out, "--set", "decode.interval_s=0.1", env={"TMPDIR": str(tmp_path / "scratch")}
    )
    frozen = worker_on(process, slow)
    frozen.suspend()  # so the run cannot simply finish
    wait_for(lambda: list(out.glob(sign)))
    children = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, stop)
    errors = process.communicate(timeout=20)[1]
    assert process.returncode == 130, errors
    assert "Traceback" not in errors
    assert all(map(is_gone, children))
    assert not [*(tmp_path / "scratch").iterdir(), *out.glob("cache/staging/*")]
    assert "no run has reached it yet" in (out / "index.html").read_text()
    assert counts(run(archive, out)) == {"summarized": 4}


@pytest.mark.parametrize("reads", [2, 6, 12])
def test_ctrl_c_while_ffmpeg_reads_is_not_taken_for_the_end_of_the_video(archive, out, monkeypatch, reads):
    video, beats = repeat(archive / "a.mp4", archive / "long.mkv", 20), itertools.count()
    monkeypatch.setattr(Meter, "beat", lambda self: next(beats) == reads and signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        vsum.summarize(video, out)
    assert not list(out.glob("cache/*/*.parquet"))
    assert vsum.summarize(video, out).duration_s == pytest.approx(420)


def test_a_decoder_that_hangs_is_killed_while_the_other_videos_go_on(archive, slow, out):
    process = start("run", archive, "--out", out, "--set", "decode.stall_s=3", "--workers", 1)
    worker_on(process, slow).suspend()
    summary, errors = process.communicate(timeout=120)
    assert summary.startswith("3 summarized, 1 failed")
    assert "slow.mp4: failed: it made no progress for 3 s" in errors
    assert counts(run(archive, out)) == {"summarized": 1, "up_to_date": 3}


def test_a_crash_is_held_against_a_file_only_after_three_runs_running(archive, slow, out):
    for _ in range(3):
        process = start("run", archive, "--out", out)
        worker_on(process, slow).send_signal(signal.SIGSEGV)
        assert "slow.mp4: failed: its worker process died (SIGSEGV)" in process.communicate(timeout=120)[1]
        assert process.returncode == 1
    assert counts(report_of("run", archive, "--out", out)) == {"up_to_date": 3, "known_bad": 1}


def in_own_mounts(script, *arguments):
    """Run a shell script that may mount file systems, which no other process sees."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "mount", "-t", "tmpfs", "none", "/mnt"]).returncode:
        pytest.skip("this machine allows no private mounts")
    return subprocess.run(
        [*unshare, "sh", "-c", script, "sh", *VSUM, *arguments], capture_output=True, text=True, timeout=200
    )


def test_a_full_disk_fails_clearly_and_is_not_held_against_the_videos(archive, out, undisturbed, tmp_path):
    out.mkdir()
    script = """mount -t tmpfs -o size=400k none "$3"; "$1" run "$2" --out "$3"; echo "status $?"
        mount -o remount,size=50m "$3"; "$1" run "$2" --out "$3"; echo "status $?"; cp -r "$3" "$4" """
    done = in_own_mounts(script, archive, out, tmp_path / "copy")
    assert "No space left on device" in done.stderr
    assert "Traceback" not in done.stderr
    assert [line for line in done.stdout.splitlines() if line.startswith("status")] == ["status 1", "status 0"]
    assert outputs(tmp_path / "copy") == undisturbed


def test_a_write_that_fails_halfway_leaves_the_earlier_summary(archive, out):
    run(archive, out)
    before = keyframes(out)
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))}
    assert (
        "File too large"
        in cli("summarize", archive / "a.mp4", "--out", out, "--keyframes", 5, status=1, **limit).stderr
    )
    assert keyframes(out) == before
    assert not list(out.glob("cache/staging/*"))


def test_a_read_only_dest_gives_one_line(archive, out):
    run(archive, out, {"keyframes": 1})
    done = in_own_mounts('mount --bind -o ro "$3" "$3"; "$1" run "$2" --out "$3"', archive, out)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert "Read-only file system" in line


@pytest.mark.parametrize("change", ["replaced", "growing", "deleted"])
def test_a_video_that_changes_during_the_run_is_left_for_the_next(archive, clips, out, monkeypatch, change):
    video, read_facts = archive / "b.MKV", decode.read_facts

    def meddle(reader):
        if change == "deleted":
            video.unlink()
        else:
            with open(video, "ab" if change == "growing" else "wb") as file:
                file.write(b"more")
        return read_facts(reader)

    with monkeypatch.context() as patch:
        patch.setattr(decode, "read_facts", meddle)
        report = run(video, out)
    assert counts(report) == {"skipped": 1}
    assert "during the run" in report.skipped[0].reason
    assert not list(out.glob("cache/*/*.parquet"))
    shutil.copy(clips / "b.MKV", video)
    assert counts(run(video, out)) == {"summarized": 1}


def test_two_runs_on_one_dest_never_show_a_summary_without_its_stills(archive, out, undisturbed):
    def watch():
        while not finished.is_set():
            for summary in out.glob("videos/**/summary.json"):
                before = summary.read_text()
                missing = [
                    line
                    for line in before.splitlines()
                    if '"image"' in line and not (summary.parent / line.split('"')[3]).exists()
                ]
                faults.extend(missing if summary.read_text() == before else [])
            time.sleep(0.002)

    faults, finished = [], threading.Event()
    threading.Thread(target=watch, daemon=True).start()
    processes = [start("run", archive, "--out", out, "--keyframes", count) for count in (2, 6, 6)]
    statuses = [process.wait(200) for process in processes]
    finished.set()
    assert (statuses, faults) == ([0, 0, 0], [])
    assert len(keyframes(out)) == 3
    run(archive, out)
    assert outputs(out) == undisturbed
