"""A temporary Prefect server, for a run that has none configured.

Prefect's own is a second process that migrates a shared database: it takes eight seconds or more to start, and it
outlives a killed run. This is the same server application on a thread, with a database in memory.
"""

import os
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

import anyio
import uvicorn
from prefect import settings
from prefect.events.clients import NullEventsClient
from prefect.events.worker import EventsWorker
from sqlalchemy.schema import CreateIndex, CreateTable


@contextmanager
def temporary_server() -> Iterator[None]:
    listener, password = socket.create_server(("127.0.0.1", 0)), f"vsum:{secrets.token_hex()}"
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    os.environ["no_proxy"] = "127.0.0.1," + os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    values: dict[Any, Any] = {
        settings.PREFECT_API_URL: f"http://127.0.0.1:{listener.getsockname()[1]}/api",
        settings.PREFECT_API_AUTH_STRING: password,
        settings.PREFECT_SERVER_API_AUTH_STRING: password,
        settings.PREFECT_API_DATABASE_CONNECTION_URL: "sqlite+aiosqlite:///:memory:",
        settings.PREFECT_API_DATABASE_MIGRATE_ON_START: False,
        settings.PREFECT_API_BLOCKS_REGISTER_ON_START: False,
        settings.PREFECT_UI_ENABLED: False,
        settings.PREFECT_LOGGING_TO_API_ENABLED: False,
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
        threading.Thread(target=copy_context().run, args=(anyio.run, serve), daemon=True).start()
        EventsWorker.set_client_override(NullEventsClient)  # this server would only throw them away
        yield
