"""Many samples in one picture, which a page or a player shows a tile at a time."""

import io
import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from vsum_core.render.board import as_jpeg
from vsum_core.steps.samples import stream_of
from vsum_core.storage.artifact import Artifact


class Sprite(NamedTuple):
    jpeg: bytes
    width: int  # of a tile
    height: int
    corners: dict[int, tuple[int, int]]  # by sample


def make_sprite(samples: Artifact, rows: np.ndarray, side_px: int) -> Sprite:
    """The rows are in rising order."""
    shape = (stream := stream_of(samples)).width, stream.height
    width, height = (max(1, round(side_px * side / max(shape))) for side in shape)
    columns = math.ceil(math.sqrt(len(rows)))
    corners = {row: (n % columns * width, n // columns * height) for n, row in enumerate(rows.tolist())}
    sheet = Image.new("RGB", (columns * width, math.ceil(len(rows) / columns) * height))
    jpegs = (jpeg for batch in samples.batches("jpeg", rows) for jpeg in batch)
    for jpeg, corner in zip(jpegs, corners.values(), strict=True):
        (picture := Image.open(io.BytesIO(jpeg))).draft("RGB", (width, height))
        sheet.paste(picture.resize((width, height), Image.Resampling.HAMMING), corner)
    return Sprite(as_jpeg(sheet, 78), width, height, corners)
