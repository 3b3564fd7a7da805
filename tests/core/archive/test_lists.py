import shutil

import pytest

from support.runs import cli, counts, keyframes, plan, run, upload
from support.servers import web_server
from vsum_core.errors import UsageError


@pytest.fixture
def listed(archive, tmp_path, monkeypatch):
    (archive / "a.mp4").rename(archive / "é, a#1.mp4")
    monkeypatch.chdir(archive)

    def write(content, name="list.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize(
    "text",
    [
        "é, a#1.mp4\ntrips/c.mp4\n",
        "\ufeffé, a#1.mp4\r\ntrips/c.mp4",
        "é, a#1.mp4\rtrips/c.mp4\r",
        "#EXTM3U\n\n  ./é, a#1.mp4 \t\n#EXTINF:1,x\ntrips/c.mp4\ntrips/c.mp4\n\n",
        "\"é, a#1.mp4\"\n'trips/c.mp4'\n",
        "*.mp4\ntrips/\n",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(listed, out, text):
    planned = plan([], out, from_list=listed(text))
    assert ([source.name for source in planned.sources], planned.bad_lines) == (["trips/c.mp4", "é, a#1.mp4"], [])


@pytest.mark.parametrize(
    ("content", "message"),
    [("b.MKV".encode("utf-16"), "save it as UTF-8"), ("# nothing\n", "is empty"), ("x.mp4", "x.mp4 does not exist")],
)
def test_a_list_that_gives_nothing_says_why(listed, out, content, message):
    with pytest.raises(UsageError, match=message):
        plan([], out, from_list=listed(content))


def test_a_relative_path_may_start_at_the_lists_folder_unless_that_is_ambiguous(listed, archive, out, tmp_path):
    shutil.copy(archive / "b.MKV", tmp_path)
    planned = plan([], out, from_list=listed("archive/trips/c.mp4\nb.MKV"))
    assert [source.name for source in planned.sources] == ["archive/trips/c.mp4"]
    assert "write its whole path" in planned.bad_lines[0][1]


def test_a_list_mixes_hosts_and_disks_and_a_bad_line_fails_alone(listed, archive, out, bucket, tmp_path):
    other = shutil.copytree(archive, tmp_path / "other")
    with web_server(archive) as one, web_server(other) as two:
        places = [archive, other.as_uri(), upload(archive, bucket), one.url, two.url]
        lines = [f"{place}/b.MKV" for place in [*places, "/nowhere", "ftp://me:hunter2@127.0.0.1"]]
        done = cli("run", "--from-list", "-", "--out", out, input="\n".join(lines), status=1)
        assert done.stdout.startswith("5 summarized, 2 failed")
        assert "/nowhere/b.MKV does not exist" in done.stderr
        assert "hunter2" not in done.stderr + max(out.glob("runs/*/report.json")).read_text()
        assert set(keyframes(out)) == {line.rpartition("://")[2].lstrip("/") for line in lines[:5]}
        assert counts(run([], out, from_list=listed("\n".join(reversed(lines[:5]))))) == {"up_to_date": 5}


def test_listed_videos_and_those_found_in_a_folder_keep_their_names(listed, archive, out, tmp_path):
    run(archive, out)
    shutil.copy(archive / "b.MKV", archive / "trips/d.mkv")
    run([], out, from_list=listed(f"{archive}/trips/d.mkv\n{archive}/b.MKV"))
    assert sorted(keyframes(out)) == ["b.MKV", "trips/c.mp4", "trips/d.mkv", "é, a#1.mp4"]
    run([], tmp_path / "out2", from_list=listed("trips/c.mp4"))
    run(archive / "trips", tmp_path / "out2")
    assert sorted(keyframes(tmp_path / "out2")) == ["trips/c.mp4", "trips/d.mkv"]
