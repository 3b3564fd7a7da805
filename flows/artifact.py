"""A run's report as Markdown, for Prefect's UI."""

import re

from vsum_core.archive.report import Report

MOST_LISTED = 100


def as_markdown(report: Report) -> str:
    def table(*rows: tuple) -> str:
        head, *body = ("| " + " | ".join(map(_as_text, row)) + " |" for row in rows)
        return "\n".join([head, "|---" * len(rows[0]) + "|", *body])

    stages = [(name, each.computed, each.cached, round(each.seconds)) for name, each in report.stages.items()]
    parts = [
        f"# {_as_text(report.dest)}",
        table(("Videos", "Count"), *report.videos.items(), ("left", report.left)),
        table(("Stage", "Computed", "Cached", "Seconds"), *stages),
    ]
    if report.failures:
        failures = [(each.video, each.stage, each.reason) for each in report.failures[:MOST_LISTED]]
        parts += [f"## Failures: {len(report.failures)}", table(("Video", "Stage", "Reason"), *failures)]
    return "\n\n".join(parts)


def _as_text(value: object) -> str:
    """Whatever Markdown or HTML would act on becomes a character reference."""
    return re.sub(r"[\\`*\[\]<>|&~!#\r\n]|(?<![^\W_])_|_(?![^\W_])", lambda found: f"&#{ord(found[0])};", str(value))
