"""How far a picture is tilted, from its straight lines (Koo and Cho 2013)."""

import cv2
import numpy as np

_LIMIT_DEG = 30
_SHORTEST = 0.07  # of the diagonal; a shorter line is texture
_TOLERANCE_DEG = 1.5


def skew_rad(grey: np.ndarray) -> float:
    """The angle to the nearer axis that most lines share, by length and nearness to the centre; 0 with no lines.

    Clockwise is positive.
    """
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_NONE).detect(grey)[0]
    if found is None:
        return 0.0
    x1, y1, x2, y2 = found.reshape(-1, 4).T
    height, width = grey.shape
    length = np.hypot(x2 - x1, y2 - y1) / np.hypot(width, height)
    angle_deg = (np.degrees(np.arctan2(y2 - y1, x2 - x1)) + 45) % 90 - 45
    off_centre = np.hypot((x1 + x2) / width - 1, (y1 + y2) / height - 1)
    weight = length * np.exp(-(off_centre**2) / 2) * (length >= _SHORTEST) * (np.abs(angle_deg) <= _LIMIT_DEG)
    if not weight.any():
        return 0.0
    trials = np.arange(-_LIMIT_DEG, _LIMIT_DEG + 0.25, 0.25)
    votes = np.exp(-(((trials[:, None] - angle_deg) / _TOLERANCE_DEG) ** 2) / 2) @ weight
    return float(np.radians(trials[votes.argmax()]))
