import pytest

from support.runs import cli, counts, keyframes, run
from vsum_core.errors import UsageError

SAVED = """keyframes = 1

[[videos]]
include = ["trips", "*.MKV"]
keyframes = 2

[[videos]]
include = "trips/*"
method = "uniform"
export.format = "png"
"""


@pytest.fixture
def mixed(archive, out):
    out.mkdir()
    (out / "vsum.toml").write_text(SAVED)
    run(archive, out)


def lengths(out):
    return [len(frames) for frames in keyframes(out).values()]


def test_tables_apply_to_the_videos_that_match_and_the_options_to_all(mixed, archive, out):
    assert lengths(out) == [1, 2, 2]
    assert [frames[0]["image"][-3:] for frames in keyframes(out).values()] == ["jpg", "jpg", "png"]
    assert counts(run(archive / "trips/c.mp4", out)) == {"up_to_date": 1}
    run(archive, out, {"keyframes": 3})
    assert lengths(out) == [3, 3, 3]


def test_changing_a_table_redoes_only_its_videos(mixed, archive, out):
    (out / "vsum.toml").write_text(SAVED.replace("png", "webp"))
    assert counts(run(archive, out)) == {"summarized": 1, "up_to_date": 2}


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ({"include": ("trips",)}, [1, 2, 4]),
        ({"exclude": ("trips",)}, [3, 2, 2]),
        ({"include": ("*.mp4",), "exclude": ("c.*",)}, [3, 2, 2]),
    ],
)
def test_settings_that_are_saved_with_patterns_hold_for_those_videos_alone(mixed, archive, out, scope, expected):
    run(archive, out, {"keyframes": "auto", "method": "story"}, save=True, **scope)
    assert (lengths(out), counts(run(archive, out))) == (expected, {"up_to_date": 3})


def test_saving_for_the_archive_keeps_the_folders_own_settings_and_says_so(mixed, archive, out):
    assert run(archive, out, {"keyframes": 3}, save=True).notes[0].startswith("trips, *.MKV keeps its own keyframes")
    assert (lengths(out), counts(run(archive, out))) == ([3, 2, 2], {"up_to_date": 3})


def test_what_config_prints_can_be_given_back_through_the_flow(mixed, archive, out, tmp_path):
    (tmp_path / "c.toml").write_text(cli("config", out).stdout)
    cli("run", archive, "--out", tmp_path / "other", "--config", tmp_path / "c.toml", "--save")
    assert keyframes(tmp_path / "other") == keyframes(out)
    assert counts(run(archive, tmp_path / "other")) == {"up_to_date": 3}


def test_tables_cannot_be_saved_within_patterns(archive, out):
    with pytest.raises(UsageError, match="cannot be saved together"):
        run(archive, out, {"videos": [{"include": "a.mp4", "keyframes": 1}]}, save=True, include=("*.mp4",))
