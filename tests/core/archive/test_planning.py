import errno
import io
import os
import shutil
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

from support.runs import counts, keyframes, outputs, plan, run
from support.videos import write_video
from vsum_core.archive import state
from vsum_core.errors import UsageError
from vsum_core.steps.source import Source
from vsum_core.storage import local


def names(out, *sources, **options):
    return sorted(source.name for source, _ in plan(list(sources), out, **options).todo)


def test_other_files_and_looping_links_are_passed_over_and_counted(archive):
    for name in ("photo.JPG", "a.srt", "._a.mp4", "trips/notes"):
        (archive / name).write_bytes(b"x")
    (archive / "trips/up").symlink_to(archive.parent)
    (archive / "again").symlink_to("trips")
    (archive / "self.mp4").symlink_to("self.mp4")
    os.mkfifo(archive / "pipe.mp4")
    run(archive, archive / "out")
    report = run(archive, archive / "out")
    assert counts(report) == {"up_to_date": 3}
    assert report.other_files == {".jpg": 1, ".srt": 1, "._*": 1, "(none)": 1}


def test_a_file_that_is_named_outright_is_always_tried(archive, out):
    assert counts(run(shutil.copy(archive / "a.mp4", archive / "[odd] *.bin"), out)) == {"summarized": 1}


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("*.mp4", ["a.mp4"]), ("**/*.mp4", ["a.mp4", "trips/c.mp4"]), ("t*", ["trips/c.mp4"]), ("trips/?.mp4", ["c.mp4"])],
)
def test_a_globs_root_is_its_fixed_part(archive, out, pattern, expected):
    assert names(out, archive / pattern) == expected


def test_patterns_choose_and_leave_out(archive, out):
    assert names(out, archive, include=("*.mp4",), exclude=("trips",)) == ["a.mp4"]
    assert names(out, archive, include=("trips/*",)) == ["trips/c.mp4"]


@pytest.mark.parametrize(
    "name", ["Été 视频/[2024] a&b #1 100%.MP4", "=1+1 <b>\n.mp4", os.fsdecode(b"caf\xe9.mp4"), "x" * 251 + ".mp4"]
)
def test_any_file_name_will_do(clips, tmp_path, out, name):
    (tmp_path / "in" / name).parent.mkdir(parents=True)
    shutil.copy(clips / "b.MKV", tmp_path / "in" / name)
    every_format = {"render.formats": "sheet html vtt chapters csv otio"}
    assert counts(run(tmp_path / "in", out, every_format)) == {"summarized": 1}
    assert list(keyframes(out)) == [name]
    assert counts(run(tmp_path / "in", out, every_format)) == {"up_to_date": 1}


def test_a_later_run_on_a_subfolder_or_one_file_lands_in_the_same_place(archive, out):
    run(archive, out)
    shutil.copy(archive / "a.mp4", archive / "trips/d.mp4")
    assert counts(run(archive / "trips", out)) == {"summarized": 1, "up_to_date": 1}
    assert counts(run(archive / "trips/d.mp4", out)) == {"up_to_date": 1}
    assert sorted(keyframes(out)) == ["a.mp4", "b.MKV", "trips/c.mp4", "trips/d.mp4"]


def test_two_videos_never_share_a_folder_and_a_moved_archive_keeps_its_work(archive, out, tmp_path):
    other = shutil.copytree(archive, tmp_path / "other")
    with pytest.raises(UsageError, match="would share the folder"):
        run([archive, other], out)
    assert not out.exists()
    run(archive, out)
    with pytest.raises(UsageError, match="--moved"):
        run(other, out)
    assert run(other, out, moved=True).stages["decode"].computed == 0
    assert counts(run(other, out)) == {"up_to_date": 3}


def test_a_source_with_no_videos_and_a_dest_with_someone_elses_page_are_refused(archive, out, tmp_path):
    out.mkdir()
    with pytest.raises(UsageError, match="there are no videos"):
        run([archive, out], tmp_path / "x")
    (out / "index.html").write_text("mine")
    with pytest.raises(UsageError, match="would be overwritten"):
        run(archive, out)


def test_saved_settings_hold_and_unsaved_ones_say_that_they_will_not(archive, out):
    run(archive, out, {"keyframes": 2}, save=True)
    assert counts(run(archive, out)) == {"up_to_date": 3}
    assert "next plain run will change" in run(archive, out, {"keyframes": 1}).notes[0]
    assert run(archive, out).notes == []
    assert {len(frames) for frames in keyframes(out).values()} == {2}


def test_a_parameter_that_the_method_does_not_use_is_reported(archive, out):
    report = run(archive / "a.mp4", out, {"method": "uniform", "segment.penalty": 2})
    assert report.notes == ["segment.penalty is not used by the uniform method"]


def test_a_bad_file_is_not_opened_again_until_it_changes_or_is_retried(archive, out, monkeypatch):
    (archive / "bad.mp4").write_bytes(b"")
    assert counts(run(archive, out)) == {"summarized": 3, "failed": 1}
    with monkeypatch.context() as patch:
        patch.setattr(Source, "open", None)
        assert counts(run(archive, out)) == {"up_to_date": 3, "known_bad": 1}
    assert counts(run(archive, out, retry_failed=True)) == {"up_to_date": 3, "failed": 1}
    shutil.copy(archive / "a.mp4", archive / "bad.mp4")
    assert counts(run(archive, out)) == {"up_to_date": 3, "summarized": 1}


