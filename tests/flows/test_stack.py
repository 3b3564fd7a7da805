"""The commands of infra/compose.yaml, run natively on loopback, with the deployments and the automations."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import botocore.session
import httpx
import psutil
import pytest
import yaml

from support.runs import ROOT, keyframes, upload
from support.servers import BUCKET, S3_KEY, S3_SECRET, background, free_port, wait_for

SERVICES = yaml.safe_load((ROOT / "infra/compose.yaml").read_text())["services"]
SECRETS = {"DB_PASSWORD": "pass0123", "PREFECT_AUTH": "admin:pass4567", "S3_KEY": S3_KEY, "S3_SECRET": S3_SECRET}

needs_programs = pytest.mark.skipif(
    not all(map(shutil.which, ("postgres", "weed", "socat"))), reason="needs PostgreSQL, SeaweedFS and socat"
)


def test_one_service_builds_the_image_and_the_others_wait_for_it():
    users = {name: each for name, each in SERVICES.items() if each["image"].startswith("vsum:")}
    (builder,) = (name for name, each in users.items() if "build" in each)
    assert all(builder in each["depends_on"] for name, each in users.items() if name != builder)


@contextmanager
def postgres(port):
    """As its image sets it up. It refuses to run as root, and pytest's folders are closed to others."""
    user = "nobody" if os.getuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        with open(f"{folder}/password", "w") as file:
            file.write(SECRETS["DB_PASSWORD"])
        setup = "initdb", f"--pgdata={folder}/data", "--username=prefect", f"--pwfile={folder}/password", "--auth=md5"
        subprocess.run([*setup, "--no-sync", "-E", "UTF8"], user=user, cwd=folder, check=True, capture_output=True)
        address = "-h", "127.0.0.1", "-p", str(port)
        with background("postgres", "-D", f"{folder}/data", *address, "-k", folder, user=user, cwd=folder):
            check = SERVICES["database"]["healthcheck"]["test"][1:]
            wait_for(lambda: subprocess.run([*check, *address], capture_output=True).returncode == 0)
            password = os.environ | {"PGPASSWORD": SECRETS["DB_PASSWORD"]}
            subprocess.run(["createdb", *address, "-U", "prefect", "prefect"], env=password, check=True)
            yield


