"""The manual stays true: its examples run, its links lead somewhere, and its generated pages are current."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from support.runs import ROOT, keyframes, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/README.md"]


def blocks(language):
    """Fenced as `sh` or `python`, an example runs here. Those that need a server are fenced as `console`."""
    found = ((page, re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)) for page in PAGES)
    return [pytest.param(codes, id=page.name) for page, codes in found if codes]


@pytest.fixture
def in_a_checkout(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    return lambda *command: subprocess.run(command, cwd=tmp_path, env=env, check=True, timeout=300)


@pytest.mark.parametrize("codes", blocks("python"))
def test_python_examples_run(in_a_checkout, tmp_path, codes):
    in_a_checkout(sys.executable, "-c", "\n".join(codes))
    assert keyframes(tmp_path / "out")


@pytest.mark.parametrize("codes", blocks("sh"))
def test_shell_examples_run(in_a_checkout, tmp_path, codes):
    script = "\n".join(codes).replace("./dev pytest -n 2", "true").replace("./dev ", "")
    in_a_checkout("bash", "-e", "-c", script)
    assert "gallery.mp4" in keyframes(tmp_path / "out")


@pytest.mark.parametrize("codes", blocks("sql"))
def test_queries_run(tmp_path, monkeypatch, codes):
    run(ROOT / "examples/videos", tmp_path / "out")
    monkeypatch.chdir(tmp_path)
    assert all(duckdb.execute(code).fetchall() for code in codes)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_generated_pages_are_current():
    generated = runpy.run_path(str(ROOT / "scripts/update_docs.py"))["generated"]()
    assert generated == {name: (ROOT / "docs" / name).read_text() for name in generated}


def test_the_image_is_pinned_and_not_root_and_ports_are_on_loopback():
    dockerfile, compose = ((ROOT / "infra" / name).read_text() for name in ("Dockerfile", "compose.yaml"))
    assert re.search(r"^FROM python:\d+\.\d+\.\d+", dockerfile, re.MULTILINE)
    assert re.findall(r"^USER (.*)", dockerfile, re.MULTILINE) == ["10001"]
    assert all(
        (ROOT / path).exists()
        for line in re.findall(r"^COPY (.*) \S+$", dockerfile, re.MULTILINE)
        for path in line.split()
    )
    assert {port.split(":")[0] for port in re.findall(r'ports: \["(.*)"\]', compose)} == {"127.0.0.1"}


def test_the_s3_policy_cannot_change_a_source():
    statements = json.loads((ROOT / "infra/s3-policy.json").read_text())["Statement"]
    assert {each["Action"] for each in statements if "SOURCE" in str(each["Resource"])} == {
        "s3:ListBucket",
        "s3:GetObject",
        "kms:Decrypt",
    }