def test_a_good_summary_survives_its_video_going_bad(archive, out):
    run(archive, out)
    before = outputs(out)
    (archive / "a.mp4").write_bytes(b"<html>")
    assert counts(run(archive, out))["failed"] == 1
    assert outputs(out) == before
    assert pq.read_table(out / "catalog.parquet").num_rows == 9


@pytest.mark.parametrize(
    "lost", ["videos/a.mp4/summary.json", "videos/a.mp4/keyframes/*", "runs/*/*.parquet", "catalog.parquet"]
)
def test_whatever_is_deleted_from_dest_comes_back_and_the_users_own_files_stay(archive, out, lost):
    run(archive, out)
    (out / "videos/a.mp4/keyframes/mine.jpg").write_bytes(b"mine")
    before = outputs(out)
    sorted(out.glob(lost))[0 if "keyframes" in lost else -1].unlink()
    assert run(archive, out).stages["decode"].computed == 0
    assert outputs(out) == before
    assert pq.read_table(out / "catalog.parquet").num_rows == 9


def test_shards_split_an_archive_and_the_catalog_ends_up_whole(archive, out):
    shards = [names(out, archive, shard=f"{number}/3") for number in (1, 2, 3)]
    assert sorted(name for shard in shards for name in shard) == names(out, archive)
    for number in (1, 2, 3):
        run(archive, out, shard=f"{number}/3")
    assert pq.read_table(out / "catalog.parquet").num_rows == 9
    with pytest.raises(UsageError, match="from 1 to N"):
        names(out, archive, shard="0/3")


def test_a_time_budget_leaves_the_rest_for_the_next_run_which_takes_new_videos_first(archive, out):
    report = run(archive, out, time_budget_s=0)
    assert (counts(report), report.left) == ({"summarized": 1}, 2)
    run(archive, out, {"keyframes": 1}, time_budget_s=0)
    assert sorted(keyframes(out)) == ["a.mp4", "b.MKV"]


def test_a_snapshot_spares_later_runs_the_old_records_and_changes_nothing(archive, out, monkeypatch):
    monkeypatch.setattr(state, "_FILES_PER_SNAPSHOT", 4)
    (archive / "bad.mp4").write_bytes(b"")
    for count in (1, 2):
        run(archive, out, {"keyframes": count})
    for file in out.glob("runs/*/videos-*.parquet"):
        file.write_bytes(b"never read")
    assert counts(run(archive, out, {"keyframes": 2})) == {"up_to_date": 3, "known_bad": 1}


def test_housekeeping_folders_and_namesakes_are_counted_and_a_damaged_video_still_fails(archive, out):
    video = (archive / "a.mp4").read_bytes()
    files = {f"{folder}/x/a.mp4": video for folder in ("@eaDir", "trips/@eaDir", "$RECYCLE.BIN", ".Trash-1000")}
    files |= {"src/a.ts": b"let a = 1;\n", "src/b.d.mts": "// é".encode("utf-16"), "src/go.mod": b"module a\n"}
    files |= {"src/empty.ts": b"", "zeros.ts": bytes(5000), "empty.mts": b""}
    for name, content in files.items():
        (archive / name).parent.mkdir(parents=True, exist_ok=True)
        (archive / name).write_bytes(content)
    write_video(archive / "src/real.ts", [(0, 2)])
    report = run(archive, out)
    assert [each.video for each in report.failures] == ["empty.mts", "zeros.ts"]
    assert counts(report) == {"summarized": 4, "failed": 2}
    assert report.other_files == {"@eaDir/": 2, "$RECYCLE.BIN/": 1, ".Trash-1000/": 1, ".ts": 2, ".mts": 1, ".mod": 1}
    assert names(out, archive / "@eaDir") == ["@eaDir/x/a.mp4"]
    assert names(out, archive / "src/*.ts") == []


def test_a_run_on_one_file_does_not_block_its_namesake_in_the_folder_above(archive, out):
    shutil.copy(archive / "a.mp4", archive / "c.mp4")
    run(archive / "trips/c.mp4", out)
    assert counts(run(archive, out)) == {"summarized": 3, "up_to_date": 1}
    assert {name: len(frames) for name, frames in keyframes(out).items() if "c" in name} == {"c.mp4": 4, "c (2).mp4": 3}
    assert counts(run(archive, out)) == {"up_to_date": 4}


@pytest.mark.parametrize(("error", "first_run"), [(errno.EACCES, 3), (errno.EISDIR, 0)])
def test_videos_that_cannot_be_read_hold_up_no_others(archive, out, monkeypatch, error, first_run):
    def open_file(path):
        if os.path.basename(path).startswith("0"):
            raise OSError(error, os.strerror(error))
        return io.FileIO(path)

    for number in range(9):
        (archive / f"0{number}.mp4").write_bytes(b"x")
    monkeypatch.setattr(local, "io", SimpleNamespace(FileIO=open_file, BytesIO=io.BytesIO))
    assert run(archive, out).videos["summarized"] == first_run
    run(archive, out)
    assert len(keyframes(out)) == 3


def test_a_file_that_once_failed_is_forgotten_when_it_turns_out_to_be_no_video(archive, out):
    (archive / "a.ts").write_text("let a = 1;")
    assert counts(run([archive, archive / "a.ts"], out))["failed"] == 1
    run(archive, out)
    assert "a.ts" not in plan(archive, out).state.videos
