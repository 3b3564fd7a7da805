import json
import shutil
import subprocess
import sys
from datetime import date

import numpy as np
import pytest
from PIL import Image

import vsum
from support.runs import cli, computed, report_of, run, upload
from support.videos import scene, scene_of, write_video
from vsum_core.archive.prune import plan_pruning
from vsum_core.archive.search import index
from vsum_core.evaluation.labels import load_labels
from vsum_core.features import embedding

SEARCHABLE = {"searchable": True}


def scenes(dest, hits):
    return [scene_of(np.array(Image.open(dest / hit.image))) for hit in hits]


def shards(dest):
    return {path.name: path.read_bytes() for path in dest.glob("search/*")}


def test_a_sentence_finds_its_moment_though_no_keyframe_shows_it_and_the_cache_is_gone(searchable, tmp_path):
    dest = shutil.copytree(searchable, tmp_path / "out", ignore=shutil.ignore_patterns("cache"))
    words = ["an astronaut in an orange suit", "a cup of coffee", "a rocket on a launch pad", "a cat", "a photographer"]
    assert [scenes(dest, vsum.search(dest, each, limit=1)) for each in words] == [[0], [1], [2], [3], [4]]
    hits = report_of("search", dest, "a", "cup of coffee", "--limit", 2)["hits"]
    assert sorted((hit["video"], int(hit["time_s"] // 7)) for hit in hits) == [("a.mp4", 1), ("trips/c.mp4", 3)]
    assert list(hits[0]) == ["video", "time_s", "image", "score"]


def test_a_picture_finds_each_video_that_shows_it_once(searchable, tmp_path):
    Image.fromarray(scene(3)[20:, 30:]).save(tmp_path / "cat.png")
    hits = vsum.search(searchable, like=tmp_path / "cat.png", limit=4)
    assert scenes(searchable, hits)[:3] == [3, 3, 3] != scenes(searchable, hits)[1:]
    assert len({hit.video for hit in hits[:3]}) == 3
    assert vsum.search(searchable, like=hits[2].image, limit=1)[0].score > 0.99


@pytest.mark.parametrize(
    ("scope", "videos"),
    [
        ({"folder": "trips/"}, {"trips/c.mp4", "trips/old <b>.avi"}),
        ({"folder": "trip"}, set()),
        ({"until": "2020-09-13"}, {"trips/old <b>.avi"}),
        ({"since": date(2020, 9, 14), "folder": "trips"}, {"trips/c.mp4"}),
    ],
)
def test_hits_are_limited_by_folder_and_date(searchable, scope, videos):
    assert {hit.video for hit in vsum.search(searchable, "a cat", **scope)} == videos


def test_one_long_shot_does_not_fill_the_list(model, tmp_path, out):
    panned = [(np.roll(scene(3), 8 * step, axis=1), 0.5) for step in range(40)]
    write_video(tmp_path / "in/pan.mp4", [*panned, (1, 5), (2, 5)])
    run(tmp_path / "in", out, SEARCHABLE)
    assert len(list(out.glob("videos/*/views/*"))) > 5
    assert sum(hit.time_s < 20 for hit in vsum.search(out, "a cat")) <= 2


def test_the_index_gains_and_loses_only_what_the_archive_does(model, archive, out, monkeypatch):
    run(archive, out)
    assert computed(run(archive, out, SEARCHABLE, save=True)) == ["features", "render"]
    before = shards(out)
    write_video(archive / "coins.mp4", [(6, 5)])
    run(archive, out)
    assert before.items() < shards(out).items()
    assert vsum.search(out, "old coins")[0].video == "coins.mp4"
    (archive / "coins.mp4").unlink()
    plan_pruning(str(out), gone=True).carry_out()
    assert shards(out) == before
    assert not (out / "videos/coins.mp4").exists()
    assert "coins.mp4" not in {hit.video for hit in vsum.search(out, "old coins")}

    shutil.rmtree(out / "search")
    assert computed(run(archive, out)) == []
    assert shards(out) == before
    monkeypatch.setattr(index, "_MOST_PARTLY_FULL", 1)
    for name in "d.mp4", "e.mp4":
        write_video(archive / name, [(6, 3)])
        run(archive, out)
    assert len(shards(out)) == 1
    assert {hit.video for hit in vsum.search(out, "old coins", limit=2)} == {"d.mp4", "e.mp4"}


def test_a_bucket_is_searched_with_a_model_from_a_folder(model, clips, bucket):
    run(upload(clips, f"{bucket}/in"), f"{bucket}/out", SEARCHABLE | {"search.model_folder": model}, include=("a.mp4",))
    assert int(vsum.search(f"{bucket}/out", "a rocket")[0].time_s // 7) == 2


def test_wrong_calls_say_what_to_do(searchable, archive, out, tmp_path):
    run(archive, out)
    (tmp_path / "words.jpg").write_text("no picture")
    for arguments, advice in [
        ((out, "a cat"), "add --searchable"),
        ((searchable,), "give some words"),
        ((searchable, "--like", tmp_path / "words.jpg"), "not a picture"),
        ((searchable, "a cat", "--since", "May"), "2024-12-31"),
        ((searchable, "a cat", "--model-folder", archive), "holds no model"),
    ]:
        assert advice in cli("search", *arguments, status=2).stderr
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    (message,) = cli("run", archive, "--out", out, "--searchable", status=2, env=offline).stderr.splitlines()
    assert "search.model_folder" in message


def test_without_the_extra_nothing_is_decoded(archive, out, monkeypatch):
    monkeypatch.setattr(embedding, "find_spec", lambda name: None)
    with pytest.raises(vsum.VsumError, match=r"pip install '\.\[search\]'"):
        run(archive, out, SEARCHABLE)
    assert not list(out.glob("cache/*/*.parquet"))


def test_a_run_that_is_not_searchable_imports_none_of_it(clips, out):
    code = "import json, sys, vsum; vsum.summarize(*sys.argv[1:]); print(json.dumps([*sys.modules]))"
    imported = json.loads(
        subprocess.run([sys.executable, "-c", code, clips / "a.mp4", out], capture_output=True, check=True).stdout
    )
    assert not {"torch", "transformers", "faiss", "huggingface_hub"} & set(imported)


def test_real_footage_is_found_by_its_descriptions(model, data, out):
    names = "news.mp4", "tears-of-steel.mp4", "volcano.mp4"
    run(data / "footage", out, SEARCHABLE, include=names)
    labels, places = load_labels(str(data / "footage")), []
    for name in names:
        for query in json.loads((data / "footage" / name).with_suffix(".json").read_text())["queries"]:
            hits = vsum.search(out, query["text"], limit=5)
            places.append([hit.video == name and labels[name].view_at(hit.time_s) in query["views"] for hit in hits])
    assert np.mean([own[0] for own in places]) >= 0.75
    assert np.mean([any(own) for own in places]) >= 0.9
