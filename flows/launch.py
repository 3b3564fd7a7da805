"""`vsum run`: through the flow if a Prefect server or a Dask cluster takes part, and otherwise directly."""

import logging
import os
from contextlib import nullcontext
from pathlib import Path

from vsum.flows.caller import Caller
from vsum_core.archive.plan import Plan
from vsum_core.archive.report import Report
from vsum_core.archive.run import Listener, run_on_workers
from vsum_core.engine.workers import WorkerPool
from vsum_core.errors import UsageError


def launch(plan: Plan, listener: Listener, pool: WorkerPool, workers: int | None, scheduler: str | None) -> Report:
    """Failed videos are in the report, and raise nothing here."""
    has_server = _may_have_server() and _has_server()
    if not has_server and not (scheduler and plan.todo):  # nobody could see the flow run, and Prefect takes seconds
        return run_on_workers(plan, listener, pool, workers)
    import httpx

    from vsum.flows.archive import VideosFailed, parameters, summarize_archive
    from vsum.flows.server import check_server, temporary_server

    keep_console_quiet()
    if has_server:
        check_server()
    with nullcontext() if has_server else temporary_server():
        try:
            caller = Caller(listener, plan, pool)
            return summarize_archive(**parameters(plan.request, workers, scheduler), caller=caller)
        except VideosFailed as failure:
            return failure.report
        except httpx.HTTPError as error:
            raise UsageError(f"the Prefect server failed the run: {error}") from None


def _may_have_server() -> bool:
    """Whether any of the places exists from which Prefect takes its settings. Asking it costs a second."""
    profiles = Path(os.environ.get("PREFECT_HOME") or "~/.prefect", "profiles.toml").expanduser()
    is_in_environment = any(name.upper() in ("PREFECT_API_URL", "PREFECT_PROFILES_PATH") for name in os.environ)
    is_in_project = os.path.isfile("pyproject.toml") and b"tool.prefect" in Path("pyproject.toml").read_bytes()
    return is_in_environment or is_in_project or any(map(os.path.exists, [str(profiles), "prefect.toml", ".env"]))


def _has_server() -> bool:
    from prefect.settings import get_current_settings

    return get_current_settings().api.url is not None


def keep_console_quiet() -> None:
    """Prefect's logs still go to its server, but vsum alone speaks on the terminal."""
    for handler in logging.getLogger().handlers:
        handler.setLevel(logging.CRITICAL + 1)
