"""With a real scheduler, workers in processes of their own under Dask's nanny, and an S3 server."""

from contextlib import ExitStack, suppress

import psutil
import pytest
import yaml

import vsum
from support.runs import ROOT, cli, keyframes, run, start, upload
from support.servers import background, free_port, wait_for
from support.videos import repeat
from vsum_core.storage import open_store


@pytest.fixture
def cluster(tmp_path, s3_server):
    """The commands of the Kubernetes manifests, on loopback."""
    manifests = yaml.safe_load_all((ROOT / "infra/kubernetes/dask.yaml").read_text())
    scheduler, worker = (
        each["spec"]["template"]["spec"]["containers"][0]["command"]
        for each in manifests
        if each["kind"] == "Deployment"
    )
    port = str(free_port())
    local = {"8786": port, "tcp://vsum-dask-scheduler:8786": f"tcp://127.0.0.1:{port}", "4": "1"}
    loopback = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"
    with ExitStack() as stack:
        processes = [
            stack.enter_context(background(*(local.get(word, word) for word in command), *loopback, cwd=tmp_path))
            for command in (scheduler, worker, worker)
        ]
        yield f"tcp://127.0.0.1:{port}", processes[1:]


def test_a_cluster_that_loses_a_worker_gives_what_a_local_run_does(cluster, archive, out, bucket):
    def busy_worker():
        for nanny in nannies:
            for process in psutil.Process(nanny.pid).children(recursive=True):
                with suppress(psutil.Error):
                    if "vsum_core.engine.workers" in process.cmdline():
                        return process.parent()
        return None

    address, nannies = cluster
    repeat(archive / "a.mp4", archive / "0-long.mp4", 20)
    process = start("run", upload(archive, f"{bucket}/in"), "--out", f"{bucket}/out", "--scheduler", address)
    wait_for(busy_worker).kill()
    assert not open_store(f"{bucket}/out").stat("catalog.parquet")
    summary, errors = process.communicate(timeout=240)
    assert summary.startswith("4 summarized in"), errors
    assert len(errors.splitlines()) == 4
    run(archive, out)
    assert keyframes(f"{bucket}/out") == keyframes(out)

    (archive / "bad.mp4").write_bytes(b"")
    assert (
        "bad.mp4: failed: the file is empty"
        in cli("run", archive, "--out", out, "--scheduler", address, status=1).stderr
    )


def test_a_scheduler_elsewhere_is_refused_the_temporary_server_and_a_dead_one_is_named(archive, out, bucket):
    refused = cli("run", archive, "--out", bucket, "--scheduler", "tcp://dask.invalid:8786", status=2)
    assert "cannot reach a temporary or loopback Prefect server" in refused.stderr
    dead = cli("run", archive, "--out", out, "--scheduler", f"tcp://127.0.0.1:{free_port()}", status=2)
    assert "cannot reach the Dask scheduler" in dead.stderr


def test_a_plug_in_runs_on_the_workers(api, example_plugin, cluster, archive, out):
    cli("run", archive, "--out", out, "--scheduler", cluster[0], "--method", "example", "--set", "example.every_s=7")
    assert [len(frames) for frames in keyframes(out).values()] == [3, 2, 4]


def test_workers_that_lack_a_plug_in_say_so(api, cluster, example_plugin, archive, out):
    done = cli("run", archive / "a.mp4", "--out", out, "--scheduler", cluster[0], "--method", "example", status=1)
    assert "every worker needs the same vsum, plug-ins and model files" in done.stderr


def test_a_cluster_makes_videos_searchable(api, model, cluster, clips, bucket):
    video = upload(clips, f"{bucket}/in") + "/a.mp4"
    cli("run", video, "--out", f"{bucket}/out", "--scheduler", cluster[0], "--searchable")
    assert vsum.search(f"{bucket}/out", "a rocket")[0].time_s // 7 == 2
