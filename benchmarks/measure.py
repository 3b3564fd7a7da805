"""What the benchmarks share: timing whole commands, the peers, and an S3 server."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support.runs import VSUM

# Each peer's command, given a video and a folder. The names of the stills are their times in milliseconds.
_FFMPEG = "ffmpeg", "-nostdin", "-v", "error", "-y"
_AS_STILLS = "-vsync", "vfr", "-enc_time_base", "1/1000", "-frame_pts", "1", "-q:v", "2"
PEERS: dict[str, Callable[[Path, Path], list]] = {
    "PySceneDetect": lambda video, folder: [
        *("scenedetect", "-q", "-b", "pyav", "-i", video, "-o", folder),
        *("detect-adaptive", "save-images", "-n", "1", "-f", "$TIMESTAMP_MS"),
    ],
    "PySceneDetect, listing": lambda video, folder: [
        *("scenedetect", "-q", "-i", video, "-o", folder, "detect-adaptive", "list-scenes", "-s", "-f", "list.csv"),
    ],
    "ffmpeg scene filter": lambda video, folder: [
        *(*_FFMPEG, "-i", video, "-vf", "select='eq(n,0)+gt(scene,0.3)'", *_AS_STILLS, folder / "%d.jpg"),
    ],
    "ffmpeg keyframes + thumbnail": lambda video, folder: [
        *(*_FFMPEG, "-skip_frame", "nokey", "-i", video, "-vf", "thumbnail=10", *_AS_STILLS, folder / "%d.jpg"),
    ],
}


class Timed(NamedTuple):
    seconds: float
    peak_bytes: int  # of the largest process
    report: dict


def videos_in(path):
    return [path] if path.is_file() else sorted(each for each in path.iterdir() if each.suffix not in (".json", ".md"))


def timed(*command, env=None):
    with tempfile.TemporaryFile() as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            list(map(str, command)), stdout=output, stderr=subprocess.DEVNULL, env=os.environ | (env or {})
        )
        with ThreadPoolExecutor(1) as waiter:
            ended = waiter.submit(lambda: (process.wait(), time.perf_counter()))
            while not ended.done():
                with suppress(psutil.Error, OSError, IndexError):
                    for each in [process, *process.children()]:
                        peak = max(
                            peak, 1024 * int(Path(f"/proc/{each.pid}/status").read_text().split("VmHWM:")[1].split()[0])
                        )
                with suppress(TimeoutError):
                    ended.result(0.25)
        status, finished = ended.result()
        assert status == 0, f"{command} exited with {status}"
        output.seek(0)
        return Timed(finished - started, peak, json.loads(output.read() or "{}"))


def vsum(*arguments, out, cold=True, env=None):
    if cold and isinstance(out, Path):
        shutil.rmtree(out, ignore_errors=True)
    return timed(*VSUM, *arguments, "--out", out, "--json", env=env)


def python(script, *arguments, env=None):
    return timed(sys.executable, "-c", script, *arguments, env=env)


def peer(name, source, out):
    """The seconds that a peer takes, on two videos at once. Its stills go to a folder a video."""

    def work_on(video):
        (out / video.stem).mkdir(parents=True)
        subprocess.run(PEERS[name](video, out / video.stem), check=True, capture_output=True)

    shutil.rmtree(out, ignore_errors=True)
    started = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work_on, videos_in(source)))
    return time.perf_counter() - started


@contextmanager
def s3(work):
    """An S3 server on loopback, which this process and its children then use."""
    from support import servers

    url = f"http://127.0.0.1:{servers.free_port()}"
    keys = {"AWS_ACCESS_KEY_ID": servers.S3_KEY, "AWS_SECRET_ACCESS_KEY": servers.S3_SECRET}
    os.environ.update(keys, AWS_ENDPOINT_URL=url, AWS_EC2_METADATA_DISABLED="true", AWS_DEFAULT_REGION="us-east-1")
    with tempfile.TemporaryDirectory(dir=work) as folder, servers.s3_server(Path(folder), url):
        yield url
