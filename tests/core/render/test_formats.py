"""Each format is read back with a program that people would read it with."""

import csv
import json
from fractions import Fraction

import duckdb
import jsonschema
import numpy as np
import opentimelineio as otio
import pytest
import webvtt
from PIL import Image

import vsum
from support.runs import ROOT, run
from support.videos import encode, scene, scene_of, write_video
from vsum_core.render.sheet import layout

RATE = Fraction(24000, 1001)
EVERY_FORMAT = {"render.formats": ["sheet", "html", "vtt", "chapters", "csv", "otio"]}


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """Ninety minutes at 23.976 frames a second: three scenes, and a return to the first."""
    folder = tmp_path_factory.mktemp("film")
    frames = (scene(number * 4 // 129_470 % 3, (32, 18)) for number in range(129_470))
    video = encode(folder / "=film <i>.mp4", frames, options={"preset": "ultrafast", "g": "71"}, fps=RATE)
    return vsum.summarize(video, folder / "out", settings=EVERY_FORMAT), folder / "out/videos" / video.name


def seconds(timestamp):
    return sum(float(part) * 60**place for place, part in enumerate(reversed(timestamp.split(":"))))


def test_thumbnails_cover_the_film_and_point_to_the_right_tiles(film):
    cues = webvtt.read(str(film[1] / "thumbnails.vtt"))
    sprite, tiles = np.array(Image.open(film[1] / "thumbnails.jpg")), []
    for cue in cues:
        x, y, width, height = map(int, cue.text.removeprefix("thumbnails.jpg#xywh=").split(","))
        tiles.append(sprite[y : y + height, x : x + width].mean())
    assert tiles == pytest.approx([scene(number).mean() for number in (0, 1, 2, 0)], abs=3)
    assert [seconds(cue.start) for cue in cues] == pytest.approx([0, 1350, 2700, 4050], abs=3.1)
    assert seconds(cues[-1].end) == pytest.approx(float(129_470 / RATE), abs=1e-3)


def test_chapters_follow_each_other(film):
    cues = webvtt.read(str(film[1] / "chapters.vtt"))
    assert [cue.text[:7] for cue in cues] == ["Scene 1", "Scene 2", "Scene 3", "Scene 1"]
    assert [cue.start for cue in cues][1:] == [cue.end for cue in cues][:-1]


def test_markers_fall_on_the_very_frames(film):
    (clip,) = otio.adapters.read_from_file(str(film[1] / "timeline.otio")).find_clips()
    starts = [marker.marked_range.start_time for marker in clip.markers]
    assert [start.to_seconds() for start in starts] == pytest.approx([k.time_s for k in film[0].keyframes], abs=1e-5)
    assert all(start.value.is_integer() and start.rate == pytest.approx(float(RATE), abs=1e-9) for start in starts)
    assert clip.duration().value == 129_470


def test_the_csv_has_a_row_a_keyframe_and_no_formula(film):
    with open(film[1] / "keyframes.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(float(row["time_s"]), row["image"]) for row in rows] == [(k.time_s, k.image) for k in film[0].keyframes]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


def test_the_summary_follows_the_published_schema(film):
    schema = json.loads((ROOT / "docs/summary.schema.json").read_text())
    summary = json.loads((film[1] / "summary.json").read_text())
    jsonschema.validate(summary, schema)
    assert not jsonschema.Draft202012Validator(schema).is_valid(summary | {"keyframes": [{}]})


def test_duckdb_finds_each_still_through_the_catalog(clips, out):
    run(clips, out)
    rows = duckdb.execute(
        "select image from read_parquet(?) where video = 'a.mp4' order by time_s", [f"{out}/catalog.parquet"]
    )
    assert [scene_of(np.array(Image.open(out / image))) for (image,) in rows.fetchall()] == [0, 1, 2]


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp"])
def test_stills_come_in_the_chosen_format_and_size(clips, out, kind):
    summary = vsum.summarize(clips / "b.MKV", out, settings={"export": {"format": kind, "max_side_px": 160}})
    still = Image.open(out / "videos/b.MKV" / summary.keyframes[0].image)
    assert (still.format.lower(), still.size, scene_of(np.array(still))) == (kind, (160, 90), 3)


@pytest.mark.parametrize("aspect", [9 / 16, 16 / 9, 2.4])
@pytest.mark.parametrize("count", [1, 2, 7, 200])
def test_a_sheet_is_neither_a_ribbon_nor_a_tower(count, aspect):
    columns, width, height = layout(count, round(1080 * aspect), 1080, 1600)
    assert width * columns <= 1600
    assert 0.2 < -(-count // columns) * height / (width * columns) < 1.8


def test_a_sheet_of_two_hundred_portrait_frames_is_written(tmp_path, out):
    video = write_video(tmp_path / "v.mp4", [(0, 20)], size=(90, 160))
    assert len(vsum.summarize(video, out, keyframes=200, settings={"decode.interval_s": 0.1}).keyframes) == 200
    assert Image.open(out / "videos/v.mp4/storyboard.jpg").size == pytest.approx((1600, 1000), rel=0.25)
