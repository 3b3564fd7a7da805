"""The Prefect server: the user's, or a temporary one for a run on Dask that has none."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import prefect
from prefect import settings

from vsum_core.errors import UsageError


def check_server() -> None:
    with prefect.get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise UsageError(f"cannot reach the Prefect server at {settings.get_current_settings().api.url}: {error}")


@contextmanager
def temporary_server() -> Iterator[None]:
    """Prefect's own, on loopback and behind a password. What is set for a server of the user's does not apply to it."""
    os.environ["no_proxy"] = "127.0.0.1," + os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"  # it logs a traceback as it is stopped
    password = f"vsum:{secrets.token_hex()}"
    values: dict[Any, Any] = {
        settings.PREFECT_API_AUTH_STRING: password,
        settings.PREFECT_SERVER_API_AUTH_STRING: password,
        settings.PREFECT_SERVER_API_BASE_PATH: "/api",
        settings.PREFECT_LOGGING_TO_API_ENABLED: False,
        settings.PREFECT_SERVER_EPHEMERAL_ENABLED: True,
        settings.PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS: 120,
    }
    with (
        settings.temporary_settings(values),
        prefect.get_client(sync_client=True) as client,
        settings.temporary_settings({settings.PREFECT_API_URL: str(client.api_url)}),  # for Dask's workers
    ):
        yield
