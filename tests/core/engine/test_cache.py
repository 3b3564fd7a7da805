import os
import shutil
from dataclasses import replace

import pytest

from support.runs import computed, counts, keyframes, outputs, run
from support.videos import write_video
from vsum_core.engine import recipe
from vsum_core.media import shelf
from vsum_core.stages import export
from vsum_core.steps.source import Source
from vsum_core.steps.step import STAGES


@pytest.fixture
def opened(monkeypatch):
    names, open_source = [], Source.open
    monkeypatch.setattr(Source, "open", lambda self, meter: names.append(self.name) or open_source(self, meter))
    return names


def test_a_repeat_computes_nothing_and_opens_no_video(archive, out, opened):
    assert computed(run(archive, out)) == list(STAGES)
    opened.clear()
    shutil.rmtree(out / "cache")
    report = run(archive, out)
    assert (counts(report), computed(report), opened) == ({"up_to_date": 3}, [], [])


@pytest.mark.parametrize(
    ("choice", "first"),
    [
        ({"select.quality_weight": 3}, "select"),
        ({"segment.penalty": 2}, "segment"),
        ({"keyframes": 2}, "cluster"),
        ({"method": "density"}, "features"),
        ({"export.format": "png"}, "export"),
        ({"render.formats": ["csv"]}, "render"),
    ],
)
def test_a_change_recomputes_nothing_before_its_stage_and_going_back_restores_every_byte(archive, out, choice, first):
    run(archive, out)
    before = outputs(out)
    report = run(archive, out, choice)
    assert computed(report)[0] == first
    assert report.stages["decode"].cached == 3
    assert set(computed(run(archive, out))) <= {"export", "render"}
    assert outputs(out) == before


def test_settings_that_say_how_to_work_are_in_no_key(archive, out):
    run(archive, out)
    assert counts(run(archive, out, {"decode.stall_s": 5, "decode.device": "cuda"})) == {"up_to_date": 3}


def test_from_stage_recomputes_from_there(archive, out):
    run(archive, out)
    assert computed(run(archive, out, from_stage="cluster")) == ["cluster", "select", "export", "render"]


def test_a_still_that_is_already_exported_is_not_decoded_again(archive, out, monkeypatch):
    run(archive, out)
    monkeypatch.setattr(export, "read_stills", None)
    assert counts(run(archive, out, {"select.ridge": 0.1001})) == {"summarized": 3}


@pytest.mark.parametrize("room", [0, 150_000])
def test_stills_are_the_same_whether_or_not_the_sampler_kept_their_frames(tmp_path, monkeypatch, room):
    decoded, read_stills = [], export.read_stills
    monkeypatch.setattr(export, "read_stills", lambda *given: decoded.append(len(given[2])) or read_stills(*given))
    scenes, options = [(scene, 6) for scene in range(6)], {"g": "999", "sc_threshold": "0"}
    video = write_video(tmp_path / "one-group.mp4", scenes, options=options)
    run(video, tmp_path / "kept")
    monkeypatch.setattr(shelf, "_MOST_BYTES", room)
    run(video, tmp_path / "decoded")
    assert keyframes(tmp_path / "decoded") == keyframes(tmp_path / "kept")
    assert len(keyframes(tmp_path / "kept")[video.name]) == 6
    assert decoded[-1] >= 5 and sum(decoded[:-1]) <= 1  # the keyframe is not worth keeping


def test_a_replaced_video_is_recomputed_and_loses_its_old_stills(archive, out):
    run(archive, out)
    shutil.copy(archive / "trips/c.mp4", archive / "a.mp4")
    assert counts(run(archive, out)) == {"summarized": 1, "up_to_date": 2}
    assert keyframes(out)["a.mp4"] == keyframes(out)["trips/c.mp4"]
    assert len(list((out / "videos/a.mp4/keyframes").iterdir())) == 4


def test_videos_of_equal_size_and_date_are_never_confused(archive, out):
    for name in ("a.mp4", "trips/c.mp4"):
        with open(archive / name, "ab") as file:
            file.truncate(400_000)
        os.utime(archive / name, (1, 1))
    run(archive, out)
    assert [len(keyframes(out)[name]) for name in ("a.mp4", "trips/c.mp4")] == [3, 4]


@pytest.mark.parametrize("harm", ["delete", "truncate", "flip", "swap"])
def test_harm_to_any_cache_file_changes_no_result(archive, out, harm):
    video = archive / "a.mp4"
    run(video, out)
    before, files = outputs(out), sorted((out / "cache").glob("*/*.parquet"))
    assert len(files) >= 10
    for place, file in enumerate(files):
        content = file.read_bytes()
        flipped = content[: len(content) // 3] + bytes(8) + b"\xff" * 8 + content[len(content) // 3 + 16 :]
        file.write_bytes(
            {"truncate": content[:-20], "flip": flipped, "swap": files[place - 1].read_bytes()}.get(harm, b"")
        )
        if harm == "delete":
            file.unlink()
        following = STAGES[STAGES.index(file.name.split(".")[0]) + 1]
        assert counts(run(video, out, from_stage=following)) == {"summarized": 1}
        assert outputs(out) == before
        file.write_bytes(content)


def test_what_only_a_newer_vsum_would_change_waits_for_refresh(archive, out, monkeypatch, opened):
    (archive / "bad.mp4").write_bytes(b"")
    run(archive, out)
    opened.clear()
    monkeypatch.setattr(recipe, "sample_video", replace(recipe.sample_video, version=recipe.sample_video.version + 2))
    assert (counts(run(archive, out)), opened) == ({"outdated": 3, "known_bad": 1}, [])
    refreshed = run(archive, out, refresh=True)
    assert (counts(refreshed), refreshed.stages["decode"].computed) == ({"summarized": 3, "failed": 1}, 3)


def test_the_catalog_and_the_page_are_made_only_when_something_has_changed(archive, out):
    def written():
        return [(out / name).stat().st_mtime_ns for name in ("catalog.parquet", "index.html")]

    run(archive, out)
    first = written()
    run(archive, out)
    assert written() == first
    (out / "index.html").write_bytes(b"")
    run(archive, out)
    assert (written()[0], b"a.mp4" in (out / "index.html").read_bytes()) == (first[0], True)
    (archive / "bad.mp4").write_bytes(b"")
    run(archive, out)
    assert b"bad.mp4" in (out / "index.html").read_bytes()
