"""A temporary Prefect server, for a run that has none configured."""

import asyncio
import os
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

import prefect
from prefect import settings

# The quick server leans on Prefect's internals, so it is used only with the releases that the tests have run on.
QUICK_ON = ("3.10.0",)


@contextmanager
def temporary_server() -> Iterator[None]:
    """On loopback, behind a password. What is set for a server of the user's own does not apply to it."""
    os.environ["no_proxy"] = "127.0.0.1," + os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    password = f"vsum:{secrets.token_hex()}"
    values: dict[Any, Any] = {
        settings.PREFECT_API_AUTH_STRING: password,
        settings.PREFECT_SERVER_API_AUTH_STRING: password,
        settings.PREFECT_SERVER_API_BASE_PATH: "/api",
        settings.PREFECT_LOGGING_TO_API_ENABLED: False,
    }
    with settings.temporary_settings(values), _quick() if prefect.__version__ in QUICK_ON else _prefects_own():
        yield


@contextmanager
def _prefects_own() -> Iterator[None]:
    """A second process, which takes eight seconds or more to start, and keeps its history in Prefect's home."""
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"  # it logs a traceback as it is stopped
    values: dict[Any, Any] = {
        settings.PREFECT_SERVER_EPHEMERAL_ENABLED: True,
        settings.PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS: 120,
    }
    with (
        settings.temporary_settings(values),
        prefect.get_client(sync_client=True) as client,
        settings.temporary_settings({settings.PREFECT_API_URL: str(client.api_url)}),  # for Dask's workers
    ):
        yield


@contextmanager
def _quick() -> Iterator[None]:
    """The same application on a thread, with a database in memory."""
    import uvicorn
    from prefect.events.clients import NullEventsClient
    from prefect.events.worker import EventsWorker
    from sqlalchemy.schema import CreateIndex, CreateTable

    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    values: dict[Any, Any] = {
        settings.PREFECT_API_URL: f"http://127.0.0.1:{listener.getsockname()[1]}/api",
        settings.PREFECT_API_DATABASE_CONNECTION_URL: "sqlite+aiosqlite:///:memory:",
        settings.PREFECT_API_DATABASE_MIGRATE_ON_START: False,
        settings.PREFECT_API_BLOCKS_REGISTER_ON_START: False,
        settings.PREFECT_UI_ENABLED: False,
    }
    with settings.temporary_settings(values):
        from prefect.server.api.server import create_app
        from prefect.server.database import provide_database_interface

        app = create_app(ephemeral=True, webserver_only=True)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))

        async def serve() -> None:
            with listener:  # should this fail, requests are refused and do not hang
                database = provide_database_interface()
                async with (await database.engine()).begin() as connection:
                    for table in database.Base.metadata.tables.values():
                        await connection.execute(CreateTable(table))
                        for index in (index for index in table.indexes if index.unique):
                            await connection.execute(CreateIndex(index, if_not_exists=True))
                await server.serve([listener])

        # Requests wait in the socket's queue until the server is ready.
        threading.Thread(target=copy_context().run, args=(asyncio.run, serve()), daemon=True).start()
        EventsWorker.set_client_override(NullEventsClient)  # this server would only throw them away
        yield
