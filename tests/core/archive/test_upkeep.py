import shutil

import pyarrow.parquet as pq
import pytest

from support.runs import cli, computed, counts, keyframes, outputs, plan, report_of, run
from vsum_core.archive import journal, state
from vsum_core.archive.prune import plan_pruning
from vsum_core.archive.run import Run
from vsum_core.engine.pipeline import Pipeline
from vsum_core.engine.recipe import recipe_for
from vsum_core.storage import open_store


def test_status_says_what_is_there_what_failed_and_why(archive, out):
    (archive / "bad.mp4").write_bytes(b"")
    (archive / "half.mkv").write_bytes((archive / "b.MKV").read_bytes()[:-3000])
    run(archive, out)
    status = report_of("status", out)
    assert status["videos"] == {"summarized": 4, "incomplete": 1, "failed": 1, "skipped": 0, "waiting": 0, "gone": 0}
    assert status["cache_bytes"]["decode"] == sum(file.stat().st_size for file in out.glob("cache/*/decode.*"))
    text = cli("status", out).stdout
    assert "bad.mp4: the file is empty" in text
    assert "half.mkv: the file is cut short" in text
    assert "4 summarized, 1 failed" in text


def test_prune_needs_yes_and_deletes_only_cache_that_no_summary_uses(archive, out):
    run(archive, out, {"method": "density"})
    run(archive, out)
    (out / "cache/mine.txt").write_text("mine")
    before, files = outputs(out), len(list(out.glob("cache/*/*.parquet")))
    assert "Would delete 21 files" in cli("prune", out).stdout
    assert len(list(out.glob("cache/*/*.parquet"))) == files
    cli("prune", out, "--yes")
    assert len(list(out.glob("cache/*/*.parquet"))) == 3 * len(
        [step for step in recipe_for({}).steps.values() if step.schema]
    )
    assert (out / "cache/mine.txt").exists()
    assert outputs(out) == before
    assert computed(run(archive, out, from_stage="render")) == ["render"]


def test_summaries_of_deleted_videos_go_only_when_asked(archive, out):
    run(archive, out)
    (archive / "a.mp4").unlink()
    (out / "videos/a.mp4/mine.txt").write_text("mine")
    plan_pruning(str(out), gone=False).carry_out()
    assert "a.mp4" in keyframes(out)
    plan_pruning(str(out), gone=True).carry_out()
    assert [file.name for file in (out / "videos/a.mp4").iterdir()] == ["mine.txt"]
    assert set(pq.read_table(out / "catalog.parquet")["video"].to_pylist()) == {"b.MKV", "trips/c.mp4"}


def test_an_unmounted_source_or_subfolder_never_counts_as_gone(archive, out):
    run(archive, out)
    (archive / "trips/c.mp4").unlink()  # which leaves an empty mount point
    assert plan_pruning(str(out), gone=True).gone == []
    shutil.rmtree(archive)
    pruning = plan_pruning(str(out), gone=True)
    assert (pruning.gone, pruning.cache, pruning.outputs) == ([], {}, {})
    assert "unreachable or unmounted" in pruning.notes[0]


def test_prune_leaves_a_running_flows_work_alone(archive, out):
    run(archive, out)
    with Run(plan(archive, out, {"keyframes": 7})) as live:
        pipeline = Pipeline(next(live.jobs(1)))
        for stage in pipeline.recipe.stages[:-1]:
            pipeline.run(stage)
        pruning = plan_pruning(str(out), gone=True)
        assert (pruning.cache, pruning.outputs) == ({}, {})


@pytest.mark.parametrize("content", [b"", b"PAR1 and then nothing"])
def test_prune_keeps_what_a_summary_lists_when_the_last_records_are_damaged(archive, out, content):
    run(archive, out)
    run(archive, out, {"keyframes": 7})
    for file in sorted(out.glob("runs/*/videos-*.parquet"))[-2:]:
        file.write_bytes(content)
    before, cached = outputs(out), set(out.glob("cache/*/*"))
    assert "some records cannot be read" in cli("prune", out, "--gone", "--yes").stderr
    assert (outputs(out), set(out.glob("cache/*/*"))) == (before, cached)
    assert "some records cannot be read" in run(archive, out).notes[0]
    assert run(archive, out).notes == []


