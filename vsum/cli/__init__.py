"""The command line."""

import gc
import os
import signal
import sys

from vsum_core.concurrency import SINGLE_THREADED


def main() -> None:
    os.environ.update(SINGLE_THREADED)  # before the libraries load
    gc.set_threshold(50_000)  # imports and listings make many objects and little garbage
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop is as good as Ctrl-C
    try:
        from vsum.cli.commands import run_command

        sys.exit(run_command())
    except KeyboardInterrupt:
        print("\nvsum: stopped. What was finished is kept, and the next run goes on from there.", file=sys.stderr)
        sys.exit(130)
