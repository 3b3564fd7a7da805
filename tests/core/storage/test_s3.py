import itertools
import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from botocore.exceptions import ClientError
from hypothesis import given
from hypothesis import strategies as st

from support.runs import cli, computed, counts, keyframes, outputs, plan, report_of, run, upload
from support.servers import BUCKET, S3_SECRET, Proxy, free_port
from support.videos import encode, scene
from vsum_core.archive import audit
from vsum_core.archive.naming import name_videos
from vsum_core.archive.request import Request
from vsum_core.archive.run import run_here
from vsum_core.archive.sources import Found
from vsum_core.archive.state import State
from vsum_core.errors import PassingStorageError
from vsum_core.storage import open_store
from vsum_core.storage.meter import Meter
from vsum_core.storage.ranges import RangeReader
from vsum_core.storage.s3 import S3Store
from vsum_core.storage.store import Entry

CONTENT = random.Random(0).randbytes(500_000)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 510_000), st.integers(1, 200_000)), max_size=12))
def test_ranged_reading_gives_the_right_bytes_and_fetches_none_twice(steps):
    fetched = []
    with ThreadPoolExecutor(2) as threads:
        reader = RangeReader(
            lambda start, end: fetched.append(end - start) or CONTENT[start:end], len(CONTENT), threads, Meter()
        )
        for is_hint, start, size in steps:
            reader.seek(start)
            if is_hint:
                reader.expect(start, start + size)
            else:
                chunk = reader.read(size)
                assert chunk == CONTENT[start : start + len(chunk)]
                assert 0 < len(chunk) <= size or start >= len(CONTENT)
    assert sum(fetched) <= len(CONTENT)


def test_s3_to_s3_gives_the_same_keyframes_as_disk_to_disk(archive, out, bucket):
    (archive / "a.mp4").rename(archive / "[a] é?*+%20.mp4")
    run(archive, out)
    report = report_of("run", upload(archive, f"{bucket}/in"), "--out", f"{bucket}/in/out")
    assert counts(report) == {"summarized": 3}
    assert keyframes(f"{bucket}/in/out") == keyframes(out)
    assert report["s3"]["decode"]["bytes_read"] > 0
    again = run(f"{bucket}/in", f"{bucket}/in/out")
    assert (counts(again), again.other_files) == ({"up_to_date": 3}, {})


def test_going_back_leaves_no_stale_stills_and_pages_have_their_type(clips, bucket, s3_server):
    source, dest = upload(clips, f"{bucket}/in"), f"{bucket}/out"
    run(source, dest)
    before = outputs(dest)
    run(source, dest, {"keyframes": 6, "render.formats": ["vtt"]})
    run(source, dest)
    assert outputs(dest) == before
    page = s3_server.client.head_object(Bucket=BUCKET, Key=f"{dest}/index.html".split("/", 3)[3])
    assert page["ContentType"] == "text/html"


def test_planning_asks_for_listings_and_nothing_per_video(clips, bucket):
    source, dest = upload(clips, f"{bucket}/in"), f"{bucket}/out"
    run(source, dest, {"method": "uniform"}, save=True)
    few = run(source, dest).s3["plan"]["requests"]
    for number in range(4):
        upload(clips, f"{source}/{number}")
    run(source, dest)
    assert run(source, dest).s3["plan"]["requests"] == few + 2  # the two files of records that were added


@pytest.mark.parametrize(("limit", "noticed_from"), [(11, [2]), (19, [1, 2]), (24, [0, 1, 2])])
def test_a_bucket_is_checked_whole_up_to_the_limit_and_then_a_part_at_a_time(
    clips, bucket, monkeypatch, limit, noticed_from
):
    source, dest = upload(clips, f"{bucket}/in"), f"{bucket}/out"
    run(source, dest)
    open_store(dest).delete(["videos/trips/c.mp4/storyboard.jpg"])
    monkeypatch.setattr(S3Store, "listing_limit", limit)
    for start in range(3):
        monkeypatch.setattr(audit.random, "choice", lambda videos, start=start: videos[start])
        assert [each.name for each, _ in plan(source, dest).todo] == ["trips/c.mp4"] * (start in noticed_from)


