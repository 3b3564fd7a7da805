"""The command that applies, and saves, one of the settings that `vsum compare` tried."""

import glob
import shlex

from vsum_core.archive.request import Request
from vsum_core.errors import printable
from vsum_core.settings.parameters import Choices
from vsum_core.settings.toml import assignment
from vsum_core.steps.source import Source
from vsum_core.storage.locations import normalize, split_query


def command_for(request: Request, choices: Choices, only: Source | None = None) -> str:
    """For all that was compared, or for one video. A web address loses its query, which may be a signature."""
    source = only.url if only else split_query(normalize(request.sources[0]))[0]
    words = ["vsum", "run", source, "--out", normalize(request.out)]
    for side, options in (("source", request.source_options), ("dest", request.dest_options)):
        for name, value in options.model_dump(exclude_defaults=True).items():
            words += [f"--{side}-option", assignment(name, value)]
    for name, value in (request.config.of(only.name if only else "") | choices).items():
        words += ["--set", assignment(name, value)]
    return printable(shlex.join([*words, *([f"--include={glob.escape(only.name)}"] if only else []), "--save"]))
