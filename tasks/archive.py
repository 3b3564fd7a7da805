"""The tasks before and after the videos."""

from collections.abc import Callable

from prefect import task

from vsum.tasks.retries import RETRIED, UNCACHED
from vsum_core.archive.plan import Plan
from vsum_core.archive.request import Request
from vsum_core.archive.run import Listener, Run


@task(name="plan", task_run_name="plan", **UNCACHED)
def plan_run(request: Request, make_plan: Callable[[Request], Plan], listener: Listener | None) -> Run:
    return Run(make_plan(request), listener)


@task(name="catalog", task_run_name="catalog", **RETRIED)
def publish_catalog(run: Run) -> None:
    run.publish()
