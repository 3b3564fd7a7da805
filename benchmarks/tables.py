"""The manual's tables of measurements. Each stands between two marks, and only its benchmark writes it."""

import os
import platform
import re
from contextlib import contextmanager
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"


@contextmanager
def table(name, *columns, is_timed=True):
    """Yields a function that adds a row, and prints it. The page is changed only if the table is finished."""
    marks = re.compile(rf"(<!-- table {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    (page,) = (each for each in DOCS.glob("*.md") if marks.search(each.read_text()))
    lines = []

    def row(*cells):
        lines.append(f"| {' | '.join(map(str, cells))} |")
        print(lines[-1], flush=True)

    print(f"\n{name}, in {page.name}")
    row(*columns)
    lines.append("|---" * len(columns) + "|")
    yield row
    lines += ["", f"*On {machine()}.*"] * is_timed
    page.write_text(marks.sub(lambda found: "\n".join([found[1], *lines, "", found[2]]), page.read_text()))


def against(seconds, others_s):
    """Seconds, and their ratio to another time."""
    return f"{seconds:.1f} ({seconds / others_s:.1f}x)"


def mebibytes(size):
    return f"{size >> 20:,} MiB"
