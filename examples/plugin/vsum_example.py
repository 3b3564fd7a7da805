"""A plug-in for vsum: a feature family, a method that uses it, and an output format."""

import numpy as np
import pyarrow as pa
from pydantic import Field

from vsum import plugins as vs


class Spacing(vs.Parameters):
    table = "example"

    every_s: float = Field(default=10.0, gt=0)
    """Seconds of video that give one keyframe. Raising it gives fewer."""


@vs.step("example.brightness", stage="features", version=1, schema=pa.schema({"level": pa.float32()}))
def brightness(context: vs.Context, samples: vs.Artifact) -> vs.Batches:
    return vs.measure_each(context, samples, lambda rgb: {"level": rgb.mean() / 255})


@vs.step("example.select", stage="select", version=1, schema=vs.SELECT)
def brightest(
    context: vs.Context, samples: vs.Artifact, brightness: vs.Artifact, *, spacing: Spacing, count: vs.Count
) -> vs.Rows:
    """The brightest sample of each part of the video."""
    rows, level = np.arange(len(samples)), brightness["level"]
    wanted = count.keyframes or round(vs.seconds_of(samples).sum() / spacing.every_s)
    parts = np.array_split(rows, np.clip(wanted, 1, len(rows)))
    return vs.select_rows(rows, np.array([part[level[part].argmax()] for part in parts]), "brightest", brightness=level)


@vs.output("example.times", version=1)
def times(context: vs.Context, board: vs.Board) -> vs.Files:
    return {"times.txt": "".join(f"{each.time_s}\n" for each in board.summary.keyframes).encode()}
