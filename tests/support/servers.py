"""Real servers on loopback."""

import asyncio
import base64
import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import botocore.session
import httpx
from botocore.config import Config

S3_KEY, S3_SECRET, BUCKET = "vsum-test-key", "vsum-test-secret-0123456789", "archive"
PUBLIC_BUCKET = "public"  # which anyone may read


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
def s3_server(folder, url, is_real=True):
    """SeaweedFS if it is on the PATH, and otherwise moto, which takes any credentials."""
    port, is_real = urlsplit(url).port, is_real and bool(shutil.which("weed"))
    if is_real:
        keys = [{"accessKey": S3_KEY, "secretKey": S3_SECRET}]
        anyone = {"name": "anonymous", "actions": [f"Read:{PUBLIC_BUCKET}"]}
        (folder / "s3.json").write_text(
            json.dumps({"identities": [{"name": "vsum", "credentials": keys, "actions": ["Admin"]}, anyone]})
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
        client.create_bucket(Bucket=PUBLIC_BUCKET)
        if not is_real:
            reading = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": "*"}
            client.put_bucket_policy(Bucket=PUBLIC_BUCKET, Policy=json.dumps({"Statement": [reading]}))
        yield SimpleNamespace(url=url, client=client, checks_keys=is_real)


@contextmanager
def _listening(folder, *command, **options):
    """`{port}` in the command is a free port, which is yielded once it answers."""

    def answers():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    port = free_port()
    with background(*(word.format(port=port) for word in command), log=folder / "log", cwd=folder, **options):
        wait_for(answers)
        yield port


@contextmanager
def gs_server(folder):
    """Like the next two, it yields a new URL, and the environment in which that is reached."""
    name = f"b{free_port()}"
    command = "gcp-storage-emulator", "start", "--host=127.0.0.1", "--port={port}", "--in-memory"
    with _listening(folder, *command, f"--default-bucket={name}") as port:
        options = json.dumps({"token": "anon", "endpoint_url": f"http://127.0.0.1:{port}"})
        yield f"gs://{name}", {"FSSPEC_GS": options, "STORAGE_EMULATOR_HOST": f"http://127.0.0.1:{port}"}


@contextmanager
def az_server(folder):
    from azure.storage.blob import BlobServiceClient

    name, key = f"c{free_port()}", base64.b64encode(S3_SECRET.encode()).decode()
    command = "azurite-blob", "--blobHost=127.0.0.1", "--blobPort={port}", "--disableTelemetry", "--skipApiVersionCheck"
    with _listening(
        folder, *command, "--inMemoryPersistence", env=os.environ | {"AZURITE_ACCOUNTS": f"vsum:{key}"}
    ) as port:
        text = f"AccountName=vsum;AccountKey={key};BlobEndpoint=http://127.0.0.1:{port}/vsum"
        BlobServiceClient.from_connection_string(text).create_container(name)
        yield f"az://{name}", {"AZURE_STORAGE_CONNECTION_STRING": text}


@contextmanager
def ftp_server(folder):
    with _listening(folder, "python", "-m", "pyftpdlib", "--interface=127.0.0.1", "--port={port}", "--write") as port:
        yield f"ftp://127.0.0.1:{port}/top", {}


@contextmanager
def web_server(folder, sends_ranges=True, query="", headers=None):
    """It refuses a request that lacks the query, and adds the headers to every answer."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if query and urlsplit(self.path).query != query:
                return self.send_error(403)
            if not (sends_ranges and (asked := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")))):
                with suppress(ConnectionError):
                    super().do_GET()
                return None
            whole, start = Path(self.translate_path(self.path)).read_bytes(), int(asked[1])
            content = whole[start : int(asked[2] or len(whole)) + 1]
            self.send_response(206)
            self.send_header("Content-Length", len(content))
            self.send_header("Content-Range", f"bytes {start}-{start + len(content) - 1}/{len(whole)}")
            self.end_headers()
            return self.wfile.write(content)

        def end_headers(self):
            for name, value in (headers or {}).items():
                self.send_header(name, value)
            super().end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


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
        self.fault, self.requests, self.heads = fault, [], []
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
                    self.heads.append(chunk.partition(b"\r\n\r\n")[0].decode())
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
