import shutil

import pyarrow.parquet as pq

from support.runs import cli, computed, keyframes, outputs, plan, report_of, run
from vsum_core.archive.prune import plan_pruning
from vsum_core.archive.run import Run
from vsum_core.engine.pipeline import Pipeline
from vsum_core.engine.recipe import recipe_for


def test_status_says_what_is_there_what_failed_and_why(archive, out):
    (archive / "bad.mp4").write_bytes(b"")
    (archive / "half.mkv").write_bytes((archive / "b.MKV").read_bytes()[:-3000])
    run(archive, out)
    status = report_of("status", out)
    assert status["videos"] == {"summarized": 4, "incomplete": 1, "failed": 1, "skipped": 0, "waiting": 0}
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
    assert (pruning.gone, pruning.cache, pruning.outputs) == ([], [], [])
    assert "unreachable or unmounted" in pruning.notes[0]


def test_prune_leaves_a_running_flows_work_alone(archive, out):
    run(archive, out)
    with Run(plan(archive, out, {"keyframes": 7})) as running:
        pipeline = Pipeline(next(running.jobs(1)))
        for stage in pipeline.recipe.stages[:-1]:
            pipeline.run(stage)
        pruning = plan_pruning(str(out), gone=True)
        assert (pruning.cache, pruning.outputs) == ([], [])
