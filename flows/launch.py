"""Running the flow for `vsum run`: quietly, and with the decoders at work while Prefect starts."""

import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from vsum.flows.caller import Caller
from vsum.flows.placement import share_cores
from vsum.tasks.pool import EagerPool
from vsum_core.archive.plan import Plan
from vsum_core.archive.report import Report
from vsum_core.archive.run import Listener, run_here
from vsum_core.errors import UsageError

_MOST_STARTED_EARLY = 200


def launch(plan: Plan, listener: Listener, workers: int | None, scheduler: str | None) -> Report:
    """Failed videos are in the report, and raise nothing here."""
    at_once, threads = share_cores(workers, len(plan.todo))
    is_open_ended = plan.request.time_budget_s is None
    early = 0 if scheduler else _MOST_STARTED_EARLY if is_open_ended else at_once
    with EagerPool(at_once, [plan.job(source, threads) for source, _ in plan.todo[:early]]) as pool:
        with _importing():
            import httpx
            from prefect.settings import get_current_settings

            has_server = get_current_settings().api.url is not None
            if not has_server and not plan.todo:  # there is nothing to do, and nobody would see a flow run say so
                return run_here(plan)
            from vsum.flows.archive import VideosFailed, parameters, summarize_archive
            from vsum.flows.server import temporary_server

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


def check_server() -> None:
    from prefect import get_client
    from prefect.settings import get_current_settings

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise UsageError(f"cannot reach the Prefect server at {get_current_settings().api.url}: {error}")


def keep_console_quiet() -> None:
    """Prefect's logs still go to its server, but vsum alone speaks on the terminal."""
    for handler in logging.getLogger().handlers:
        handler.setLevel(logging.CRITICAL + 1)


@contextmanager
def _importing() -> Iterator[None]:
    """Prefect's import makes many objects and no garbage, so collecting while it runs is wasted time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
