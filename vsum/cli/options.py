"""The options that several commands share, and how they become a request."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable
from typing import Any

import click

from vsum_core.archive.request import Request
from vsum_core.engine.registry import registry
from vsum_core.errors import UsageError
from vsum_core.settings import toml
from vsum_core.settings.config import Config, Scope
from vsum_core.steps.step import STAGES
from vsum_core.storage.options import StorageOptions

Decorator = Callable[[Callable], Callable]


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable) -> Callable:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def seconds(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    parts = re.findall(r"(\d*\.?\d+)([hms]?)", text)
    if not parts or "".join(map("".join, parts)) != text:
        raise click.BadParameter("give a time such as 90s, 45m, 6h or 1h30m")
    return sum(float(number) * {"h": 3600, "m": 60}.get(unit, 1) for number, unit in parts)


def _storage_option(name: str, about: str) -> Decorator:
    def checked(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> StorageOptions:
        parts = (text.partition("=") for text in texts)
        return StorageOptions.checked({key.strip(): value.strip() if equals else True for key, equals, value in parts})

    return click.option(
        f"--{name}-option",
        f"{name}_options",
        multiple=True,
        metavar="NAME=VALUE",
        envvar=f"VSUM_{name.upper()}_OPTIONS",
        show_envvar=True,
        callback=checked,
        help=f"{about} Repeatable.",
    )


def _lasting_list(context: click.Context, option: click.Parameter, location: str | None) -> str | None:
    """A pipe can be read only once, so what comes through one is kept in a file."""
    if location is None or not (location == "-" or (os.path.exists(location) and not os.path.isfile(location))):
        return location
    if context.info_name == "serve" or os.path.isdir(location):
        raise click.BadParameter("give a file")
    kept = context.with_resource(tempfile.NamedTemporaryFile(prefix="vsum-list-"))  # noqa: SIM115
    with click.open_file(location, "rb") as pipe:
        shutil.copyfileobj(pipe, kept)
    kept.flush()
    return kept.name


as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON, alone on standard output.")
verbose = click.option("--verbose", "-v", is_flag=True, help="Show the traceback of a step that fails.")
dest_store = _storage_option("dest", "How to reach DEST's store.")
stores = _together(
    _storage_option("source", f"How to reach the sources: {', '.join(StorageOptions.model_fields)}."), dest_store
)
assignments = click.option(
    "--set", "assignments", multiple=True, metavar="STAGE.NAME=VALUE", help="One parameter. Repeatable."
)
settings = _together(
    click.option("--out", required=True, metavar="DEST", help="The folder or URL for storyboards and cache."),
    click.option(
        "--method", metavar="NAME", help=f"How keyframes are chosen: {', '.join(registry().methods)}.  [default: story]"
    ),
    click.option("--keyframes", metavar="N", help="Exactly N a video; otherwise the content decides."),
    click.option("--searchable/--no-searchable", default=None, help="Index every view, for vsum search."),
    click.option("--config", "config_file", metavar="FILE", help="TOML settings, one table a stage; see vsum config."),
    assignments,
    stores,
)
redoing = _together(
    click.option(
        "--save", is_flag=True, help="Keep these settings in DEST/vsum.toml; with --include, for those videos."
    ),
    click.option("--refresh", is_flag=True, help="Also redo summaries that only a newer vsum has outdated."),
    click.option("--retry-failed", is_flag=True, help="Also open the videos that are known to be bad."),
    click.option("--moved", is_flag=True, help="The videos have moved here: take over their summaries."),
    click.option("--from-stage", type=click.Choice(STAGES), help="Recompute this stage and all after it."),
    click.option("--dry-run", is_flag=True, help="Say what would be computed, and why."),
    verbose,
    as_json,
)
archive = _together(
    click.option(
        "--from-list", metavar="FILE", callback=_lasting_list, help="More sources, one a line; - is standard input."
    ),
    click.option("--include", multiple=True, metavar="PATTERN", help="Only the videos that match. Repeatable."),
    click.option("--exclude", multiple=True, metavar="PATTERN", help="Not the videos that match. Repeatable."),
    click.option("--shard", metavar="I/N", help="Only the I-th of N fixed parts of the archive, from 1/N to N/N."),
    click.option(
        "--time-budget", "time_budget_s", metavar="TIME", callback=seconds, help="Start no video after this, as in 6h."
    ),
    click.option("--workers", type=click.IntRange(min=1), help="Videos at once.  [default: one a core]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)


def make_request(
    sources: tuple[str, ...],
    *,
    method: str | None,
    keyframes: str | None,
    searchable: bool | None,
    config_file: str | None,
    assignments: tuple[str, ...],
    include: tuple[str, ...] = (),
    exclude: tuple[str, ...] = (),
    **rest: Any,
) -> Request:
    if not sources and not rest.get("from_list"):
        raise click.UsageError("Give a SOURCE, or --from-list.")
    choices = dict(map(toml.parse_assignment, assignments))
    named = {"method": method, "keyframes": keyframes, "searchable": searchable}
    choices |= {name: value for name, value in named.items() if value is not None}
    config = toml.parse_file(config_file, registry().checked) if config_file else Config()
    config = config.overridden(Config(choices)).checked(registry().checked)
    return Request(sources, config=config, scope=Scope(include, exclude), **rest)


def parse_variations(texts: tuple[str, ...]) -> dict[str, list[Any]]:
    """The values of a name that is given twice add up."""
    varied: dict[str, list[Any]] = {}
    for text in texts:
        name, _, values = text.partition("=")
        if not values:
            raise UsageError(f"{text!r} is not of the form NAME=VALUE,VALUE")
        own = varied.setdefault(name.strip(), [])
        for value in (toml.parse_assignment(f"{name}={each}")[1] for each in values.split(",")):
            own += [value] * (value not in own)
    return varied
