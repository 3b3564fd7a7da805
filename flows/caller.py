"""What a program that calls the flow in its own process can hand it."""

from collections.abc import Callable
from typing import Any

from vsum_core.archive.plan import Plan, make_plan
from vsum_core.archive.request import Request
from vsum_core.archive.run import Listener
from vsum_core.engine.workers import WorkerPool


class Caller:
    """A listener, workers, and a plan. The flow's other parameters decide: a plan that does not match is not used."""

    def __init__(
        self, listener: Listener | None = None, plan: Plan | None = None, pool: WorkerPool | None = None
    ) -> None:
        self.listener, self._plan, self.pool = listener, plan, pool

    def make_plan(self, request: Request) -> Plan:
        return self._plan if self._plan and self._plan.request == request else make_plan(request)

    def __reduce__(self) -> tuple[Callable, tuple[Any, ...]]:
        """Prefect copies a flow's parameters to every remote task, but none of this can travel."""
        return Caller, ()
