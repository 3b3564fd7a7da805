"""Retrying passing storage faults, for work that is not a Prefect task."""

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_chain, wait_fixed

from vsum_core.errors import PassingStorageError

DELAYS_S = (1, 3, 8, 20)
PLANNING_DELAYS_S = (1, 2)  # nothing is lost yet, and someone may be waiting for the message


def retrying(delays_s: tuple[int, ...] = DELAYS_S) -> Retrying:
    """Call it with a function and its arguments."""
    return Retrying(
        retry=retry_if_exception_type(PassingStorageError),
        wait=wait_chain(*map(wait_fixed, delays_s)),
        stop=stop_after_attempt(len(delays_s) + 1),
        reraise=True,
    )
