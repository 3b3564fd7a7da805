"""Running vsum, and reading what it wrote."""

import hashlib
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from vsum_core.archive.plan import make_plan
from vsum_core.archive.request import Request
from vsum_core.archive.run import run_here
from vsum_core.settings.config import Config, Scope
from vsum_core.storage import open_store

ROOT = Path(__file__).parents[2]
VSUM = [str(Path(sys.executable).parent / "vsum")]


def cli(*arguments, status=0, env=None, **options):
    """The real command. It shows no traceback unasked."""
    done = subprocess.run(
        [*VSUM, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=300,
        env=os.environ | (env or {}),
        **options,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr or "--verbose" in arguments
    return done


def report_of(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)


def start(*arguments, env=None):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [*VSUM, *map(str, arguments)], env=os.environ | (env or {}), start_new_session=True, **pipes
    )


@contextmanager
def browsing(dest, *options, env=None):
    process = start("browse", dest, "--no-open", *options, env=env)
    try:
        yield re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline() or process.stderr.read())[0]
    finally:
        process.terminate()
        assert "Traceback" not in process.communicate(timeout=20)[1]


def plan(sources, out, settings=None, include=(), exclude=(), **options):
    sources = tuple(map(str, sources if isinstance(sources, list) else [sources]))
    config, scope = Config.from_tables(settings or {}), Scope(include, exclude)
    return make_plan(Request(sources, str(out), config, scope=scope, **options))


def run(*arguments, **options):
    """A whole run in this process, which spares a test Prefect's start."""
    return run_here(plan(*arguments, **options))


def counts(report):
    videos = report["videos"] if isinstance(report, dict) else report.videos
    return {name: count for name, count in videos.items() if count}


def computed(report):
    return [stage for stage, totals in report.stages.items() if totals.computed]


def outputs(out):
    """Every file under videos/, by name, with a hash of its content."""
    store = open_store(str(out))
    return {entry.name: hashlib.sha256(store.read(entry.name)).hexdigest() for entry in store.list("videos")}


def keyframes(out):
    """Each video's keyframes, having checked that their stills are there and whole."""
    store, found = open_store(str(out)), {}
    for entry in store.list("videos"):
        if entry.name.endswith("/summary.json"):
            folder = entry.name.removesuffix("/summary.json")
            found[folder.removeprefix("videos/")] = frames = json.loads(store.read(entry.name))["keyframes"]
            for frame in frames:
                assert hashlib.sha256(store.read(f"{folder}/{frame['image']}")).hexdigest()[:10] in frame["image"]
    return dict(sorted(found.items()))


def upload(folder, prefix):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    for path in files:
        open_store(prefix).write(str(path.relative_to(folder)), path.read_bytes())
    return prefix
