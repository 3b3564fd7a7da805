"""The commands for choosing settings, and for studying what they give."""

import json
from typing import Any

import click

from vsum.cli import options, output
from vsum.cli.output import say, tell
from vsum_core.archive.plan import saved_config
from vsum_core.archive.report import Remark
from vsum_core.engine.registry import registry
from vsum_core.errors import StepFailed, UsageError
from vsum_core.settings import toml
from vsum_core.settings.config import Config
from vsum_core.storage import layout, locations, open_dest, write_file
from vsum_core.storage.artifact import as_parquet
from vsum_core.storage.options import StorageOptions

_labels = click.option(
    "--labels", metavar="FOLDER", help="What each video shows when, as JSON. Gives F, precision, recall and junk."
)


@click.command()
@click.argument("source")
@click.option("--vary", "variations", multiple=True, required=True, metavar="NAME=VALUE,VALUE", help="Repeatable.")
@_labels
@options.settings
@options.verbose
@options.as_json
def compare(
    source: str, variations: tuple[str, ...], labels: str | None, verbose: bool, as_json: bool, **rest: Any
) -> int:
    """Try several settings on a video or a folder, and show their storyboards and scores side by side."""
    from vsum_core.evaluation.compare import Overview, compare

    request, varied = options.make_request((source,), **rest), options.parse_variations(variations)
    try:
        result = compare(request, varied, labels, tell)
    except StepFailed as failure:
        output.tracebacks([Remark(video=source, reason="", traceback=failure.traceback)], verbose=verbose)
        raise
    notes, failures = (result.notes, result.failures) if isinstance(result, Overview) else ([], [])
    for note in notes:
        tell(f"Note: {note}")
    output.left_out(failures, verbose=verbose)
    if as_json:
        print(result.model_dump_json(indent=1, exclude_none=True))
    elif result.page:
        output.table(result.table())
        say(f"See {result.page}")
    return int(bool(failures) or not result.page)


@click.command("config")
@click.argument("dest", required=False)
@options.dest_store
@options.as_json
def print_config(dest: str | None, dest_options: StorageOptions, as_json: bool) -> None:
    """Print every parameter as commented TOML: the defaults, or a DEST's settings."""
    config, declared = saved_config(open_dest(dest, dest_options)) if dest else Config(), registry().parameters
    for fault in registry().faults:
        tell(f"Note: {fault}")
    if as_json:
        return print(json.dumps(Config(declared.defaults).overridden(config).to_tables(), indent=1))
    return print(toml.commented(config, declared), end="")


@click.command()
@click.argument("dest")
@click.argument("family")
@click.option("--to", required=True, metavar="FILE.parquet", help="The file to write.")
@click.option("--video", "videos", multiple=True, metavar="NAME", help="Only this video, by name or path. Repeatable.")
@options.assignments
@options.stores
@options.verbose
@options.as_json
def features(
    dest: str, family: str, to: str, assignments: tuple[str, ...], verbose: bool, as_json: bool, **rest: Any
) -> int:
    """Write a feature family as one table, keyed by video and time_s. What is missing is computed."""
    from vsum_core.archive.features import FeatureExport

    export = FeatureExport(dest, family, choices=dict(map(toml.parse_assignment, assignments)), **rest)
    to, inside = locations.normalize(to), locations.inside(locations.normalize(dest))
    if not to.lower().endswith(".parquet"):
        raise UsageError(f"{to} does not end in .parquet")
    if to.startswith(inside) and (to == inside + layout.CATALOG or layout.is_reserved(to.removeprefix(inside))):
        raise UsageError(f"{to} is among vsum's own files; choose another --to")
    file = as_parquet(export.schema, export.tables())
    output.left_out(export.failures, verbose=verbose)
    if not (videos := len(export.records) - len(export.failures)) and export.failures:
        return 1
    write_file(to, file, export.dest_options)
    if as_json:
        failures = [each.model_dump(exclude_none=True) for each in export.failures]
        print(
            json.dumps({"file": to, "videos": videos, "columns": export.schema.names, "failures": failures}, indent=1)
        )
    else:
        say(f"Wrote the {family} of {videos:,} video{'s' * (videos != 1)} to {to}")
    return int(bool(export.failures))


@click.command()
@click.argument("summaries")
@_labels
@click.option(
    "--users", metavar="FOLDER", help="People's picks, as VIDEO/user1/*.jpeg. Gives CUS, precision, recall and F."
)
@click.option("--videos", metavar="SOURCE", help="The videos. Gives fidelity and ratio, as a DEST alone does.")
@click.option("--subfolder", metavar="NAME", help="Take each video's images from VIDEO/NAME.")
@options.stores
@options.as_json
def evaluate(summaries: str, as_json: bool, **against: Any) -> None:
    """Score SUMMARIES: a DEST, or a folder that has a folder of images for each video."""
    from vsum_core.evaluation.evaluate import evaluate
    from vsum_core.evaluation.scores import as_text

    scores = evaluate(summaries, **against)
    for note in scores.notes:
        tell(f"Note: {note}")
    if as_json:
        return print(scores.model_dump_json(indent=1))
    return output.table(as_text("video", [*scores.videos.items(), ("mean", scores.mean)]))