@pytest.mark.parametrize("left_behind", [None, "trips/.gitkeep", "trips/other/x.txt"])
def test_a_folder_with_none_of_its_videos_stays_until_that_is_confirmed(archive, out, left_behind):
    run(archive, out)
    shutil.rmtree(archive / "trips")
    if left_behind:
        (archive / left_behind).parent.mkdir(parents=True)
        (archive / left_behind).touch()
    assert f"add --gone-folder {archive}/trips" in cli("prune", out, "--gone", "--yes").stderr
    assert len(keyframes(out)) == 3
    assert report_of("prune", out, "--gone-folder", archive / "trips", "--yes")["gone"] == [f"{archive}/trips/c.mp4"]
    assert list(keyframes(out)) == ["a.mp4", "b.MKV"]


@pytest.mark.parametrize("runs_again", [False, True])
def test_prune_finds_the_summary_and_compare_page_of_a_deleted_video_without_any_records(archive, out, runs_again):
    run(archive, out)
    cli("compare", archive / "a.mp4", "--out", out, "--vary", "keyframes=1,2")
    shutil.rmtree(out / "runs")
    (archive / "a.mp4").unlink()
    if runs_again:
        run(archive, out)
    plan_pruning(str(out), gone=True).carry_out()
    assert [*out.glob("*/a.mp4")] == []
    assert (list(keyframes(out)), len(list(out.glob("cache/*/decode.*")))) == (["b.MKV", "trips/c.mp4"], 2)


def test_a_night_that_fails_before_any_work_shows_in_status(archive, out):
    run(archive, out)
    archive.rename(archive.with_name("unplugged"))
    archive.mkdir()
    cli("run", archive, "--out", out, status=2)
    cli("run", archive, "--out", out, "--dry-run", status=2)
    runs = report_of("status", out, "--max-age", "1h")["runs"]
    assert [each.get("stopped") for each in runs] == [f"there are no videos in {archive}", None]
    late = cli("status", out, "--max-age", "0.1s", status=1)
    assert "stopped: there are no videos" in late.stdout
    assert "the last good run ended at" in late.stderr


def test_runs_stays_small_and_forgets_nothing(archive, out, monkeypatch):
    monkeypatch.setattr(state, "_FILES_PER_SNAPSHOT", 4)
    monkeypatch.setattr(journal, "REPORTS_KEPT", 3)
    (archive / "bad.mp4").write_bytes(b"")
    run(archive, out)
    early, sizes = state.State(open_store(str(out))), []
    for _ in range(12):
        run(archive / "a.mp4", out, from_stage="render")
        sizes.append(len(list(out.glob("runs/*/*"))))
    assert max(sizes[6:]) <= max(sizes[:6]) < 16
    early.refresh()  # as a run does that has been at work all this time
    assert early.videos["a.mp4"].latest.at == state.State(open_store(str(out))).videos["a.mp4"].latest.at
    sorted(out.glob("runs/*/snapshot.parquet"))[-1].write_bytes(b"")
    assert counts(run(archive, out)) == {"up_to_date": 3, "known_bad": 1}


def test_prune_leaves_the_users_copies_of_a_summary_alone(archive, out):
    run(archive, out)
    shutil.copytree(out / "videos/a.mp4", out / "videos/best.mp4")
    shutil.copytree(out / "videos/a.mp4/keyframes", out / "videos/favourites/keyframes")
    (archive / "a.mp4").unlink()
    assert {name.split("/")[1] for name in plan_pruning(str(out), gone=True).outputs} == {"a.mp4"}
