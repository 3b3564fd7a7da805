"""The commands that find things in a DEST."""

import json
from typing import Any

import click
from rich.filesize import decimal

from vsum.cli import options, output
from vsum.cli.output import say, tell
from vsum_core.errors import UsageError
from vsum_core.render.summary import clock
from vsum_core.storage import locations
from vsum_core.storage.options import StorageOptions

_model_folder = click.option(
    "--model-folder", metavar="FOLDER", help="Where the index's model is on this machine, if not where it was."
)


@click.command()
@click.argument("dest")
@click.argument("words", nargs=-1)
@click.option("--like", metavar="PICTURE", help="Search by this picture instead: a file, a URL, or a hit's image.")
@click.option("--limit", default=10, show_default=True, help="The most hits.")
@click.option("--folder", default="", metavar="FOLDER", help="Only the videos whose names are under this folder.")
@click.option("--since", metavar="YYYY-MM-DD", help="Only the videos shot on or after this day.")
@click.option("--until", metavar="YYYY-MM-DD", help="Only the videos shot on or before this day.")
@_model_folder
@options.dest_store
@options.as_json
def search(
    dest: str,
    words: tuple[str, ...],
    like: str | None,
    limit: int,
    folder: str,
    since: str | None,
    until: str | None,
    model_folder: str | None,
    dest_options: StorageOptions,
    as_json: bool,
) -> None:
    """Find the moments that WORDS describe, in a DEST that was made with --searchable."""
    from vsum_core.archive.search.query import Scope, searcher_for

    searcher = searcher_for(locations.normalize(dest), dest_options, model_folder, tell)
    hits = searcher.search(searcher.query(" ".join(words), like), limit, Scope.of(folder, since, until))
    if as_json:
        return print(json.dumps({"hits": [hit.model_dump() for hit in hits]}, indent=1))
    for hit in hits:
        say(f"{hit.score:6.3f} {clock(hit.time_s):>8}  {hit.video}  {locations.join(dest, hit.image)}")
    return None if hits else tell("No searchable video is within that folder and those dates.")


@click.command()
@click.argument("dest")
@options.stores
@options.verbose
@options.as_json
def copies(dest: str, verbose: bool, as_json: bool, **stores: StorageOptions) -> int:
    """List the videos that are copies or excerpts of others. It deletes nothing."""
    from vsum_core.archive.copies.finding import find_copies

    found = find_copies(dest, **stores)
    output.left_out(found.failures, verbose=verbose)
    if as_json:
        print(found.model_dump_json(indent=1, exclude_none=True))
        return int(bool(found.failures))
    pairs = {(pair.video, pair.other): pair for pair in found.pairs}
    for group in found.groups:
        say(f"{group.best} is the best; the others take {decimal(group.spare_bytes)}")
        for other in group.others:
            say(f"  {other}: {pairs[group.best, other].in_words()}")
    count = sum(len(group.others) for group in found.groups)
    say(f"{count:,} of the videos are copies, and take {decimal(found.spare_bytes)}." if count else "No copies.")
    return int(bool(found.failures))


@click.command()
@click.argument("dest")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address. Any but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: a free one]")
@click.option("--token", envvar="VSUM_TOKEN", show_envvar=True, help="Let in only those who have this.")
@click.option("--no-open", is_flag=True, help="Print the address, and open no browser.")
@_model_folder
@options.stores
def browse(dest: str, host: str, port: int, token: str | None, no_open: bool, **rest: Any) -> None:
    """Serve a DEST's pages, with search, copies and playback, until stopped. It changes nothing."""
    from vsum.browse.serving import serve
    from vsum.browse.site import Site

    if token is not None and len(token) < 16:
        raise UsageError("a token needs 16 characters or more")
    serve(Site(dest, tell=tell, **rest), host, port, token, opens=not no_open, say=lambda text: print(text, flush=True))
