"""What all of vsum's tasks have in common."""

from typing import Any

from prefect import State, Task
from prefect.cache_policies import NO_CACHE

from vsum_core.errors import PassingStorageError
from vsum_core.storage.retries import DELAYS_S


def _may_pass(task: Task, run: Any, state: State) -> bool:
    return isinstance(state.result(raise_on_failure=False), PassingStorageError)


# The store is the cache. Prefect's would stay a hit after a file is deleted, and would pickle results.
UNCACHED: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False}
RETRIED: dict[str, Any] = {
    "retries": len(DELAYS_S),
    "retry_delay_seconds": list(DELAYS_S),
    "retry_condition_fn": _may_pass,
    **UNCACHED,
}