def test_a_folder_of_hashes_is_listed_whole_and_odd_names_survive(bucket):
    names = [f"in/{name}" for name in ("00", "0a b+%41&<c>", "0a.x/1", "0a.x (2)/1", "7fé", "ff/😀")]
    (store := open_store(bucket)).write_all(dict.fromkeys([*names, "in.x", "in00"], b"123"))
    assert sorted(entry[:2] for entry in store.list_hashed("in")) == sorted((name, 3) for name in names)


def test_a_failed_range_is_fetched_again():
    def fetch(start, end):
        if next(tries) == 0:
            raise PassingStorageError("reset")
        return CONTENT[start:end]

    tries = itertools.count()
    with ThreadPoolExecutor(1) as threads:
        reader = RangeReader(fetch, len(CONTENT), threads, Meter())
        with pytest.raises(PassingStorageError):
            reader.read(10)
        assert reader.read(10) == CONTENT[:10]


def test_a_cache_read_that_fails_for_a_while_is_retried_with_the_stage(clips, bucket, monkeypatch):
    def get(store, name, *span):
        if "/decode." in name and next(tries) == 1:  # after its footer has been read
            raise ConnectionResetError
        return real_get(store, name, *span)

    source, dest = upload(clips, f"{bucket}/in"), f"{bucket}/out"
    run(f"{source}/a.mp4", dest)
    tries, real_get = itertools.count(), S3Store._get
    monkeypatch.setattr(S3Store, "_get", get)
    report = run(f"{source}/a.mp4", dest, from_stage="features")
    assert (counts(report), report.stages["decode"].computed, next(tries) > 2) == ({"summarized": 1}, 0, True)


def test_a_key_is_taken_literally_and_stills_have_their_type(clips, bucket, s3_server):
    key = f"{bucket}/in/a?versionId=1.mp4".split("/", 3)[3]
    s3_server.client.put_object(Bucket=BUCKET, Key=key, Body=(clips / "a.mp4").read_bytes())
    assert counts(run(f"{bucket}/in", f"{bucket}/out", {"export.format": "webp"})) == {"summarized": 1}
    still = f"{bucket}/out/videos/a?versionId=1.mp4/{keyframes(f'{bucket}/out')['a?versionId=1.mp4'][0]['image']}"
    assert s3_server.client.head_object(Bucket=BUCKET, Key=still.split("/", 3)[3])["ContentType"] == "image/webp"


def test_an_object_that_shrinks_during_the_run_is_skipped(clips, bucket, out):
    planned = plan(f"{upload(clips, bucket)}/a.mp4", out)
    open_store(bucket).write("a.mp4", (clips / "a.mp4").read_bytes()[:100])
    assert "it changed during the run" in run_here(planned).skipped[0].reason


def test_refused_objects_are_no_outage_and_the_server_is_quoted(clips, bucket, out, monkeypatch):
    def get(store, name, *span):
        if name.startswith("0"):
            error = {"Code": "AccessDenied", "Message": "not authorized to perform: kms:Decrypt"}
            raise ClientError({"Error": error, "ResponseMetadata": {"HTTPStatusCode": 403}}, "GetObject")
        return real_get(store, name, *span)

    open_store(upload(clips, bucket)).write_all({f"0{number}.mp4": b"x" for number in range(9)})
    real_get = S3Store._get
    monkeypatch.setattr(S3Store, "_get", get)
    report = run(bucket, out)
    assert counts(report) == {"summarized": 3, "failed": 9}
    assert "kms:Decrypt" in report.failures[0].reason


def test_an_object_that_is_copied_to_a_new_key_keeps_its_work(clips, bucket):
    source, dest = open_store(upload(clips, f"{bucket}/in")), f"{bucket}/out"
    run(source.url, dest)
    source.move("a.mp4", "new/z.mp4")
    assert computed(run(source.url, dest)) == ["render"]
    assert list(keyframes(dest)) == ["b.MKV", "new/z.mp4", "trips/c.mp4"]


