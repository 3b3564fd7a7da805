"""Black bars around a picture, which say nothing about what lies between them."""

from typing import NamedTuple

import cv2
import numpy as np

_FRINGE_PX = 2  # beside a bar, which scaling has darkened
_WIDEST = 3 / 8  # of a side


class Bars(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int

    @classmethod
    def around(cls, brightness: np.ndarray, level: int) -> Bars:
        """The rows and columns at the edges in which nothing is above a level."""
        left, top, width, height = cv2.boundingRect(cv2.threshold(brightness, level, 1, cv2.THRESH_BINARY)[1])
        return cls(top, brightness.shape[0] - top - height, left, brightness.shape[1] - left - width)

    def paired(self, height: int, width: int) -> Bars:
        """Only what has its like on the other side, with its fringe: a single picture may just be dark at one edge."""
        pairs = (min(self.top, self.bottom), height), (min(self.left, self.right), width)
        down, across = (min(bar + _FRINGE_PX, int(side * _WIDEST)) if bar else 0 for bar, side in pairs)
        return Bars(down, down, across, across)

    def crop(self, pictures: np.ndarray) -> np.ndarray:
        """Pictures whose last three axes are rows, columns and channels, without the bars."""
        return pictures[..., self.top : -self.bottom or None, self.left : -self.right or None, :]
