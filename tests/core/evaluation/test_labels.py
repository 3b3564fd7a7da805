import json
import re
from urllib.parse import unquote

import pytest

from support.runs import cli, report_of, run
from vsum_core.errors import UsageError
from vsum_core.evaluation.labels import Labels, load_labels, match_labels

TRIP = {
    "video": "trip.mp4",
    "runs": [[1, "", "blank"], [2, "wide", "clean"], [4, "close", "clean"], [6, "close", "dark"], [8, "map", "clean"]],
    "scenes": [
        {"name": "the lake", "views": ["wide", "close"], "needed": True, "most": 1},
        {"views": ["map"], "needed": True, "most": 1},
    ],
    "posters": ["close"],
}


def write(file, values, encoding="utf-8"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(values if isinstance(values, str) else json.dumps(values), encoding)
    return file


def label_clip(folder, video, kinds):
    """A clip's scenes last seven seconds each. The clean ones are needed."""
    runs = [[7 * place, str(place), kind] for place, kind in enumerate(kinds)]
    scenes = [{"views": [view], "needed": True, "most": 1} for _, view, kind in runs if kind == "clean"]
    write(folder / f"{video}.json", {"video": video, "runs": runs, "scenes": scenes})


def links_of(page):
    return {(page.parent / unquote(href)).resolve() for href in re.findall(r'<a href="([^"#]+)', page.read_text())}


def test_a_time_falls_in_the_last_run_that_has_begun_to_within_rounding():
    labels = Labels(**TRIP | {"runs": TRIP["runs"][::-1]})
    assert [labels.view_at(t) for t in (0, 2, 3.99, 3.996, 7, 99)] == [None, "wide", "wide", "close", None, "map"]
    assert labels.run_at(7) == (6, "close", "dark")


def test_each_keyframe_is_useful_junk_or_a_repeat():
    assert Labels(**TRIP).score([2, 3, 5, 7]) == pytest.approx(
        {"f": 1 / 3, "precision": 0.25, "recall": 0.5, "junk": 0.25, "repeats": 0.5, "keyframes": 4}
    )
    assert set(Labels(**TRIP).score([]).values()) == {0}


def test_a_scene_that_is_not_needed_is_no_miss_and_may_have_several_views():
    scenes = [{"views": ["wide", "close"], "needed": False, "most": 2}, TRIP["scenes"][1]]
    labels = Labels(**TRIP | {"scenes": scenes})
    assert labels.score([9])["f"] == labels.score([2, 5, 9])["f"] == 1


def test_a_poster_is_scored_only_where_there_is_one_and_labels_for_it():
    assert [Labels(**TRIP).score([2], poster_s).get("poster") for poster_s in (5, 7, 0, None)] == [1, 0, 0, None]
    assert "poster" not in Labels(**TRIP | {"posters": []}).score([2], 5)


def test_other_json_is_passed_over_and_a_bom_is_accepted(clips, tmp_path):
    run(clips / "a.mp4", tmp_path / "out")
    write(tmp_path / "list.json", [1, 2])
    write(tmp_path / "._trip.json", "\0")
    file = write(tmp_path / "deep/any name.JSON", TRIP, "utf-8-sig")
    assert load_labels(str(tmp_path)) == load_labels(str(file)) == {"trip.mp4": Labels(**TRIP)}
    with pytest.raises(UsageError, match="holds no labels"):
        load_labels(str(tmp_path / "out"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(TRIP)[:-9], "not valid JSON"),
        (TRIP | {"runs": []}, "runs: List should have at least 1"),
        (TRIP | {"runs": [[0, "wide"]]}, r"runs\[0\]\[2\]: Field required"),
        (TRIP | {"runs": [[float("nan"), "wide", "clean"]]}, "finite"),
        (TRIP | {"scenes": [{"views": ["map"], "most": 1}]}, r"scenes\[0\].needed"),
        ({"video": "a.mp4", "runs": TRIP["runs"]}, "scenes: Field required"),
        (TRIP, "both label trip.mp4"),
    ],
)
def test_a_faulty_file_is_named_with_the_cause(tmp_path, content, cause):
    write(tmp_path / "fine.json", TRIP)
    write(tmp_path / "odd.json", content)
    with pytest.raises(UsageError, match=rf"odd\.json.*{cause}"):
        load_labels(str(tmp_path))


