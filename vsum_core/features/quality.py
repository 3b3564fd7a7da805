"""How well a picture is exposed and focused."""

import cv2
import numpy as np
import pyarrow as pa

from vsum_core.algorithms.bars import Bars
from vsum_core.steps.context import Context
from vsum_core.steps.samples import Batches, measure_each
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact

_MEASURES = ("contrast", "blur", "focus", "shadows", "median", "highlights")
_BAR_LEVEL = 20
_NOTHING_TO_BLUR = 0.06  # the focus of a flat colour: poor, but no flaw


def blur(grey: np.ndarray) -> float:
    """Crete et al. 2007: the share of the variation between neighbours that survives smoothing, on the worse axis.

    0 is sharp and 1 is blurred. An axis with no variation says nothing, and a flat picture counts as blurred.
    """
    grey = grey.astype(np.float32)
    shares = []
    for box, before, after in (((9, 1), np.s_[:, :-1], np.s_[:, 1:]), ((1, 9), np.s_[:-1], np.s_[1:])):
        smooth = cv2.blur(grey, box, borderType=cv2.BORDER_REFLECT)
        steps = cv2.absdiff(grey[before], grey[after])
        if total := cv2.sumElems(steps)[0]:
            shares.append(cv2.sumElems(cv2.min(steps, cv2.absdiff(smooth[before], smooth[after])))[0] / total)
    return max(shares, default=1.0)


def focus(grey: np.ndarray) -> float:
    """The finest detail against the coarse structure, on the worse axis: about 0.12 if crisp, under 0.05 if not.

    Fourth powers let a few sharp edges decide, so a face before a soft background counts as in focus.
    """
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.0)

    def bend(lines: np.ndarray, lag: int) -> float:
        curvature = lines[2 * lag :] + lines[: -2 * lag] - 2 * lines[lag:-lag]
        return (cv2.norm(curvature * curvature, cv2.NORM_L2SQR) / curvature.size) ** 0.25

    spread = cv2.meanStdDev(grey)[1].item() + 2
    both = smooth, cv2.transpose(smooth)
    scores = [
        bend(lines, 1) / (coarse * spread) ** 0.5
        for lines in both
        if len(lines) > 12 and (coarse := bend(lines, 6)) > 1
    ]
    return min(scores, default=_NOTHING_TO_BLUR)


def measure(rgb: np.ndarray) -> dict[str, float]:
    """Contrast (the variance of intensity), blur, focus, and the darkest, middle and brightest channel levels."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    bars = Bars.around(grey, _BAR_LEVEL).paired(*grey.shape)
    grey, channels = bars.crop(grey[..., None])[..., 0], bars.crop(rgb).reshape(-1, 1)
    darker = np.cumsum(cv2.calcHist([channels], [0], None, [256], [0, 256]))
    levels = np.searchsorted(darker, np.array([0.001, 0.5, 0.999]) * channels.size) / 255
    contrast = (cv2.meanStdDev(grey)[1].item() / 255) ** 2
    return dict(zip(_MEASURES, (contrast, blur(grey), focus(grey), *levels), strict=True))


@step("features.quality", stage="features", version=1, schema=pa.schema(dict.fromkeys(_MEASURES, pa.float32())))
def quality(context: Context, samples: Artifact) -> Batches:
    return measure_each(context, samples, measure)
