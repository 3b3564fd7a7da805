"""Stores other than a disk and the default S3 server, each against an emulator or a real server on loopback."""

import re
import shutil

import pytest

from support import servers
from support.runs import ROOT, cli, counts, keyframes, outputs, report_of, run, upload
from vsum_core.archive.prune import plan_pruning
from vsum_core.errors import StorageError, UsageError
from vsum_core.storage import open_store
from vsum_core.storage.options import StorageOptions


@pytest.fixture(params=["gs", "az", "ftp"])
def remote(request, tmp_path, monkeypatch):
    """An empty location. The environment says how to reach it."""
    if request.param == "az" and not shutil.which("azurite-blob"):
        pytest.skip("azurite-blob is not on the PATH")
    (tmp_path / "server").mkdir()
    with getattr(servers, f"{request.param}_server")(tmp_path / "server") as (url, env):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        yield url


def test_any_store_is_a_source_and_a_dest_and_gives_what_a_disk_does(remote, archive, out):
    (archive / "a.mp4").rename(archive / "[a] é#1+%20.mp4")
    run(archive, out)
    source, dest = upload(archive, f"{remote}/in"), f"{remote}/in/out"
    assert counts(report_of("run", source, "--out", dest)) == {"summarized": 3}
    assert keyframes(dest) == keyframes(out)
    assert counts(run(source, dest)) == {"up_to_date": 3}
    before = outputs(dest)
    run(f"{source}/*.MKV", dest, {"keyframes": 1})
    open_store(source).write("trips/c.mp4", (archive / "trips/c.mp4").read_bytes() + b"\0" * 8)
    assert counts(run(source, dest)) == {"summarized": 2, "up_to_date": 1}
    assert outputs(dest).keys() == before.keys()
    open_store(source).delete(["b.MKV"])
    plan_pruning(dest, gone=True).carry_out()
    assert sorted(keyframes(dest)) == ["[a] é#1+%20.mp4", "trips/c.mp4"]


@pytest.mark.parametrize(("url", "package"), [("gs://b/x", "gcsfs"), ("az://b/x", "adlfs"), ("sftp://b/x", "paramiko")])
def test_a_missing_package_is_named(tmp_path, out, url, package):
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules[{package!r}] = None")
    done = cli("run", url, "--out", out, env={"PYTHONPATH": str(tmp_path)}, status=2)
    assert f"pip install {package}" in done.stderr


@pytest.mark.parametrize("sends_ranges", [True, False])
def test_a_signed_web_address_is_a_source_and_its_signature_is_stored_nowhere(archive, out, tmp_path, sends_ranges):
    run(archive, tmp_path / "disk")
    (archive / "a.mp4").rename(archive / "my a.mp4")
    with servers.web_server(archive, sends_ranges=sends_ranges, query="sig=hunter2") as server:
        url = f"{server.url}/my%20a.mp4?sig=hunter2"
        cli("run", url, "--out", out)
        assert keyframes(out) == {"my a.mp4": keyframes(tmp_path / "disk")["a.mp4"]}
        assert counts(run(url, out)) == {"up_to_date": 1}
        assert not any(b"hunter2" in file.read_bytes() for file in out.rglob("*") if file.is_file())
        with pytest.raises(StorageError, match="403") as refused:
            run(url + "x", out)
        assert "hunter2" not in str(refused.value)


def test_a_web_server_is_no_dest_and_has_no_folders(archive, out):
    with servers.web_server(archive) as server:
        with pytest.raises(UsageError, match="not a DEST"):
            run(archive, server.url)
        with pytest.raises(UsageError, match="does not exist"):
            run(f"{server.url}/none.mp4", out)
        with pytest.raises(StorageError, match="give the address of each video"):
            run(f"{server.url}/trips/", out)


def test_a_source_and_a_dest_are_reached_each_in_its_own_way(clips, bucket, s3_server, tmp_path):
    """The source is on another server, which the default credentials are not for."""
    (tmp_path / "credentials").write_text("[lender]\naws_access_key_id = lent-key\naws_secret_access_key = lent-secret")
    env = {"AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "credentials")}
    with servers.s3_server(tmp_path, f"http://127.0.0.1:{servers.free_port()}", is_real=False) as other:
        content = (clips / "a.mp4").read_bytes()
        other.client.put_object(Bucket=servers.BUCKET, Key="lent/a.mp4", Body=content, ACL="public-read")
        for option, expected in (
            ("profile=lender", "Credential=lent-key"),
            ("requester_pays", "x-amz-request-payer"),
            ("anonymous=true", None),
        ):
            with servers.Proxy(other.url) as proxy:
                arguments = f"s3://{servers.BUCKET}/lent", "--out", bucket, "--from-stage", "decode"
                cli("run", *arguments, "--source-option", f"endpoint={proxy.url}", "--source-option", option, env=env)
            assert proxy.heads
            assert all(expected in head if expected else "Authorization" not in head for head in proxy.heads)
    assert len(keyframes(bucket)["a.mp4"]) == 3
    elsewhere = {"AWS_ENDPOINT_URL": other.url, "VSUM_DEST_OPTIONS": f"endpoint={s3_server.url} region=us-east-1"}
    assert report_of("status", bucket, env=elsewhere)["videos"]["summarized"] == 1


@pytest.mark.parametrize(
    "values", [{"key": "hunter2"}, {"endpoint": "http://me:hunter2@host"}, {"anonymous": "hunter2"}]
)
def test_a_secret_is_no_storage_option_and_is_not_repeated(values):
    with pytest.raises(UsageError) as refused:
        StorageOptions.checked(values)
    assert "hunter2" not in str(refused.value)


def test_only_storage_knows_the_kinds_of_store_and_only_its_layout_a_dests_paths():
    files = [file for folder in ("vsum", "vsum_core", "flows", "tasks") for file in (ROOT / folder).rglob("*.py")]
    paths = re.compile(
        r"""["'](videos|runs|cache|compare|keyframes)/|["'](index\.html|catalog\.parquet|summary\.json)["']"""
    )
    assert [file.name for file in files if paths.search(file.read_text())] == ["layout.py"]
    assert {file.parent.name for file in files if re.search("s3://|is_s3", file.read_text())} == {"storage"}
