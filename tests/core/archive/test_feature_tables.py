import shutil

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest

import vsum
from support.runs import ROOT, cli, keyframes, outputs, run
from support.videos import scene
from vsum_core.engine.registry import registry
from vsum_core.features.histogram import hellinger_histogram


def test_rows_are_keyed_by_video_and_time_and_hold_that_moments_features(archive, out):
    run(archive, out)
    rows = vsum.features(out, "histogram", "trips/c.mp4").to_pylist()
    truths = np.array([hellinger_histogram(scene(number), 16) for number in (5, 0, 3, 1)])
    assert [np.argmax(truths @ row["vector"]) for row in rows] == [row["time_s"] // 7 for row in rows]
    assert vsum.features(out, "histogram", archive / "trips/c.mp4").to_pylist() == rows
    assert len(vsum.features(out, "histogram", "a.mp4", settings={"features.hue_bins": 4})["vector"][0]) == 64


@pytest.mark.parametrize("family", registry().features)
def test_each_family_is_computed_from_the_cache_and_its_columns_are_documented(archive, out, family):
    run(archive, out, {"method": "uniform", "decode.interval_s": 2})
    shutil.rmtree(archive)
    table = vsum.features(out, family)
    keys = list(zip(table["video"].to_pylist(), table["time_s"].to_pylist(), strict=True))
    assert keys == sorted(set(keys))
    assert {(video, frame["time_s"]) for video, frames in keyframes(out).items() for frame in frames} <= set(keys)
    documented = [
        line for line in (ROOT / "docs/features.md").read_text().splitlines() if line.startswith(f"| `{family}`")
    ]
    assert [line.split("`")[3] for line in documented] == table.column_names[2:]


def test_without_a_cache_videos_are_decoded_and_one_that_has_changed_is_left_out(archive, out, tmp_path):
    run(archive, out)
    whole, before = vsum.features(out, "quality"), outputs(out)
    shutil.rmtree(out / "cache")
    shutil.copy(archive / "a.mp4", archive / "b.MKV")
    done = cli("features", out, "quality", "--to", tmp_path / "new/q.parquet", status=1)
    assert "b.MKV: left out: it changed after it was summarized" in done.stderr
    assert pq.read_table(tmp_path / "new/q.parquet").to_pylist() == [
        row for row in whole.to_pylist() if row["video"] != "b.MKV"
    ]
    assert ([file.name for file in (tmp_path / "new").iterdir()], outputs(out)) == (["q.parquet"], before)
    with pytest.raises(vsum.VsumError, match="has no quality"):
        vsum.features(out, "quality", "b.MKV")


def test_duckdb_joins_the_table_to_the_catalog(archive, out, tmp_path):
    run(archive, out)
    cli("features", out, "histogram", "--to", tmp_path / "h.parquet")
    query = """select count(*), avg(list_dot_product(vector, vector))
        from read_parquet(?) join read_parquet(?) using (video, time_s)"""
    found = duckdb.execute(query, [f"{tmp_path}/h.parquet", f"{out}/catalog.parquet"]).fetchone()
    assert found == pytest.approx((9, 1), abs=0.01)


def test_a_wrong_call_writes_nothing(archive, out):
    run(archive, out)
    for arguments, message in [
        (("colour", "--to", "x.parquet"), "there are grey, histogram"),
        (("quality", "--to", "x.parquet", "--video", "z.mp4"), "z.mp4 has no summary"),
        (("quality", "--to", archive / "a.mp4"), "does not end in .parquet"),
        (("quality", "--to", "catalog.parquet"), "vsum's own files"),
    ]:
        assert message in cli("features", out, *arguments, cwd=out, status=2).stderr
    assert not (out / "x.parquet").exists()
