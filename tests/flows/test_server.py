"""With a real Prefect server, worker and schedule."""

import os
import shutil
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta

import yaml

from support.runs import ROOT, cli, keyframes, upload
from support.servers import S3_SECRET, background, free_port, wait_for, web_server


def flow_runs(api, out):
    return [
        each for each in api("flow_runs/filter", sort="START_TIME_ASC") if each["parameters"].get("out") == str(out)
    ]


def ended(api, out):
    return [each for each in flow_runs(api, out) if each["state_type"] in ("COMPLETED", "FAILED", "CRASHED")]


def task_states(api, flow_run, count):
    def states():
        tasks = api("task_runs/filter", flow_runs={"id": {"any_": [flow_run["id"]]}})
        done = [(task["name"], task["state_name"]) for task in tasks if task["state_type"] in ("COMPLETED", "FAILED")]
        return len(done) >= count and Counter(done)

    return wait_for(states)


def report_artifact(api, flow_run):
    return api(
        "artifacts/filter", artifacts={"key": {"any_": ["vsum-report"]}}, flow_runs={"id": {"any_": [flow_run["id"]]}}
    )[0]["data"]


def test_the_server_shows_cached_stages_failures_and_the_report_but_no_credentials(api, archive, bucket, prefect_home):
    (archive / "[x](y) <b>|.mp4").write_bytes(b"")
    source, dest = upload(archive, f"{bucket}/in"), f"{bucket}/out"
    cli("run", source, "--out", dest, status=1)
    quiet = cli("run", source, "--out", dest, "--include", "a.mp4", "--set", "select.quality_weight=1")
    first, second = flow_runs(api, dest)
    assert (first["state_type"], second["state_type"]) == ("FAILED", "COMPLETED")
    assert "| &#91;x&#93;(y) &#60;b&#62;&#124;.mp4 | decode | the file is empty |" in report_artifact(api, first)
    assert task_states(api, first, 34)["decode", "Failed"] == 1
    cached = [(stage, "Cached") for stage in ("decode", "features", "skim", "describe", "segment", "cluster")]
    assert task_states(api, second, 12) == Counter(
        cached + [(name, "Completed") for name in ("plan", "catalog", "a.mp4", "select", "export", "render")]
    )
    assert "prefect" not in quiet.stderr.lower()
    assert not any(S3_SECRET.encode() in file.read_bytes() for file in prefect_home.glob("prefect.db*"))


def test_a_signature_is_no_parameter_and_a_traceback_is_in_the_log(api, odd, archive, out, prefect_home):
    with web_server(archive, query="sig=hunter2") as server:
        cli("run", f"{server.url}/a.mp4?sig=hunter2", "--out", out, "--method", "buggy", status=1)
    (flow_run,) = flow_runs(api, out)
    assert flow_run["parameters"]["sources"] == [f"{server.url}/a.mp4?***"]
    logs = api("logs/filter", logs={"flow_run_id": {"any_": [flow_run["id"]]}})
    assert any("in read_weights" in each["message"] for each in logs)
    assert not any(b"hunter2" in file.read_bytes() for file in prefect_home.glob("prefect.db*"))


def test_a_server_that_cannot_be_reached_or_is_missing_is_named(archive, out):
    dead = {"PREFECT_API_URL": f"http://127.0.0.1:{free_port()}/api", "PREFECT_CLIENT_MAX_RETRIES": "0"}
    assert "cannot reach the Prefect server" in cli("run", archive, "--out", out, env=dead, status=2).stderr
    assert "prefect server start" in cli("serve", archive, "--out", out, status=2).stderr
    assert "schedule is wrong" in cli("serve", archive, "--out", out, "--timezone", "Mars/Base", status=2).stderr


def test_a_schedule_fires_and_the_next_run_does_only_the_new_video(api, archive, out, tmp_path):
    env = os.environ | {"VSUM_SOURCE": str(archive), "VSUM_DEST": str(out), "PREFECT_WORKER_QUERY_SECONDS": "1"}

    def prefect(*arguments):
        subprocess.run(
            [sys.executable, "-m", "prefect", "--no-prompt", *arguments], env=env, cwd=tmp_path, check=True, timeout=200
        )

    shutil.copytree(ROOT / "deployments", tmp_path / "deployments")
    worker = yaml.safe_load((ROOT / "infra/compose.yaml").read_text())["services"]["worker"]["command"]
    assert (
        worker
        == yaml.safe_load((ROOT / "infra/kubernetes/worker.yaml").read_text())["spec"]["template"]["spec"][
            "containers"
        ][0]["command"]
    )
    with background(*worker, env=env, cwd=tmp_path, log=tmp_path / "worker.log"):
        wait_for(lambda: api("work_pools/filter"))
        prefect("deploy", "--prefect-file", "deployments/prefect.yaml", "--all")
        deployments = {each["name"]: each for each in api("deployments/filter")}
        for each in (deployments[name] for name in ("nightly", "batch", "rerun")):
            assert (each["global_concurrency_limit"]["limit"], each["concurrency_options"]["collision_strategy"]) == (
                1,
                "CANCEL_NEW",
            )
        form = deployments["rerun"]["parameter_openapi_schema"]["definitions"]
        assert form["Segment"]["properties"]["penalty"]["anyOf"][0] == {"type": "number", "minimum": 0}
        assert "caller" not in deployments["rerun"]["parameter_openapi_schema"]["properties"]

        def next_night():
            """A schedule that comes due a moment from now."""
            due, before = datetime.now(UTC) + timedelta(seconds=8), len(ended(api, out))
            schedules = [{"schedule": {"interval": 86400, "anchor_date": due.isoformat()}, "slug": str(before)}]
            api(f"deployments/{deployments['nightly']['id']}/schedules", schedules)
            flow_run = wait_for(lambda: ended(api, out)[before:])[0]
            assert (flow_run["state_type"], flow_run["auto_scheduled"]) == ("COMPLETED", True)
            return flow_run

        next_night()
        prefect(
            "deployment", "run", "vsum/rerun", "--param", 'settings={"keyframes": 1}', "--param", 'include=["*.mp4"]'
        )
        assert wait_for(lambda: ended(api, out)[1:])[0]["state_type"] == "COMPLETED"
        shutil.copy(archive / "a.mp4", archive / "new.mp4")
        second = next_night()
    assert ("new.mp4", "Completed") in (states := task_states(api, second, 12))
    assert states.total() == 12
    assert "| summarized | 1 |\n| up_to_date | 3 |" in report_artifact(api, second)
    assert [len(frames) for frames in keyframes(out).values()] == [1, 2, 1, 1]


def test_serve_schedules_the_flow_and_carries_out_its_runs(api, archive, out, tmp_path):
    command = (
        "vsum",
        "serve",
        "archive",
        "--out",
        "out",
        "--cron",
        "30 3 * * *",
        "--timezone",
        "Europe/Paris",
        "--name",
        "mine",
    )
    with background(*command, "--keyframes", 2, cwd=tmp_path, env=os.environ | {"PREFECT_RUNNER_POLL_FREQUENCY": "1"}):
        (deployment,) = wait_for(lambda: api("deployments/filter", deployments={"name": {"any_": ["mine"]}}))
        api(f"deployments/{deployment['id']}/create_flow_run")
        assert wait_for(lambda: ended(api, out))[0]["state_type"] == "COMPLETED"
    assert deployment["schedules"][0]["schedule"] == {"cron": "30 3 * * *", "timezone": "Europe/Paris", "day_or": True}
    assert deployment["global_concurrency_limit"]["limit"] == 1
    assert [len(frames) for frames in keyframes(out).values()] == [2] * 3
