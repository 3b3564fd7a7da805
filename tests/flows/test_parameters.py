"""The flow does what its parameters say, whoever calls it and whichever server it has."""

import os
import pickle
import subprocess
import sys

import pytest

from support.runs import cli, keyframes, plan
from vsum_core.archive.request import Request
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


def test_a_head_start_for_another_request_is_not_used_and_never_travels(archive, out):
    from vsum.flows.caller import Caller
    from vsum.tasks.pool import EagerPool

    early, other = plan(archive / "a.mp4", out), plan(archive / "a.mp4", out, {"decode.interval_s": 2})
    with EagerPool(1, [early.job(early.only_source())]) as pool:
        caller = Caller(print, early, pool)
        assert caller.make_plan(early.request) is early
        assert caller.make_plan(other.request).request == other.request
        assert pickle.loads(pickle.dumps(caller)).pool is None
        with pool.lease(other.job(other.only_source())) as run_stage:
            run_stage("decode")
    assert list(out.glob(f"cache/*/{other.recipes.of('a.mp4').file('samples')}"))


@pytest.mark.parametrize("quick_on", ["server.QUICK_ON", "()"])
def test_both_temporary_servers_work_whatever_base_path_is_set(archive, out, tmp_path, quick_on):
    script = f"import vsum.cli; from vsum.flows import server; server.QUICK_ON = {quick_on}; vsum.cli.main()"
    env = os.environ | {"PREFECT_SERVER_API_BASE_PATH": "/mine/api", "PREFECT_HOME": str(tmp_path / "home")}
    command = [sys.executable, "-c", script, "run", archive, "--out", out]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    assert (done.returncode, len(done.stderr.splitlines())) == (0, 3), done.stderr
    assert (len(keyframes(out)), (tmp_path / "home/prefect.db").exists()) == (3, quick_on == "()")


def test_the_quick_server_is_for_the_prefect_that_is_tested():
    import prefect

    from vsum.flows.server import QUICK_ON

    assert prefect.__version__ in QUICK_ON


def test_sources_that_prefect_could_not_store_are_all_taken(archive, out):
    odd = (archive / "a.mp4").rename(archive / os.fsdecode(b"caf\xe9.mp4"))
    cli("run", *[f"{archive}/{'./' * 500}b.MKV"] * 600, odd, "--out", out)
    assert sorted(keyframes(out)) == ["b.MKV", odd.name]
