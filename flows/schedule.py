"""`vsum serve`: a schedule on a Prefect server, and the process that carries out its runs."""

import re
from collections.abc import Callable
from dataclasses import replace

from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.client.schemas.schedules import CronSchedule
from prefect.schedules import Cron
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType
from pydantic import ValidationError

from vsum.flows.archive import parameters, summarize_archive
from vsum.flows.placement import check_scheduler
from vsum.flows.server import check_server
from vsum_core.archive.plan import make_plan
from vsum_core.archive.request import Request
from vsum_core.errors import UsageError, without_secrets
from vsum_core.storage.locations import normalize, split_query

_HOW_TO_START = (
    "start one with `prefect server start`, then set PREFECT_API_URL=http://127.0.0.1:4200/api and run this again"
)


def serve_forever(
    request: Request,
    workers: int | None,
    scheduler: str | None,
    *,
    cron: str,
    timezone: str,
    name: str | None,
    say: Callable[[str], None],
) -> None:
    """Whatever would fail every night fails now, while someone is watching."""
    try:
        CronSchedule(cron=cron, timezone=timezone)
    except ValidationError as error:
        raise UsageError(f"the schedule is wrong: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None
    if (api_url := get_current_settings().api.url) is None:
        raise UsageError(f"a schedule needs a Prefect server; {_HOW_TO_START}")
    try:
        check_server()
    except UsageError as error:
        raise UsageError(f"{error}; if there is none, {_HOW_TO_START}") from None
    sources, listed = tuple(map(normalize, request.sources)), request.from_list and normalize(request.from_list)
    if any(split_query(each)[1] for each in (*sources, listed or "")):
        raise UsageError("Prefect would store what follows the ? of a URL, which may be secret; put the URL in a list")
    request = replace(request, sources=sources, out=normalize(request.out), from_list=listed)
    check_scheduler(scheduler, request)
    make_plan(request)

    name = name or re.sub(r"[^A-Za-z0-9]+", "-", request.out).strip("-")
    say(f"Serving vsum/{name} on {without_secrets(api_url)} at '{cron}' ({timezone}). Ctrl-C stops it.")
    summarize_archive.serve(
        name,
        schedule=Cron(cron, timezone=timezone),
        parameters=parameters(request, workers, scheduler),
        global_limit=ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW),
        entrypoint_type=EntrypointType.MODULE_PATH,
        print_starting_message=False,
    )
