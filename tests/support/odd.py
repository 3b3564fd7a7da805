"""A plug-in that tries the engine's limits."""

import json
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

from vsum.plugins import SELECT, File, Parameters, output, step

VALUE = pa.schema({"value": pa.float64()})


class Model(Parameters):
    table = "odd"

    model: File | None = None
    """A file that holds a number."""


@step("odd.weighted", stage="features", version=1, schema=VALUE, files=[__file__])
def weighted(context, samples, *, own: Model):
    return {"value": np.full(len(samples), float(own.model.read_text()))}


def picking(id, place):
    @step(id, name="select", stage="select", version=1, schema=SELECT)
    def pick(context, samples):
        return {"sample": [place % len(samples)], "scores": [[]], "reason": ["by place"]}

    return pick


first, last, twin = picking("odd.first", 0), picking("odd.last", -1), picking("odd.first", 1)


@step("odd.aside", stage="describe", version=1, schema=VALUE)
def aside(context, histogram):
    context.note("aside ran")
    return {"value": []}


def read_weights():
    return Path("/nonesuch/weights").read_text()


@step("odd.buggy", name="select", stage="select", version=1, schema=SELECT)
def buggy(context, samples):
    yield read_weights()


@step("odd.needy", name="select", stage="select", version=1, schema=SELECT)
def needy(context, nothing_made):
    return nothing_made


def sleeping(id, seconds, watchdog):
    return step(id, stage="describe", version=1, schema=None, watchdog=watchdog)(lambda context: time.sleep(seconds))


IDLE, STUCK, SLOW = (aside, first), (sleeping("odd.stuck", 600, True), first), (sleeping("odd.slow", 4, False), first)


@output("odd.escape", version=1)
def escape(context, board):
    return {"../../vsum.toml": b""}


@output("odd.tally", version=1)
def tally(archive):
    counts = {video: len(archive.summary(video).keyframes) for video in archive.videos}
    return {"tally.json": json.dumps([counts, sorted(archive.unchanged)]).encode()}
