"""Rows of named scores, where not every row has every score."""

from collections.abc import Collection, Iterable, Mapping
from statistics import fmean

Row = Mapping[str, float]

_INITIALS = ("cus_a", "cus_e", "f")


def _measures(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(measure for row in rows for measure in row))


def mean_of(rows: Collection[Row]) -> dict[str, float]:
    """Each score's mean over the rows that have it."""
    return {measure: fmean(row[measure] for row in rows if measure in row) for measure in _measures(rows)}


def as_text(corner: str, rows: Collection[tuple[str, Row]]) -> list[list[str]]:
    """The cells of a table, for a terminal or a page: the heads, and then each row after its name."""
    measures = _measures(row for _, row in rows)
    heads = [measure.upper() if measure in _INITIALS else measure for measure in measures]
    cells = [[name, *(_number(each, row[each]) if each in row else "" for each in measures)] for name, row in rows]
    return [[corner, *heads], *cells]


def _number(measure: str, value: float) -> str:
    if measure == "keyframes":
        return f"{round(value, 1):g}"
    return f"{value:.4f}" if measure == "ratio" else f"{value:.3f}"  # ratios differ only close to 1
