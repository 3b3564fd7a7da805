"""The options that several commands share, and how they become a request."""

import re
from collections.abc import Callable
from typing import Any, get_args

import click

from vsum_core import config
from vsum_core.archive.plan import Request
from vsum_core.errors import UsageError
from vsum_core.graph import STAGES
from vsum_core.settings import MethodName

Decorator = Callable[[Callable], Callable]


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable) -> Callable:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _seconds(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    parts = re.findall(r"(\d*\.?\d+)([hms]?)", text)
    if not parts or "".join(map("".join, parts)) != text:
        raise click.BadParameter("give a time such as 90s, 45m, 6h or 1h30m")
    return sum(float(number) * {"h": 3600, "m": 60}.get(unit, 1) for number, unit in parts)


as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON, alone on standard output.")
settings = _together(
    click.option("--out", required=True, metavar="DEST", help="The folder or s3:// prefix for storyboards and cache."),
    click.option(
        "--method", type=click.Choice(get_args(MethodName)), help="How keyframes are chosen.  [default: story]"
    ),
    click.option("--keyframes", metavar="N", help="Exactly N a video; otherwise the content decides."),
    click.option("--config", "config_file", metavar="FILE", help="TOML settings, one table a stage; see vsum config."),
    click.option("--set", "assignments", multiple=True, metavar="STAGE.NAME=VALUE", help="One parameter. Repeatable."),
)
redoing = _together(
    click.option("--save", is_flag=True, help="Keep these settings in DEST/vsum.toml."),
    click.option("--refresh", is_flag=True, help="Also redo summaries that only a newer vsum has outdated."),
    click.option("--retry-failed", is_flag=True, help="Also open the videos that are known to be bad."),
    click.option("--moved", is_flag=True, help="The videos have moved here: take over their summaries."),
    click.option("--from-stage", type=click.Choice(STAGES), help="Recompute this stage and all after it."),
    click.option("--dry-run", is_flag=True, help="Say what would be computed, and why."),
    as_json,
)
archive = _together(
    click.option("--include", multiple=True, metavar="PATTERN", help="Only the videos that match. Repeatable."),
    click.option("--exclude", multiple=True, metavar="PATTERN", help="Not the videos that match. Repeatable."),
    click.option("--shard", metavar="I/N", help="Only the I-th of N fixed parts of the archive, from 1/N to N/N."),
    click.option(
        "--time-budget", "time_budget_s", metavar="TIME", callback=_seconds, help="Start no video after this, as in 6h."
    ),
    click.option("--workers", type=click.IntRange(min=1), help="Videos at once.  [default: one a core]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)


def make_request(
    sources: tuple[str, ...],
    *,
    method: str | None,
    keyframes: str | None,
    config_file: str | None,
    assignments: tuple[str, ...],
    **rest: Any,
) -> Request:
    choices = config.from_file(config_file) if config_file else {}
    choices |= dict(map(config.parse_assignment, assignments))
    choices |= {name: value for name, value in (("method", method), ("keyframes", keyframes)) if value is not None}
    return Request(sources, choices=config.checked(choices), **rest)


def parse_variation(text: str) -> tuple[str, list[Any]]:
    name, _, values = text.partition("=")
    if not values:
        raise UsageError(f"{text!r} is not of the form NAME=VALUE,VALUE")
    return name.strip(), [config.parse_assignment(f"{name}={value}")[1] for value in values.split(",")]
