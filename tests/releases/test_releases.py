"""What a release stored opens, whole, in this version."""

import json
import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import vsum
from support.runs import cli, computed, counts, keyframes, outputs, report_of, run
from vsum_core.steps.source import Source

VIDEOS, OUT = Path("/proc/self/cwd/videos"), Path("/proc/self/cwd/out")
SUMMARIZED = ["a.mp4", "half.mkv", "été/b.mkv"]

pytestmark = pytest.mark.usefixtures("released")


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name)
def released(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def catalog():
    return pq.read_table(OUT / "catalog.parquet", columns=["video", "time_s", "image", "scores"])


def test_status_config_and_prune_work():
    status = report_of("status", OUT)
    assert status["videos"] == {"summarized": 3, "incomplete": 1, "failed": 1, "skipped": 1, "waiting": 0, "gone": 0}
    assert len(status["runs"]) == 2
    assert report_of("config", OUT)["segment"]["penalty"] == 2
    before, pruned = outputs(OUT), report_of("prune", OUT, "--gone", "--yes")
    assert pruned["files"]
    assert (outputs(OUT), len(list(OUT.glob("cache/*/decode.*")))) == (before, 3)
    (VIDEOS / "a.mp4").unlink()
    cli("prune", OUT, "--gone", "--yes")
    assert not (OUT / "videos/a.mp4").exists()
    assert sorted(set(catalog()["video"].to_pylist())) == SUMMARIZED[1:]


def test_a_plain_run_opens_no_video_remembers_the_bad_ones_and_changes_no_summary(monkeypatch):
    monkeypatch.setattr(Source, "open", None)
    before, rows, report = outputs(OUT), catalog(), run(VIDEOS, OUT)
    assert (counts(report), computed(report)) == ({"outdated": 3, "known_bad": 1, "skipped": 1}, [])
    assert (outputs(OUT), catalog()) == (before, rows)
    assert [frame.shape for frame in vsum.summarize(VIDEOS / "a.mp4", OUT).frames()] == [(72, 128, 3)] * 2


def test_refresh_gives_what_a_fresh_run_with_the_saved_settings_does():
    files = json.loads((OUT / "videos/a.mp4/summary.json").read_text())["files"]
    assert counts(run(VIDEOS, OUT, refresh=True))["summarized"] == 3
    assert counts(run(VIDEOS, OUT)) == {"up_to_date": 3, "known_bad": 1, "skipped": 1}
    (fresh := OUT.with_name("fresh")).mkdir()
    (fresh / "vsum.toml").write_bytes((OUT / "vsum.toml").read_bytes())
    run(VIDEOS, fresh)
    assert outputs(OUT) == outputs(fresh)
    assert [len(frames) for frames in keyframes(OUT).values()] == [2, 2, 2]
    assert all((OUT / "videos/a.mp4" / name).exists() for name in files)


def test_its_pages_are_known_to_be_vsums_and_an_emptied_summary_is_repaired():
    (OUT / "videos/a.mp4/summary.json").write_bytes(b"")
    assert counts(run(VIDEOS, OUT))["summarized"] == 1
    assert list(keyframes(OUT)) == SUMMARIZED


def test_a_video_that_is_renamed_is_listed_once():
    (VIDEOS / "a.mp4").rename(VIDEOS / "z.mp4")
    run(VIDEOS, OUT)
    assert list(keyframes(OUT)) == sorted(set(catalog()["video"].to_pylist())) == ["half.mkv", "z.mp4", "été/b.mkv"]


def test_its_features_can_be_read():
    assert sorted(set(vsum.features(OUT, "histogram")["video"].to_pylist())) == SUMMARIZED
