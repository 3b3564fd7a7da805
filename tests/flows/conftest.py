import httpx
import pytest

from support import servers


@pytest.fixture(scope="session")
def prefect_home(tmp_path_factory):
    return tmp_path_factory.mktemp("prefect")


@pytest.fixture(scope="session")
def prefect_url(prefect_home):
    with servers.prefect_server(prefect_home) as url:
        yield url


@pytest.fixture
def api(prefect_url, monkeypatch):
    """Points the commands that a test starts at the server, and asks the server for records."""
    monkeypatch.setenv("PREFECT_API_URL", prefect_url)

    def post(path, items=None, **fields):
        def answer():  # SQLite may be busy
            response = httpx.post(f"{prefect_url}/{path}", json=items or fields, timeout=60)
            return response.status_code != 503 and response

        return servers.wait_for(answer).raise_for_status().json()

    return post
