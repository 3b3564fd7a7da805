"""The flow does what its parameters say, whoever calls it and whichever server it has."""

import os
import pickle

import pytest

from support.runs import cli, keyframes, plan
from support.servers import free_port
from vsum_core.archive.request import Request
from vsum_core.engine.workers import WorkerPool
from vsum_core.settings.config import Config, Rule, Scope
from vsum_core.storage.options import StorageOptions


def test_every_part_of_a_request_reaches_the_flow(monkeypatch):
    from vsum.flows import archive

    config = Config({"keyframes": None, "segment.penalty": 2.0}, (Rule(Scope(("a",), ("b",)), {"render.formats": []}),))
    options = StorageOptions(anonymous=True), StorageOptions(profile="p")
    odd = os.fsdecode(b"caf\xe9")
    request = Request((odd,), odd, config, *[True] * 4, "skim", Scope(("*",), ("x",)), "1/2", 5.0, "list", *options)
    monkeypatch.setattr(archive, "_carry_out", lambda *arguments: arguments[:3])
    flow = archive.summarize_archive
    assert flow.fn(**flow.validate_parameters(archive.parameters(request, 3, "s"))) == (request, 3, "s")
    assert "caller" not in flow.parameters.properties


def test_a_plan_for_another_request_is_not_used_and_the_workers_never_travel(archive, out):
    from vsum.flows.caller import Caller

    early, other = plan(archive / "a.mp4", out), plan(archive / "a.mp4", out, {"decode.interval_s": 2})
    with WorkerPool() as pool:
        caller = Caller(print, early, pool)
        assert caller.make_plan(early.request) is early
        assert caller.make_plan(other.request).request == other.request
        assert pickle.loads(pickle.dumps(caller)).pool is None


def test_with_no_server_a_run_does_not_load_prefect(archive, out, tmp_path):
    done = cli("run", archive, "--out", out, cwd=tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert (len(keyframes(out)), "av" in imported, "prefect" in imported) == (3, True, False)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("home/profiles.toml", 'active = "mine"\n[profiles.mine]\nPREFECT_API_URL = "{}"'),
        ("prefect.toml", '[api]\nurl = "{}"'),
        ("pyproject.toml", '[tool.prefect]\napi.url = "{}"'),
        (".env", "PREFECT_API_URL={}"),
    ],
)
def test_a_server_is_found_wherever_prefect_would_find_it(archive, out, tmp_path, file, text):
    url = f"http://127.0.0.1:{free_port()}/api"
    (tmp_path / "home").mkdir()
    (tmp_path / file).write_text(text.format(url))
    done = cli("run", archive, "--out", out, cwd=tmp_path, env={"PREFECT_HOME": str(tmp_path / "home")}, status=2)
    assert f"cannot reach the Prefect server at {url}" in done.stderr


def test_sources_that_prefect_could_not_store_are_all_taken(api, archive, out):
    odd = (archive / "a.mp4").rename(archive / os.fsdecode(b"caf\xe9.mp4"))
    cli("run", *[f"{archive}/{'./' * 500}b.MKV"] * 600, odd, "--out", out)
    assert sorted(keyframes(out)) == ["b.MKV", odd.name]