def test_labels_go_to_the_video_of_their_name_or_to_the_only_one_that_ends_so():
    def match(video, *names):
        return list(match_labels({video: Labels(**TRIP)}, {name: f"/in/{name}" for name in names}))

    assert match("a.mp4", "old/a.mp4", "a.mp4") == ["a.mp4"]
    assert match("a", "old/a.mp4", "extra.mp4") == ["old/a.mp4"]
    assert match("in/a.mp4", "a.mp4") == ["a.mp4"]
    with pytest.raises(UsageError, match="fit both"):
        match("a.mp4", "old/a.mp4", "new/a.mp4")
    with pytest.raises(UsageError, match="no labels name any"):
        match("a.mp4", "b.mp4")


def test_evaluate_scores_a_dest_by_its_labels(archive, out):
    run(archive, out)
    label_clip(archive, "a.mp4", ["clean"] * 3)
    label_clip(archive, "trips/c.mp4", ["clean", "credits", "clean", "clean"])
    label_clip(archive, "gone.mp4", ["clean"])
    scores = report_of("evaluate", out, "--labels", archive)
    assert {video: row["junk"] for video, row in scores["videos"].items()} == {"a.mp4": 0, "trips/c.mp4": 0.25}
    assert scores["mean"]["f"] == pytest.approx((1 + 6 / 7) / 2)
    assert [note.split()[0] for note in scores["notes"]] == ["gone.mp4", "b.MKV"]
    assert re.search(r"mean +3\.5 +0\.929 +0\.875", cli("evaluate", out, "--labels", archive).stdout)
    assert "choose one" in cli("evaluate", out, "--labels", archive, "--users", archive, status=2).stderr
    assert "needs a DEST" in cli("evaluate", out / "videos", "--labels", archive, status=2).stderr


def test_compare_averages_over_a_folder_and_leaves_a_bad_video_out(archive, out):
    (archive / "broken.mp4").write_bytes(b"no video")
    (archive / "b.MKV").rename(archive / "b #1.MKV")
    for video, scenes in {"a.mp4": 3, "trips/c.mp4": 4, "broken.mp4": 1}.items():
        label_clip(archive, video, ["clean"] * scenes)
    result = report_of("compare", archive, "--labels", archive, "--out", out, "--vary", "keyframes=1,auto", status=1)
    assert [failure["video"] for failure in result["failures"]] == ["broken.mp4"]
    assert [note.split(" has ")[0] for note in result["notes"]] == ["b #1.MKV"]
    assert [trial["mean"]["recall"] for trial in result["trials"]] == pytest.approx([(1 / 3 + 1 / 4) / 2, 1])
    assert result["videos"]["a.mp4"]["trials"][0]["by_labels"]["f"] == pytest.approx(0.5)
    pages = links_of(overview := out / "compare/index.html")
    assert result["page"] == str(overview)
    assert set(map(str, pages)) == {video["page"] for video in result["videos"].values()}
    assert [links_of(page) for page in pages] == [{overview}] * 3
    assert "<td>0.500</td>" in (out / "compare/a.mp4/index.html").read_text()
    assert not (out / "videos").exists()


def test_compare_takes_a_folder_without_labels_and_a_video_with_them(archive, out):
    options = "--out", out, "--vary", "keyframes=2,4"
    assert [t["mean"]["keyframes"] for t in report_of("compare", archive / "trips", *options)["trials"]] == [2, 4]
    label_clip(archive, "trips/c.mp4", ["clean"] * 4)
    result = report_of("compare", archive / "trips/c.mp4", "--labels", archive, *options)
    assert [trial["by_labels"]["recall"] for trial in result["trials"]] == [0.5, 1]


def test_compare_writes_no_page_where_every_video_is_bad(tmp_path, out):
    write(tmp_path / "in/broken.mp4", "no video")
    done = cli("compare", tmp_path / "in", "--out", out, "--vary", "keyframes=1,2", status=1)
    assert "broken.mp4: left out" in done.stderr
    assert not (out / "compare").exists()
