"""Running the flow for `vsum run`: quietly, and with the decoders at work while Prefect starts."""

import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import islice

from vsum.flows.placement import share_cores
from vsum.tasks.crew import Crew
from vsum_core.archive.run import Run
from vsum_core.errors import UsageError

_MOST_DECODED_EARLY = 200
_MOST_SOURCES_SHOWN = 50  # Prefect caps the size of a flow's parameters


def launch(run: Run, workers: int | None, scheduler: str | None) -> None:
    """Failed videos are in the run's report, and raise nothing here."""
    at_once, threads = share_cores(workers, len(run.plan.todo))
    with Crew(at_once).on_duty() as crew:
        if scheduler is None:
            crew.start_early(islice(run.jobs(threads), _MOST_DECODED_EARLY), at_once)
        with _importing():
            import httpx
            from prefect.settings import get_current_settings

            has_server = get_current_settings().api.url is not None
            if not has_server and not run.plan.todo:  # there is nothing to do, and nobody would see a flow run say so
                return
            from vsum.flows import archive
            from vsum.flows.server import temporary_server

        keep_console_quiet()
        if has_server:
            check_server()
        parameters = archive.parameters(run.plan.request, workers, scheduler)
        parameters["sources"] = parameters["sources"][:_MOST_SOURCES_SHOWN]
        archive.UNDER_WAY.set((run, crew))
        with nullcontext() if has_server else temporary_server(), suppress(archive.VideosFailed):
            try:
                archive.summarize_archive(**parameters)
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
