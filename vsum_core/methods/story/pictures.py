"""What is measured of each sample, within whatever fixed surround the video has."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

import cv2
import numpy as np
import pyarrow as pa

from vsum_core.algorithms.bars import Bars
from vsum_core.algorithms.views import layout_steps
from vsum_core.features import quality, thumbnail
from vsum_core.features.histogram import hellinger_histogram
from vsum_core.storage.artifact import Artifact, Rows

Table = Mapping[str, np.ndarray] | Artifact

NO_SURROUND = Bars(0, 0, 0, 0)
PROBES = 40  # samples from which the surround is found
_PLAIN = 14  # grey levels, within which a row or a column is of one colour
_MOSTLY = 0.9  # of the probes that show anything
_PAPER = 0.35  # of the picture: where this much is of the surround's colour, that is a page's margin
_SMALLEST = 24  # pixels of a side that a surround must leave
_WELL_LIT, _MOST_GAIN = 180, 3.5  # a dim picture is brightened to this level
SCROLLED_ROWS = 96  # the strokes' rows, and room for them to move
_INK = 35  # grey levels above the ground
_STROKES = 128, 72
_LEVEL = 4  # grey levels to a neighbour, within which a pixel is flat

_SCALARS = "contrast blur focus highlights flat paper centre palette vivid lettering ground centred"
_STEPS = "colour_step layout_step strokes_step scroll"  # from the sample before
SCHEMA = pa.schema(
    {
        "cells": pa.list_(pa.uint8()),
        "colours": pa.list_(pa.float16()),
        "texture": pa.list_(pa.float16()),
        **dict.fromkeys(f"{_SCALARS} {_STEPS}".split(), pa.float32()),
    }
)


def find_surround(probes: list[np.ndarray]) -> Bars:
    """Bars, pillars or a mount: the rows and columns at the edges that are of one colour in nearly every picture."""
    grey = np.array([cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in probes if each.shape == probes[0].shape])
    grey = grey[np.ptp(grey, axis=(1, 2)) > 2 * _PLAIN]
    is_lit = [(np.ptp(grey, axis=axis) > _PLAIN).sum(axis=0) > (1 - _MOSTLY) * len(grey) for axis in (2, 1)]
    if min(each.sum() for each in is_lit) < _SMALLEST:
        return NO_SURROUND
    is_inside = np.outer(*is_lit)
    outside = np.median(grey[:, ~is_inside]) if not is_inside.all() else np.inf
    is_margin = (np.abs(grey[:, is_inside] - outside) <= _PLAIN).mean() > _PAPER  # which belongs to its page
    return NO_SURROUND if is_margin else Bars.around(is_inside.astype(np.uint8), 0)


def prepare(rgb: np.ndarray, surround: Bars) -> tuple[np.ndarray, float]:
    """The picture within its surround, brightened if it is dim, and its brightest level before that."""
    inside = surround.crop(rgb)  # a video can change its shape, and the surround may then not fit
    inside = inside if min(inside.shape[:2]) >= _SMALLEST else rgb
    darker = quality.level_counts(_every_other(inside)).cumsum(dtype=float)
    brightest = float(darker.searchsorted(0.998 * darker[-1]))
    gain = min(_WELL_LIT / (brightest + 1), _MOST_GAIN)
    return cv2.convertScaleAbs(inside, alpha=gain) if gain > 1 else inside, brightest / 255


def _every_other(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_NEAREST)


def strokes_of(sample: np.ndarray, surround: Bars) -> np.ndarray:
    return _strokes(cv2.cvtColor(prepare(sample, surround)[0], cv2.COLOR_RGB2GRAY))


def _strokes(grey: np.ndarray) -> np.ndarray:
    """The upright edges, faint ones counting nearly as much as strong ones. They tell one text from another."""
    rise = cv2.Sobel(cv2.resize(grey, _STROKES, interpolation=cv2.INTER_AREA), cv2.CV_32F, 1, 0, scale=1 / 4)
    return rise * np.abs(rise) / (rise * rise + (2 * _LEVEL) ** 2)


def strokes_apart(product: np.ndarray, energy: np.ndarray, other_energy: np.ndarray) -> np.ndarray:
    """From 0 for the same strokes to about 1 for unrelated ones, given their dot products. Blank pictures agree."""
    return np.maximum(energy + other_energy - 2 * product, 0) / (energy + other_energy + 4)


def measure(sample: np.ndarray, surround: Bars, hue_bins: int) -> Rows:
    rgb, brightest = prepare(sample, surround)
    grey, half = (
        cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY),
        cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    )
    cells, colours = thumbnail.cells(rgb), hellinger_histogram(half, hue_bins)
    across, down = cv2.absdiff(grey[1:, 1:], grey[1:, :-1]), cv2.absdiff(grey[1:, 1:], grey[:-1, 1:])
    (height, width), levels = grey.shape, quality.level_counts(_every_other(grey))
    shares = cv2.calcHist([half], [0, 1, 2], None, [8] * 3, [0, 256] * 3).ravel() / half[..., 0].size
    return (
        quality.clarity(grey)
        | _lettering(grey)
        | {
            "highlights": brightest,
            "cells": cells.ravel(),
            "colours": colours,
            "texture": thumbnail.texture(half),
            "strokes": _strokes(grey).ravel(),
            "flat": np.count_nonzero(cv2.max(across, down) < _LEVEL // 2) / across.size,
            "centre": cv2.meanStdDev(grey[height // 5 : -height // 5, width // 5 : -width // 5])[1].item() / 255,
            "palette": float(-shares[shares > 0] @ np.log(shares[shares > 0])),
            "vivid": float(np.ptp(cells[::3, ::3].reshape(-1, 3).T.copy(), axis=0).mean()) / 255,
            "paper": float(np.convolve(levels, np.ones(2 * _LEVEL + 1)).max() / levels.sum()),  # the share of one tone
        }
    )


def _lettering(grey: np.ndarray) -> dict[str, float]:
    """How much thin, light writing there is, how plain the ground is without it, and how well it is centred."""
    ground = cv2.morphologyEx(grey, cv2.MORPH_OPEN, np.ones((5, 5)))
    columns = cv2.reduce((grey - ground > _INK).view(np.uint8), 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0] / len(grey)
    blocks = np.add.reduceat(columns, np.arange(16) * len(columns) // 16)
    return {
        "lettering": float(columns.mean()),
        "ground": cv2.mean(cv2.morphologyEx(ground, cv2.MORPH_GRADIENT, np.ones((3, 3))))[0] / 255,
        "centred": float(np.minimum(blocks, blocks[::-1])[4:12].sum() / (blocks.sum() + 0.05)),
    }


def with_steps(batches: Iterable[Rows]) -> Iterator[Rows]:
    """Batches of `measure`'s columns, with each sample's change from the one before."""
    last: Rows = {}
    for batch in batches:
        last = last or {name: batch[name][:1] for name in ("cells", "colours", "strokes")}
        cells, colours, strokes = (np.concatenate([last[name], batch[name]]) for name in last)
        energy = np.einsum("ij,ij->i", strokes, strokes)
        rows = strokes.reshape(-1, *_STROKES[::-1])
        shifted = (rows[1:] @ rows[:-1].transpose(0, 2, 1)).reshape(len(rows) - 1, -1) @ _shifts()
        in_place, scrolled = (
            strokes_apart(each, energy[1:], energy[:-1]) for each in (shifted[:, 0], shifted.max(axis=1))
        )
        yield {
            **batch,
            "scroll": in_place - scrolled,
            "colour_step": np.linalg.norm(np.diff(colours, axis=0), axis=1),
            "layout_step": layout_steps(cells_of({"cells": cells})),
            "strokes_step": in_place,
        }
        last = {name: batch[name][-1:] for name in last}


@cache
def _shifts() -> np.ndarray:
    """For each pair of rows of two pictures' strokes, a 1 at the shift that lays one on the other."""
    rows = np.arange(_STROKES[1])
    return np.eye(SCROLLED_ROWS, dtype=np.float32)[np.subtract.outer(rows, rows).ravel() % SCROLLED_ROWS]


def cells_of(measures: Table) -> np.ndarray:
    """Every sample's thumbnail: (samples, rows, columns, RGB)."""
    return measures["cells"].reshape(-1, thumbnail.HEIGHT, thumbnail.WIDTH, 3)


def typical(values: np.ndarray, seconds: np.ndarray, share: float = 0.5) -> float:
    """The value below which the video spends that share of its time."""
    return float(np.quantile(values, share, weights=seconds, method="inverted_cdf"))


def log(values: np.ndarray | float, floor: float) -> np.ndarray:
    """Differences well below the floor are noise."""
    return np.log(np.maximum(values, 0) + floor)
