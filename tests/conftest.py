import os
import shutil
import subprocess
import sys
import uuid
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from support import browsers, servers
from support.runs import ROOT, cli
from support.videos import write_video
from vsum_core.errors import VsumError
from vsum_core.features.embedding import Model, fetch

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """No test sees the user's Prefect or cloud settings, or asks a metadata service for any."""
    home = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(("PREFECT_", "AWS_", "AZURE_", "FSSPEC_", "GOOGLE_"))]:
        del os.environ[name]
    os.environ.update(
        PREFECT_HOME=str(home / "prefect"),
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
        PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS="120",
        DO_NOT_TRACK="1",
        SE_OFFLINE="true",
        NO_GCE_CHECK="true",
        GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT="false",  # it asks Google about a bucket over gRPC, whatever the endpoint
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=str(home / "none"),
        AWS_SHARED_CREDENTIALS_FILE=str(home / "none"),
        AWS_ACCESS_KEY_ID=servers.S3_KEY,
        AWS_SECRET_ACCESS_KEY=servers.S3_SECRET,
        AWS_DEFAULT_REGION="us-east-1",
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{servers.free_port()}",
    )


@pytest.fixture(scope="session")
def s3_server(_own_environment, tmp_path_factory):
    with servers.s3_server(tmp_path_factory.mktemp("s3"), os.environ["AWS_ENDPOINT_URL"]) as server:
        yield server


@pytest.fixture
def bucket(s3_server):
    """An empty prefix."""
    return f"s3://{servers.BUCKET}/{uuid.uuid4().hex[:8]}"


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Three videos, of three, two and four scenes."""
    folder = tmp_path_factory.mktemp("clips")
    for name, scenes in {"a.mp4": (0, 1, 2), "b.MKV": (3, 4), "trips/c.mp4": (5, 0, 3, 1)}.items():
        write_video(folder / name, [(scene, 7) for scene in scenes])
    return folder


@pytest.fixture
def archive(clips, tmp_path):
    return Path(shutil.copytree(clips, tmp_path / "archive"))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="session")
def model():
    """The default model's folder."""
    try:
        return fetch(Model())
    except VsumError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def searchable(model, clips, tmp_path_factory):
    """A DEST of the clips, and one more of a cat and a rocket, which was shot in 2020."""
    videos = shutil.copytree(clips, tmp_path_factory.mktemp("searchable") / "in")
    os.utime(write_video(videos / "trips/old <b>.avi", [(3, 6), (2, 6)], "mpeg4"), (1.6e9, 1.6e9))
    cli("run", videos, "--out", videos.parent / "out", "--searchable", "--keyframes", 2, "--save")
    return videos.parent / "out"


@pytest.fixture(scope="module")
def _browsers():
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(browsers.launch(name)))


@pytest.fixture
def browser(_browsers, request):
    return _browsers(getattr(request, "param", "chromium"))


@pytest.fixture
def page(browser):
    """A new tab, in which no script may fail and no alert open."""
    first = browser.current_window_handle
    browser.switch_to.new_window("tab")
    yield (page := browsers.Page(browser))
    faults = page.evaluate("sessionStorage.faults")
    browser.close()
    browser.switch_to.window(first)
    assert not faults


@pytest.fixture(scope="session")
def otio():
    return pytest.importorskip("opentimelineio")


@pytest.fixture(scope="session")
def data():
    """Real footage and people's picks, which are not part of the project."""
    if not (folder := os.environ.get("VSUM_TEST_DATA")):
        pytest.skip("VSUM_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def _example_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    package = shutil.copytree(ROOT / "examples/plugin", folder / "package")
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--target", folder / "site", package], check=True
    )
    return folder / "site"


@pytest.fixture
def example_plugin(_example_site, monkeypatch):
    """examples/plugin, installed for the processes that are started after this."""
    monkeypatch.setenv("PYTHONPATH", str(_example_site))


@pytest.fixture
def odd(tmp_path, monkeypatch):
    """support/odd.py as an installed package."""
    (info := tmp_path / "site/odd-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: odd\nVersion: 1\n")
    shutil.copy(ROOT / "tests/support/odd.ini", info / "entry_points.txt")
    monkeypatch.setenv("PYTHONPATH", str(info.parent))
    return Path(shutil.copy(ROOT / "tests/support/odd.py", info.parent))