@contextmanager
def inbox():
    """A web hook, which keeps what is posted to it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(204)
            self.end_headers()

    messages = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", messages
        server.shutdown()


@pytest.fixture
def stack(tmp_path, monkeypatch):
    ports = {name: str(free_port()) for name in ("4200", "8333", "8334", "5432")}
    native = {"0.0.0.0": "127.0.0.1", "@database": "@127.0.0.1:5432", "//prefect:4": "//127.0.0.1:4"}
    native |= {"//s3:": "//127.0.0.1:", "/home/vsum": str(tmp_path), "=/data": f"={tmp_path}"}

    def localized(text):
        for old, new in native.items():
            text = text.replace(old, new)
        text = re.sub(r"(?:^|(?<=[:=]))(4200|833[34]|5432)\b", lambda found: ports[found[0]], text)
        return re.sub(r"\$\{VSUM_(\w+):\?[^}]*}", lambda found: SECRETS[found[1]], text)

    def environment(name):
        own = {key: localized(value) for key, value in SERVICES[name].get("environment", {}).items()}
        return os.environ | own | {"PREFECT_HOME": str(tmp_path / name)}

    def start(name, *more, program=(), **env):
        command = *program, *map(localized, SERVICES[name]["command"]), *more
        return background(*command, env=environment(name) | env, cwd=tmp_path, log=tmp_path / f"{name}.log")

    def has_bucket():
        with suppress(Exception):
            client.create_bucket(Bucket=BUCKET)
        with suppress(Exception):
            return client.put_object(Bucket=BUCKET, Key="ready", Body=b"x" * 5000)

    for name in ("AWS_ENDPOINT_URL", "PREFECT_API_URL", "PREFECT_API_AUTH_STRING"):
        monkeypatch.setenv(name, environment("worker")[name])
    client = botocore.session.Session().create_client("s3")
    inner = [f"-{part}.port{kind}={free_port()}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
    with ExitStack() as running:
        running.enter_context(postgres(ports["5432"]))
        weed = running.enter_context(start("s3", *inner, f"-s3.port.grpc={free_port()}", program=["weed"]))
        running.enter_context(start("s3-door", program=["socat"]))
        quick = {"PREFECT_SERVER_SERVICES_LATE_RUNS_AFTER_SECONDS": "PT1S", "PREFECT_SERVER_UI_ENABLED": "false"}
        running.enter_context(start("prefect", **quick))
        wait_for(has_bucket)
        check = [sys.executable, *map(localized, SERVICES["prefect"]["healthcheck"]["test"][2:])]
        wait_for(lambda: subprocess.run(check, capture_output=True).returncode == 0)
        yield SimpleNamespace(start=start, weed=weed)


def api(path, **fields):
    user = tuple(SECRETS["PREFECT_AUTH"].split(":"))
    return httpx.post(f"{os.environ['PREFECT_API_URL']}/{path}", json=fields, auth=user).raise_for_status().json()


@needs_programs
def test_the_stack_summarizes_and_someone_is_told_of_a_failure_a_dead_worker_and_no_worker(stack, archive, tmp_path):
    def python(*arguments):
        env = os.environ | {"VSUM_SOURCE": f"s3://{BUCKET}/in", "VSUM_DEST": f"s3://{BUCKET}/out"}
        return subprocess.check_output([sys.executable, *arguments], env=env, cwd=tmp_path, text=True, timeout=200)

    def events(prefix, flow_run=None):
        which = {"resource": {"id": [f"prefect.flow-run.{flow_run['id']}"]}} if flow_run else {}
        return api("events/filter", filter={"event": {"prefix": [prefix]}, **which})["events"]

    assert "0.0.0.0" not in " ".join(SERVICES["s3"]["command"])
    listening = {each.laddr.ip for each in psutil.Process(stack.weed.pid).net_connections() if each.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    assert httpx.get(f"{os.environ['AWS_ENDPOINT_URL']}/{BUCKET}/ready").status_code == 403
    assert httpx.post(f"{os.environ['PREFECT_API_URL']}/flows/filter").status_code == 401

    (archive / "bad.mp4").write_bytes(b"")
    upload(archive, f"s3://{BUCKET}/in")
    shutil.copytree(ROOT / "deployments", tmp_path / "deployments")
    with inbox() as (url, messages), socket.create_server(("127.0.0.1", 0)) as mute:
        with stack.start("worker", PREFECT_WORKER_QUERY_SECONDS="1") as worker:
            hook = f"CustomWebhookNotificationBlock(name='a', url={url!r}, json_data={{'text': '{{{{body}}}}'}})"
            block = python("-c", f"from prefect.blocks.notifications import *; print({hook}.save('alerts'))").strip()
            text = (ROOT / "deployments/automations.yaml").read_text().replace("NOTIFICATION-BLOCK-ID", block)
            (tmp_path / "quick.yaml").write_text(text.replace("within: 600", "within: 35").replace("900", "10"))
            python("-m", "prefect", "automation", "create", "--from-file", "quick.yaml")
            wait_for(lambda: api("work_pools/filter"))
            python("-m", "prefect", "--no-prompt", "deploy", "--prefect-file", "deployments/prefect.yaml", "--all")
            runs = {each["name"]: f"deployments/{each['id']}/create_flow_run" for each in api("deployments/filter")}

            failed = api(runs["batch"])
            assert "is Failed: 3 summarized, 1 failed" in wait_for(lambda: messages)[0]
            assert len(keyframes(f"s3://{BUCKET}/out")) == 3
            told = wait_for(lambda: len(found := events("vsum.video")) == 4 and found)
            by_video = {each["payload"]["video"]: each for each in told}
            assert by_video["bad.mp4"]["event"] == "vsum.video.failed"
            assert by_video["a.mp4"]["payload"]["summary"] == f"s3://{BUCKET}/out/videos/a.mp4/summary.json"

            doomed = api(runs["batch"], parameters={"sources": [f"http://127.0.0.1:{mute.getsockname()[1]}/a.mp4"]})
            wait_for(lambda: events("prefect.flow-run.heartbeat", doomed))
            for process in [psutil.Process(worker.pid), *psutil.Process(worker.pid).children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        orphan = api(runs["rerun"])
        wait_for(lambda: len(messages) >= 3)
    assert sorted(messages[1:]) == sorted(
        [
            f"No worker has taken {orphan['name']}.",
            f"{doomed['name']} is Crashed: No heartbeat came, so its worker or its machine has died.",
        ]
    )
    assert not events("prefect.flow-run.Crashed", failed)
