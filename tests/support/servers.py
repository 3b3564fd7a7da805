"""Real servers on loopback."""

import asyncio
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import botocore.session
import httpx
from botocore.config import Config

S3_KEY, S3_SECRET, BUCKET = "vsum-test-key", "vsum-test-secret-0123456789", "archive"


def free_port():
    """Below the range that the system hands out, so that nothing takes it by chance before it is used."""
    while True:
        with (
            suppress(OSError),
            socket.create_server(("127.0.0.1", random.SystemRandom().randrange(20000, 30000))) as probe,
        ):
            return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


@contextmanager
def background(*command, log=None, **options):
    """A process, which is ended with all its children."""
    program = shutil.which(command[0], path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    with open(log or os.devnull, "w") as output:
        process = subprocess.Popen(
            [program, *map(str, command[1:])], stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def s3_server(folder, url):
    """SeaweedFS if it is on the PATH, and otherwise moto, which takes any credentials."""
    port, is_real = urlsplit(url).port, bool(shutil.which("weed"))
    if is_real:
        keys = [{"accessKey": S3_KEY, "secretKey": S3_SECRET}]
        (folder / "s3.json").write_text(
            json.dumps({"identities": [{"name": "vsum", "credentials": keys, "actions": ["Admin"]}]})
        )
        ports = [
            f"-{part}.port{kind}={free_port()}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")
        ]
        command = ["weed", "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", *ports, "-volume.max=64"]
        command += ["-master.volumeSizeLimitMB=2000", "-master.telemetry=false", "-s3", f"-s3.port={port}"]
        command += [f"-s3.port.grpc={free_port()}", "-s3.port.iceberg=0", f"-s3.config={folder}/s3.json"]
    else:
        command = ["moto_server", "--host", "127.0.0.1", "--port", port]
    config = Config(retries={"max_attempts": 0}, read_timeout=20)
    client = botocore.session.Session().create_client(
        "s3", "us-east-1", None, False, None, url, S3_KEY, S3_SECRET, config=config
    )

    def is_ready():
        with suppress(Exception):
            client.create_bucket(Bucket=BUCKET)
        with suppress(Exception):
            return client.put_object(Bucket=BUCKET, Key="ready", Body=b"x" * 5000)

    with background(*command, log=folder / "log", cwd=folder):
        wait_for(is_ready)
        yield SimpleNamespace(url=url, client=client, checks_keys=is_real)


@contextmanager
def prefect_server(folder):
    """Yields the API's URL."""
    port = free_port()
    url = f"http://127.0.0.1:{port}/api"
    env = os.environ | {"PREFECT_HOME": str(folder), "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "2"}

    def is_ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health").is_success

    with background(
        "prefect", "server", "start", "--host", "127.0.0.1", "--port", port, "--no-ui", env=env, log=folder / "log"
    ):
        wait_for(is_ready)
        yield url


class Proxy:
    """Stands before an HTTP server. `fault` is asked about each request, and may return "reset" or a status."""

    def __init__(self, target, fault=lambda request: None, delay_s=0):
        self.fault, self.requests = fault, []
        self._target, self._delay_s, self._port = urlsplit(target).port, delay_s, free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self._loop, self._writers = asyncio.new_event_loop(), set()

    def __enter__(self):
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    def start(self):
        serving = asyncio.start_server(self._serve, "127.0.0.1", self._port)
        self._server = asyncio.run_coroutine_threadsafe(serving, self._loop).result()

    def stop(self):
        """Drop every connection, and refuse new ones."""
        self._loop.call_soon_threadsafe(self._server.close)
        self._loop.call_soon_threadsafe(lambda: [writer.transport.abort() for writer in list(self._writers)])

    async def _serve(self, reader, writer):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._target, limit=1 << 20)
        self._writers.add(writer)

        async def answer():
            with suppress(OSError):
                while chunk := await from_server.read(1 << 20):
                    writer.write(chunk)
                    await writer.drain()
            writer.close()

        answering = asyncio.ensure_future(answer())
        with suppress(OSError):
            while chunk := await reader.read(1 << 20):
                if chunk.startswith((b"GET /", b"PUT /", b"HEAD /", b"POST /", b"DELETE /")):
                    self.requests.append(request := chunk.split(b"\r\n")[0].decode())
                    await asyncio.sleep(self._delay_s)
                    if (fault := self.fault(request)) == "reset":
                        writer.transport.abort()
                    elif fault:
                        writer.write(b"HTTP/1.1 %d Fault\r\nContent-Length: 0\r\nConnection: close\r\n\r\n" % fault)
                    if fault:
                        break
                to_server.write(chunk)
        answering.cancel()
        self._writers.discard(writer)
        to_server.close()
        writer.close()