@pytest.mark.parametrize(("name", "most"), [("v.mp4", 1 / 3), ("v.mkv", 1.1), ("v.ts", 1.1)])
def test_an_indexed_file_is_read_in_part_and_no_file_twice(tmp_path, bucket, name, most):
    rng = np.random.default_rng(0)
    frames = (scene(number // 150) // 2 + rng.integers(0, 40, (180, 320, 1), np.uint8) for number in range(450))
    video = encode(tmp_path / "in" / name, frames, options={"g": "10", "sc_threshold": "0", "bf": "0", "crf": "14"})
    traffic = run(upload(video.parent, f"{bucket}/in"), tmp_path / "out").s3
    assert traffic["decode"]["bytes_read"] <= most * video.stat().st_size
    assert traffic["export"]["bytes_read"] <= 0.5 * video.stat().st_size


def test_a_key_cannot_lead_out_of_dest(out):
    store, found = open_store(str(out)), Found("s3://b", Entry("../../x//a.mp4", 1, "t"))
    (source,) = name_videos([found], State(store), store, Request((), str(out)))
    assert os.path.normpath(source.name) == source.name
    assert ".." not in source.name.split("/")


def test_an_object_in_cold_storage_is_skipped(clips, bucket, s3_server, out):
    key = f"{bucket}/cold.mp4".split("/", 3)[3]
    s3_server.client.put_object(Bucket=BUCKET, Key=key, Body=(clips / "a.mp4").read_bytes(), StorageClass="GLACIER")
    report = run(bucket, out)
    assert (counts(report), report.skipped[0].reason) == ({"skipped": 1}, "it is in cold storage")


def test_resets_and_server_errors_are_ridden_out(clips, out, bucket, s3_server):
    run(clips, out)
    faults = itertools.cycle([None] * 9 + ["reset"] + [None] * 9 + [500] + [None] * 9 + [503])
    with Proxy(s3_server.url, lambda request: next(faults)) as proxy:
        cli("run", upload(clips, f"{bucket}/in"), "--out", f"{bucket}/out", env={"AWS_ENDPOINT_URL": proxy.url})
    assert keyframes(f"{bucket}/out") == keyframes(out)


def test_a_restart_in_mid_run_is_ridden_out(clips, out, bucket, s3_server):
    def restart_once(request):
        if "skim" in request and not restarted.is_set():
            restarted.set()
            proxy.stop()
            threading.Timer(9, proxy.start).start()

    run(clips, out)
    restarted = threading.Event()
    with Proxy(s3_server.url, restart_once) as proxy:
        cli("run", upload(clips, f"{bucket}/in"), "--out", f"{bucket}/out", env={"AWS_ENDPOINT_URL": proxy.url})
    assert restarted.is_set()
    assert keyframes(f"{bucket}/out") == keyframes(out)


def test_a_storage_fault_is_never_held_against_the_file(clips, out, bucket, s3_server):
    source = upload(clips, f"{bucket}/in")
    with Proxy(s3_server.url, lambda request: 403 if "/in/a.mp4 " in request else None) as proxy:
        report = report_of("run", source, "--out", out, env={"AWS_ENDPOINT_URL": proxy.url}, status=1)
    assert "access was refused" in report["failures"][0]["reason"]
    assert counts(run(source, out)) == {"summarized": 1, "up_to_date": 2}


def test_a_missing_bucket_wrong_keys_and_a_dead_server_each_give_one_line(clips, out, bucket, s3_server):
    cases = [
        ("s3://no-such-bucket/in", {}, "no such bucket"),
        (f"s3://key:{S3_SECRET}@{BUCKET}/in", {}, "takes no credentials"),
        (bucket, {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "credentials"),
        (bucket, {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}"}, "connect"),
        (bucket, {"AWS_ENDPOINT_URL": f"http://me:{S3_SECRET}@127.0.0.1:{free_port()}"}, "cannot list"),
    ]
    cases += [(bucket, {"AWS_SECRET_ACCESS_KEY": S3_SECRET + "x"}, "check the credentials")] * s3_server.checks_keys
    for source, env, message in cases:
        (line,) = cli("run", source, "--out", out, env=env, status=2).stderr.splitlines()
        assert message in line
        assert S3_SECRET not in line
    assert not out.exists()
