import os
from datetime import UTC, datetime

import duckdb
import pytest

import vsum
from support.runs import computed, run, upload
from support.videos import with_tags

APPLE = {
    "creation_time": "2024-01-01T00:00:00Z",
    "com.apple.quicktime.creationdate": "2019-07-24T11:25:40+0300",
    "com.apple.quicktime.make": "Apple",
    "com.apple.quicktime.model": "iPhone 6",
    "com.apple.quicktime.location.ISO6709": "+32.0929-034.8620+028.516/",
}
FILE_DATE = "2001-09-09T01:46:40+00:00"


@pytest.mark.parametrize(
    ("name", "tags", "expected"),
    [
        ("a.mov", APPLE, ("2019-07-24T11:25:40+03:00", "tags", "Apple iPhone 6")),
        ("a.mkv", {"creation_time": "2020-02-03T04:05:06Z"}, ("2020-02-03T04:05:06+00:00", "tags", None)),
        ("a.mp4", {"make": "Canon", "model": "Canon EOS R5", "date": "2008"}, (FILE_DATE, "file", "Canon EOS R5")),
        ("a.mkv", {"model": "Cam\udce9ra"}, (FILE_DATE, "file", r"Cam\xe9ra")),
        ("a.mp4", {"creation_time": "1970-01-01T00:00:07Z"}, (FILE_DATE, "file", None)),
    ],
)
def test_when_a_video_was_shot_comes_from_its_tags_or_else_its_file(clips, tmp_path, out, name, tags, expected):
    os.utime(video := with_tags(clips / "a.mp4", tmp_path / name, tags), (1e9, 1e9))
    summary = vsum.summarize(video, out)
    assert (summary.shot_at.isoformat(), summary.shot_at_from, summary.camera) == expected
    rows = duckdb.sql(f"select distinct epoch(shot_at), camera from '{out}/catalog.parquet'").fetchall()
    assert rows == [(summary.shot_at.timestamp(), summary.camera)]


def test_an_object_has_the_date_of_its_upload(clips, bucket, out):
    summary = vsum.summarize(upload(clips, bucket) + "/a.mp4", out)
    assert abs((datetime.now(UTC) - summary.shot_at).total_seconds()) < 600


def test_where_it_was_shot_is_nowhere_in_the_dest_until_it_is_asked_for(clips, tmp_path, out):
    video = with_tags(clips / "a.mp4", tmp_path / "a.mov", APPLE)
    assert vsum.summarize(video, out).location is None
    for file in out.rglob("*.*"):
        content = (
            str(duckdb.sql(f"select columns(*)::text from '{file}'").fetchall()) if file.suffix == ".parquet" else ""
        )
        assert file.is_dir() or b"32.0929" not in content.encode() + file.read_bytes()
    assert "decode" not in computed(run(video, out, {"render.location": True}))
    places = duckdb.sql(f"select distinct latitude, longitude from '{out}/catalog.parquet'").fetchall()
    assert places == [(32.0929, -34.862)]
