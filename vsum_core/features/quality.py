"""How well a picture is exposed and focused."""

import cv2
import numpy as np
import pyarrow as pa

from vsum_core.algorithms.bars import Bars
from vsum_core.steps.context import Context
from vsum_core.steps.samples import Batches, measure_each
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact

_LEVELS = {"shadows": 0.001, "median": 0.5, "highlights": 0.999}  # the share of a picture that is darker
_MEASURES = ("contrast", "blur", "focus", *_LEVELS)
_BAR_LEVEL = 20
_BOX = 9  # pixels
_NOTHING_TO_BLUR = 0.06  # the focus of a flat colour: poor, but no flaw


def blur(grey: np.ndarray) -> float:
    """Crete et al. 2007: the share of the variation between neighbours that survives smoothing, on the worse axis.

    0 is sharp and 1 is blurred. An axis with no variation says nothing, and a flat picture counts as blurred.
    """
    shares = []
    for lines in (grey, cv2.transpose(grey)):
        steps = cv2.absdiff(lines[:-1], lines[1:])
        if total := cv2.sumElems(steps)[0]:
            # Two neighbouring means of nine pixels differ by a ninth of what two pixels do that are nine apart.
            padded = cv2.copyMakeBorder(lines, _BOX // 2, _BOX // 2, 0, 0, cv2.BORDER_REFLECT)
            smoothed = cv2.absdiff(padded[:-_BOX], padded[_BOX:])
            shares.append(cv2.sumElems(cv2.min(cv2.convertScaleAbs(steps, alpha=_BOX), smoothed))[0] / _BOX / total)
    return max(shares, default=1.0)


def focus(grey: np.ndarray) -> float:
    """The finest detail against the coarse structure, on the worse axis: about 0.12 if crisp, under 0.05 if not.

    Fourth powers let a few sharp edges decide, so a face before a soft background counts as in focus.
    """
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.0)

    def bend(lines: np.ndarray, lag: int) -> float:
        slope = lines[lag:] - lines[:-lag]
        curvature = (slope[lag:] - slope[:-lag]).ravel()
        curvature *= curvature
        return (float(curvature @ curvature) / curvature.size) ** 0.25

    spread = cv2.meanStdDev(grey)[1].item() + 2
    both = smooth, cv2.transpose(smooth)
    scores = [
        bend(lines, 1) / (coarse * spread) ** 0.5
        for lines in both
        if len(lines) > 12 and (coarse := bend(lines, 6)) > 1
    ]
    return min(scores, default=_NOTHING_TO_BLUR)


def _bars(grey: np.ndarray) -> Bars:
    return Bars.around(grey, _BAR_LEVEL).paired(*grey.shape)


def clarity(grey: np.ndarray) -> dict[str, float]:
    """Contrast (the variance of intensity), blur and focus, within any black bars."""
    grey = _bars(grey).crop(grey[..., None])[..., 0]
    return {"contrast": (cv2.meanStdDev(grey)[1].item() / 255) ** 2, "blur": blur(grey), "focus": focus(grey)}


def level_counts(picture: np.ndarray) -> np.ndarray:
    """How often each of the 256 levels occurs, in any channel."""
    return cv2.calcHist([picture.reshape(len(picture), -1)], [0], None, [256], [0, 256]).ravel()


def measure(rgb: np.ndarray) -> dict[str, float]:
    """Its clarity, and the darkest, middle and brightest channel levels."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    darker = np.cumsum(level_counts(_bars(grey).crop(rgb)), dtype=float)
    return clarity(grey) | {name: darker.searchsorted(share * darker[-1]) / 255 for name, share in _LEVELS.items()}


@step("features.quality", stage="features", version=1, schema=pa.schema(dict.fromkeys(_MEASURES, pa.float32())))
def quality(context: Context, samples: Artifact) -> Batches:
    return measure_each(context, samples, measure)
