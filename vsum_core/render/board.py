"""What an output format is given: the summary, small pictures of its keyframes, and the reasons behind it."""

import io
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from vsum_core.render.summary import Span, Summary


class Interval(NamedTuple):
    """Samples in a row that share a label."""

    label: Any
    start_s: float
    end_s: float
    samples: int


@dataclass(frozen=True)
class Board:
    summary: Summary
    thumbnails: list[Image.Image]
    sheet_width_px: int
    source_url: str  # absolute, with odd characters quoted
    source_link: str | None  # the same, relative to the video's folder, where a browser could follow that
    segments: list[Interval]
    groups: list[Interval]  # labelled with the keyframe's place
    flaws: list[Interval]

    def cues(self) -> list[tuple[Span, int]]:
        """Every span with its keyframe's place, in order of time."""
        spans = [(span, place) for place, keyframe in enumerate(self.summary.keyframes) for span in keyframe.spans]
        return sorted(spans, key=lambda cue: cue[0].start_s)


def intervals(labels: np.ndarray, edges_s: np.ndarray) -> list[Interval]:
    found, start = [], 0
    for label, same in groupby(labels.tolist()):
        end = start + len(list(same))
        found.append(Interval(label, float(edges_s[start]), float(edges_s[end]), end - start))
        start = end
    return found


def as_jpeg(picture: Image.Image, quality: int = 85) -> bytes:
    picture.save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


def fitted(picture: Image.Image, width: int, height: int) -> Image.Image:
    """The picture in a box, whole, on black if its shape differs."""
    scale = min(width / picture.width, height / picture.height)
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    if abs(size[0] - width) + abs(size[1] - height) <= 2:
        size = width, height
    if size == picture.size == (width, height):
        return picture
    box = Image.new("RGB", (width, height))
    box.paste(picture.resize(size, Image.Resampling.HAMMING), ((width - size[0]) // 2, (height - size[1]) // 2))
    return box
