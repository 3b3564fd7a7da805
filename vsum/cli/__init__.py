"""The command line."""

import os
import signal
import sys

from vsum_core.concurrency import SINGLE_THREADED


def main() -> None:
    os.environ.update(SINGLE_THREADED)  # before the libraries load
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop is as good as Ctrl-C
    try:
        from vsum.cli.commands import run_command

        sys.exit(run_command())
    except KeyboardInterrupt:
        print("\nvsum: stopped. What was finished is kept, and the next run goes on from there.", file=sys.stderr)
        sys.exit(130)
