"""What a package needs to add a method, a feature family, an output format or an archive-wide step."""

from vsum_core.archive.wide import Archive
from vsum_core.render.board import Board
from vsum_core.settings.general import Count
from vsum_core.settings.parameters import File, Parameters
from vsum_core.steps.context import Context
from vsum_core.steps.samples import Batches, measure_each, seconds_of
from vsum_core.steps.step import Files, output, step
from vsum_core.steps.tables import CLUSTER, FLAWS, POSTER, SELECT, select_rows
from vsum_core.storage.artifact import Artifact, Rows

__all__ = [
    "CLUSTER",
    "FLAWS",
    "POSTER",
    "SELECT",
    "Archive",
    "Artifact",
    "Batches",
    "Board",
    "Context",
    "Count",
    "File",
    "Files",
    "Parameters",
    "Rows",
    "measure_each",
    "output",
    "seconds_of",
    "select_rows",
    "step",
]
