"""Time each feature through each interface, and a very large archive's upkeep, for docs/speed.md.

./dev python benchmarks/interfaces.py SMALL LARGE --work FOLDER [--only TABLE ...]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import httpx
from measure import python, s3, timed, videos_in, vsum
from simulate import simulate_archive
from support import browsers, servers
from support.runs import ROOT, VSUM, browsing
from tables import mebibytes, table

from vsum_core.storage import layout

_RUNS = {
    "storyboards": {},
    "a plug-in's method": {"method": "example"},
    "with shot lists": {"render.formats": ["sheet", "html", "shots"]},
    "searchable": {"searchable": True},  # last, for the commands that follow
}
_SUMMARIZE = """
import json, sys, vsum
for video in sys.argv[3:]:
    vsum.summarize(video, sys.argv[1], settings=json.loads(sys.argv[2]))
"""
_FLOW = """
import json, sys
from vsum.flows import summarize_archive
summarize_archive(sys.argv[3:], sys.argv[1], settings=json.loads(sys.argv[2]))
"""
_QUERY = "a person walks past"


def time_run(source, out, settings, with_server):
    """Through the command, Python and the flow."""
    options = [part for name, value in settings.items() for part in ("--set", f"{name}={json.dumps(value)}")]
    yield vsum("run", source, *options, out=out).seconds
    for script, sources, env in (_SUMMARIZE, videos_in(source), {}), (_FLOW, [source], with_server):
        shutil.rmtree(out)
        yield python(script, out, json.dumps(settings), *sources, env=env).seconds


def time_features(out):
    yield timed(*VSUM, "features", out, "moments", "--to", out.with_suffix(".parquet"), "--json").seconds
    for artifact in out.glob("cache/*/features.moments.*"):
        artifact.unlink()
    yield python("import sys, vsum; vsum.features(sys.argv[1], 'moments')", out).seconds


def time_search(out):
    yield timed(*VSUM, "search", out, _QUERY, "--json").seconds
    yield python("import sys, vsum; vsum.search(*sys.argv[1:])", out, _QUERY).seconds


def time_copies(out):
    yield timed(*VSUM, "copies", out, "--json").seconds


def time_browsing(out):
    started = time.perf_counter()
    with browsing(out) as url:
        httpx.get(url).raise_for_status()
        yield time.perf_counter() - started


def interfaces(small, large, work):
    def cells(*times_s):
        pairs = [f"{small_s:.1f} / {large_s:.1f}" for small_s, large_s in zip(*map(list, times_s), strict=True)]
        return pairs + [""] * (3 - len(pairs))

    plugin = shutil.copytree(ROOT / "examples/plugin", work / "plugin", dirs_exist_ok=True)
    subprocess.run([sys.executable, "-m", "pip", "install", "-qU", "--target", work / "site", plugin], check=True)
    (work / "prefect").mkdir(exist_ok=True)
    os.environ.update(PYTHONPATH=str(work / "site"), PREFECT_SERVER_ANALYTICS_ENABLED="false")
    outs = {small: work / "small", large: work / "large"}
    later = {"`features`": time_features, "`search`": time_search, "`copies`": time_copies, "`browse`": time_browsing}
    with (
        table("interfaces", "Seconds, small / large", "Command", "Python", "Flow") as row,
        servers.prefect_server(work / "prefect") as url,
    ):
        for name, settings in _RUNS.items():
            row(name, *cells(*(time_run(*each, settings, {"PREFECT_API_URL": url}) for each in outs.items())))
        for name, work_on in later.items():
            row(name, *cells(*map(work_on, outs.values())))


def upkeep(small, large, work):
    with (
        table("upkeep", "With 100,000 videos", "Seconds", "Largest process") as row,
        s3(work),
        simulate_archive(videos_in(small)[0], work, 100_000) as (source, dest, env),
    ):
        commands = {
            "a run that writes the catalog and the archive's page": ("run", source, "--out", dest),
            "a run with nothing new": ("run", source, "--out", dest),
            "`status`": ("status", dest),
            "`prune`": ("prune", dest),
        }
        for name, command in commands.items():
            result = timed(*VSUM, *command, "--json", env=env)
            row(name, f"{result.seconds:.1f}", mebibytes(result.peak_bytes))
        started = time.perf_counter()
        with browsing(dest, env=env) as url:
            row("`browse`, until it listens", f"{time.perf_counter() - started:.1f}", "")
            with browsers.launch("chromium") as browser:
                started = time.perf_counter()
                browser.get(f"{url}/{layout.INDEX}")
                row("the archive's page, in Chromium", f"{time.perf_counter() - started:.1f}", "")


if __name__ == "__main__":
    by_name = {each.__name__: each for each in (interfaces, upkeep)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("small", "large"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=by_name, default=by_name)
    only = (arguments := vars(parser.parse_args())).pop("only")
    arguments["work"].mkdir(exist_ok=True)
    for name in only:
        by_name[name](**arguments)
