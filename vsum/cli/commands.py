"""The `vsum` command. Each of its subcommands imports what only it needs when it runs."""

import os
import sys

import click

from vsum.cli import finding, running, tuning, upkeep
from vsum.cli.output import tell
from vsum_core.errors import BadVideo, NoVideo, StepFailed, VsumError, reason_for


def run_command() -> int:
    """The exit status: 0, done; 1, a video failed; 2, nothing could be done."""
    try:
        status = vsum.main(prog_name="vsum", standalone_mode=False) or 0
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        raise KeyboardInterrupt from None
    except VsumError as error:
        tell(f"vsum: {reason_for(error)}")
        return 1 if isinstance(error, BadVideo | NoVideo | StepFailed) else 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="vsum")
def vsum() -> None:
    """Turn videos into storyboards of a few good, distinct keyframes."""


for command in (
    running.run,
    running.summarize,
    running.serve,
    tuning.compare,
    tuning.print_config,
    tuning.features,
    tuning.evaluate,
    finding.search,
    finding.copies,
    finding.browse,
    upkeep.status,
    upkeep.prune,
):
    vsum.add_command(command)
