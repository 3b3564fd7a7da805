"""vsum replaces only what it wrote, and a power cut loses nothing."""

import os
import shutil
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.runs import cli, counts, keyframes, outputs, run
from vsum_core.archive.ownership import write_own
from vsum_core.errors import UsageError
from vsum_core.storage import open_store
from vsum_core.storage.local import LocalStore


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("source", "dest"), [("videos", "."), ("videos/trips", "."), ("videos", "videos"), ("link", "."), ("**/*.mp4", ".")]
)
def test_it_never_writes_among_its_sources(archive, tmp_path, source, dest):
    archive.rename(tmp_path / "videos")
    (tmp_path / "link").symlink_to("videos")
    before = contents(tmp_path)
    assert "among the videos" in cli("run", source, "--out", dest, cwd=tmp_path, status=2).stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("has_run", [False, True])
@pytest.mark.parametrize("name", ["index.html", "catalog.parquet"])
def test_the_users_own_page_or_table_is_kept_whatever_else_is_in_dest(archive, out, name, has_run):
    if has_run:
        run(archive, out)
    for other in ("videos/holiday.txt", "runs/a/videos-1.parquet"):
        (out / other).parent.mkdir(parents=True, exist_ok=True)
        (out / other).write_text("mine")
    pq.write_table(pa.table({"video": ["mine"]}), out / name)
    before = contents(out)
    with pytest.raises(UsageError, match=f"{name} is not vsum's"):
        run(archive, out)
    assert contents(out) == before


@pytest.mark.parametrize("name", ["index.html", "summary.json", "poster.jpg"])
def test_the_users_file_in_a_videos_folder_fails_that_video_alone(archive, out, name):
    if name == "poster.jpg":
        run(archive, out)
    (mine := out / "videos/a.mp4" / name).parent.mkdir(parents=True, exist_ok=True)
    mine.write_text("mine")
    for _ in range(2):
        (failure,) = run(archive, out, {"render.formats": "html poster"}).failures
        assert (f"{mine} is not vsum's" in failure.reason, mine.read_text()) == (True, "mine")
    mine.unlink()
    assert counts(run(archive, out, {"render.formats": "html poster"})) == {"summarized": 1, "up_to_date": 2}


def test_what_a_killed_run_left_in_a_folder_is_known_to_be_vsums(archive, out, tmp_path, monkeypatch):
    def write(store, name, *arguments, **options):
        if name.endswith("summary.json"):
            raise KeyboardInterrupt
        real_write(store, name, *arguments, **options)

    real_write = LocalStore.write
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(LocalStore, "write", write)
        run(archive, out, {"keyframes": 1, "render.formats": "html csv"})
    run(archive, out)
    run(archive, tmp_path / "new")
    assert outputs(out) == outputs(tmp_path / "new")


def test_a_file_of_an_archive_wide_step_is_its_own_only_if_it_wrote_it_first(out):
    store = open_store(str(out))
    write_own(store, {"feed.xml": b"1"})
    shutil.rmtree(out / "cache")
    write_own(store, {"feed.xml": b"2"})
    (out / "notes.txt").write_text("mine")
    with pytest.raises(UsageError, match="is not vsum's"):
        write_own(store, {"notes.txt": b"3"})
    assert [(out / name).read_text() for name in ("feed.xml", "notes.txt")] == ["2", "mine"]


@pytest.mark.parametrize("emptied", ["videos/a.mp4/summary.json", "videos/a.mp4/keyframes/*", "**/*.*"])
def test_the_next_run_repairs_what_a_power_cut_emptied(archive, out, emptied):
    run(archive, out)
    before = outputs(out)
    for path in filter(Path.is_file, out.glob(emptied)):
        path.write_bytes(b"")
    assert not run(archive, out).failures
    assert (outputs(out), pq.read_table(out / "catalog.parquet").num_rows) == (before, 9)


def test_emptied_settings_are_not_taken_for_the_defaults(archive, out):
    run(archive, out, {"keyframes": 1}, save=True)
    (out / "vsum.toml").write_bytes(b"")
    with pytest.raises(UsageError, match=r"vsum\.toml is empty"):
        run(archive, out)
    assert counts(run(archive, out, {"keyframes": 1}, save=True)) == {"up_to_date": 3}


def test_settings_and_summaries_are_synced_before_a_record_vouches_for_them(archive, out, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    run(archive, out, {"keyframes": 1}, save=True)
    last_records = sorted(out.glob("runs/*/videos-*.parquet"))[-1]
    earlier = synced[: len(synced) - synced[::-1].index(last_records.stat().st_ino)]
    assert {path.stat().st_ino for path in [out / "vsum.toml", *out.glob("videos/**/*")]} <= set(earlier)


@pytest.mark.parametrize("folder", ["cache", "videos"])
def test_a_folder_of_dest_may_be_on_another_file_system(archive, out, folder):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        assert os.stat(elsewhere).st_dev != archive.stat().st_dev
        out.mkdir()
        (out / folder).symlink_to(elsewhere)
        assert counts(run(archive, out)) == {"summarized": 3}
        assert len(keyframes(out)) == 3
        assert not list(out.glob("**/*.vsum-part"))
