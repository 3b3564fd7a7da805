"""Each format is read back with a program that people would read it with."""

import csv
import json
from fractions import Fraction

import duckdb
import jsonschema
import numpy as np
import pytest
import webvtt
from PIL import Image

import vsum
from support.runs import ROOT, run
from support.videos import encode, number_of, scene, scene_of, write_video
from vsum_core.render.lettering import runs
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


def test_each_seek_preview_shows_a_moment_of_its_own_cue(film):
    cues = webvtt.read(str(film[1] / "thumbnails.vtt"))
    sprite = np.array(Image.open(film[1] / "thumbnails.jpg"))
    for cue in cues:
        x, y, width, height = map(int, cue.text.removeprefix("thumbnails.jpg#xywh=").split(","))
        own = {int(seconds(end) * RATE) * 4 // 129_470 % 3 for end in (cue.start, cue.end)}
        assert scene_of(sprite[y : y + height, x : x + width], 20) in own
    assert 400 < len(cues) <= 500
    assert [cue.start for cue in cues] == ["00:00:00.000", *(cue.end for cue in cues[:-1])]
    assert seconds(cues[-1].end) == pytest.approx(float(129_470 / RATE), abs=1e-3)


@pytest.mark.parametrize(("name", "offset_s"), [("a.mp4", 10), ("a.mkv", 10), ("a.ts", 0)])
def test_cues_are_on_the_clock_that_a_player_has_for_the_file(tmp_path, out, name, offset_s):
    video = write_video(tmp_path / name, [(0, 7), (1, 7)], ticks=lambda number: number + 100)
    vsum.summarize(video, out, settings=EVERY_FORMAT)
    chapters, tiles = (webvtt.read(str(out / "videos" / name / each)) for each in ("chapters.vtt", "thumbnails.vtt"))
    assert [seconds(cue.start) - offset_s for cue in chapters] == [0, 7]
    assert [seconds(tiles[0].start) - offset_s, seconds(tiles[-1].end) - offset_s] == [0, 14]


def test_markers_fall_on_the_very_frames(otio, film):
    timeline = otio.adapters.read_from_file(str(film[1] / "timeline.otio"))
    starts = [marker.marked_range.start_time for clip in timeline.find_clips() for marker in clip.markers]
    assert [start.to_seconds() for start in starts] == pytest.approx([k.time_s for k in film[0].keyframes], abs=1e-5)
    assert all(start.value.is_integer() and start.rate == pytest.approx(float(RATE), abs=1e-9) for start in starts)
    assert timeline.duration().value == 129_470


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
def test_a_sheets_frames_stay_legible(count, aspect):
    columns, width, height = layout(count, round(1080 * aspect), 1080, 1600)
    assert width * columns <= 1600
    assert min(width, height) > 110
    assert 0.2 < -(-count // columns) * height / (width * columns) < 3.5


@pytest.mark.parametrize("name", ["東京の夜", "서울", "हिन्दी", "Łódź ไทย", "\U00013000"])
def test_a_sheets_title_has_no_boxes_whatever_fonts_there_are(name):
    for piece, font in runs(name, 30):
        assert all(bytes(font.getmask(letter)) != bytes(font.getmask("\U0010fffe")) for letter in piece.strip())
    assert "".join(piece for piece, _ in runs(name, 30)).strip()


@pytest.mark.filterwarnings("ignore:.*too few frames")
@pytest.mark.parametrize(("asked", "given"), [(45, 45), (200, 200), (700, 600)])
def test_more_frames_are_sampled_to_make_up_a_count(tmp_path, out, asked, given):
    summary = vsum.summarize(write_video(tmp_path / "v.mp4", [(0, 60)]), out, keyframes=asked)
    numbers = [number_of(frame) for frame in summary.frames()]
    assert numbers == [round(10 * keyframe.time_s) for keyframe in summary.keyframes] == sorted(set(numbers))
    assert len(numbers) == given
    assert np.diff(numbers).max() < 3 * 600 / given
    assert sum(keyframe.stands_for_s for keyframe in summary.keyframes) == pytest.approx(60)
    assert summary.notes == ["fewer than 700 keyframes: the video has too few frames"] * (given < asked)
