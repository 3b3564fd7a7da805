"""Whether a run can work where it is asked to. This needs no Prefect until asked."""

import ipaddress
from urllib.parse import urlsplit

from vsum_core.archive.request import Request
from vsum_core.errors import UsageError
from vsum_core.storage import open_dest


def is_loopback(address: str) -> bool:
    host = urlsplit(address if "://" in address else f"//{address}").hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_scheduler(scheduler: str | None, request: Request) -> None:
    """Workers on other machines share nothing with this one but the object store and the Prefect API."""
    if scheduler is None or is_loopback(scheduler):
        return
    from prefect.settings import get_current_settings

    api_url = get_current_settings().api.url
    why = f"the scheduler {scheduler} is on another machine, whose workers"
    if not open_dest(request.out, request.dest_options).is_shared:
        raise UsageError(f"{why} cannot write to a local DEST; give --out a bucket's URL")
    if api_url is None or is_loopback(api_url):
        raise UsageError(
            f"{why} cannot reach a temporary or loopback Prefect server; set PREFECT_API_URL to one that they can"
        )
