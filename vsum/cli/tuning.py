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


@click.command()
@click.argument("video")
@click.option("--vary", "variations", multiple=True, required=True, metavar="NAME=VALUE,VALUE", help="Repeatable.")
@options.settings
@options.verbose
@options.as_json
def compare(video: str, variations: tuple[str, ...], verbose: bool, as_json: bool, **rest: Any) -> None:
    """Try several settings on one video, and show their storyboards side by side."""
    from vsum_core.evaluation.compare import compare

    try:
        comparison = compare(options.make_request((video,), **rest), dict(map(options.parse_variation, variations)))
    except StepFailed as failure:
        output.tracebacks([Remark(video=video, reason="", traceback=failure.traceback)], verbose=verbose)
        raise
    if as_json:
        return print(comparison.model_dump_json(indent=1))
    rows = [
        (t.label, len(t.times_s), f"{t.fidelity:.3f}", f"{t.ratio:.4f}", f"{t.sharpness:.3f}")
        for t in comparison.trials
    ]
    output.table([("settings", "keyframes", "fidelity", "ratio", "sharpness"), *rows])
    return say(f"See {comparison.page}")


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
    for failure in export.failures:
        tell(f"{failure.video}: left out: {failure.reason}")
    output.tracebacks(export.failures, verbose=verbose)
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
@click.option(
    "--users", metavar="FOLDER", help="People's picks, as VIDEO/user1/*.jpeg. Gives CUS, precision, recall and F."
)
@click.option(
    "--videos", metavar="SOURCE", help="The videos. Gives fidelity and ratio, as a DEST with no --users does."
)
@click.option("--subfolder", metavar="NAME", help="Take each video's images from VIDEO/NAME.")
@options.stores
@options.as_json
def evaluate(summaries: str, as_json: bool, **against: Any) -> None:
    """Score SUMMARIES: a DEST, or a folder that has a folder of images for each video."""
    from vsum_core.evaluation.evaluate import evaluate

    scores = evaluate(summaries, **against)
    for note in scores.notes:
        tell(f"Note: {note}")
    if as_json:
        return print(scores.model_dump_json(indent=1))
    heads = [name.upper() if name in ("cus_a", "cus_e", "f") else name for name in scores.mean]
    rows = [
        [video, *(f"{row[name]:.{1 if name == 'keyframes' else 3}f}" if name in row else "" for name in scores.mean)]
        for video, row in [*scores.videos.items(), ("mean", scores.mean)]
    ]
    return output.table([["video", *heads], *rows])
