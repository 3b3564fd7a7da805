import shutil

import pyarrow.parquet as pq
import pytest

from support.runs import computed, counts, keyframes, outputs, plan, run
from vsum_core.archive.report import dry_run
from vsum_core.archive.status import status


def copy_and_delete(path, new_path):
    """Which, unlike a rename, changes the date."""
    shutil.copy(path, new_path)
    path.unlink()


@pytest.mark.parametrize("move", [shutil.move, copy_and_delete])
@pytest.mark.parametrize("new_name", ["trips/z.mp4", "trips/c.mp4"])
def test_a_moved_video_keeps_its_work_and_its_summary_follows(archive, out, tmp_path, move, new_name):
    run(archive, out)
    move(archive / "a.mp4", archive / new_name)
    (intention,) = dry_run(plan(archive, out)).would_compute
    assert (intention.reason, intention.stages) == ("the video has moved", ["render"])
    report = run(archive, out)
    assert (computed(report), report.videos["gone"]) == (["render"], 0)
    run(archive, tmp_path / "new")
    assert outputs(out) == outputs(tmp_path / "new")
    assert pq.read_table(out / "catalog.parquet") == pq.read_table(tmp_path / "new/catalog.parquet")


def test_a_run_on_the_new_place_alone_notices_the_move(archive, out):
    run(archive, out)
    (archive / "a.mp4").rename(archive / "trips/z.mp4")
    assert computed(run(archive / "trips/z.mp4", out)) == ["render"]
    assert list(keyframes(out)) == ["b.MKV", "trips/c.mp4", "trips/z.mp4"]


def test_a_copy_and_another_file_of_the_same_size_are_no_moves(archive, out):
    run(archive, out)
    shutil.copy(archive / "b.MKV", archive / "copy.mkv")
    (archive / "other.mp4").write_bytes((archive / "a.mp4").read_bytes()[:-1] + b"?")
    (archive / "a.mp4").unlink()
    report = run(archive, out)
    assert (counts(report), report.stages["decode"].computed) == ({"summarized": 2, "up_to_date": 2, "gone": 1}, 2)
    assert len(keyframes(out)) == 5


def test_an_archive_that_was_copied_elsewhere_with_new_dates_is_not_decoded_again(archive, out, tmp_path):
    run(archive, out)
    other = shutil.copytree(archive, tmp_path / "other", copy_function=shutil.copy)
    assert computed(run(other, out, moved=True)) == ["render"]


def test_videos_count_as_gone_until_they_are_back(archive, out, tmp_path):
    run(archive, out)
    (archive / "trips").rename(tmp_path / "unplugged")
    assert counts(dry_run(plan(archive, out))) == counts(run(archive, out)) == {"up_to_date": 2, "gone": 1}
    assert counts(run(archive / "a.mp4", out)) == {"up_to_date": 1}
    assert status(str(out)).videos["gone"] == 1
    (tmp_path / "unplugged").rename(archive / "trips")
    assert counts(run(archive, out)) == {"up_to_date": 3}
    assert status(str(out)).videos["gone"] == 0
