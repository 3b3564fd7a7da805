"""How far apart two pictures are as views of a scene, allowing for a camera that drifts, zooms and re-exposes."""

from functools import cache
from itertools import product

import cv2
import numpy as np

_GRID = 14, 8  # points across and down at which pictures are compared
_EXTENT = 0.72  # the share of each side that those points cover
_SHIFTS = tuple(product((-0.135, -0.09, -0.045, 0, 0.045, 0.09, 0.135), (-0.11, -0.055, 0, 0.055, 0.11)))
_ZOOMS = (0.89, 1, 1.12)
_WHILE_TURNED = tuple(product((-0.1, -0.05, 0, 0.05, 0.1), (-0.07, 0, 0.07)))  # shifts
_FLAT = 3.0  # grey levels; less contrast than this is not stretched
_LUMA_CHROMA = np.array([[0.299, 0.587, 0.114], [0.75, -0.63, -0.12], [-0.25, -0.5, 0.75]], np.float32)


def smoothed(thumbnails: np.ndarray) -> np.ndarray:
    """Thumbnails as (pictures, cells, luma and two chroma channels), softened so that a small shift changes little."""
    each = [
        cv2.transform(cv2.GaussianBlur(thumbnail.astype(np.float32), (0, 0), 1.1), _LUMA_CHROMA)
        for thumbnail in thumbnails
    ]
    return np.reshape(each, (len(thumbnails), -1, 3))


@cache
def _poses(shape: tuple[int, int], zooms: tuple, shifts: tuple, turns_deg: tuple) -> np.ndarray:
    """For each pose of the camera, the cell under each point of the grid."""
    height, width = shape
    x, y = np.meshgrid(*(np.linspace(-_EXTENT / 2, _EXTENT / 2, count) for count in _GRID))
    poses = []
    for zoom, (right, down), turn in product(zooms, shifts, turns_deg):
        points = (x * width + 1j * y * height).ravel() * zoom * np.exp(1j * np.radians(turn))
        columns = np.clip((points.real + width * (0.5 + right)).astype(int), 0, width - 1)
        poses.append(np.clip((points.imag + height * (0.5 + down)).astype(int), 0, height - 1) * width + columns)
    return np.array(poses)


def _patterns(cells: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """What each pose sees, less its mean brightness, at unit length."""
    seen = cells.take(poses, axis=-2)
    seen[..., 0] -= seen[..., 0].mean(axis=-1, keepdims=True)
    seen = seen.reshape(*seen.shape[:-2], 3 * poses.shape[-1])
    return seen / np.sqrt(np.einsum("...i,...i", seen, seen) + _FLAT**2 * poses.shape[-1])[..., None]


def layouts(thumbnails: np.ndarray) -> np.ndarray:
    """Each thumbnail's layout as it stands, as a row of unit length."""
    return _patterns(smoothed(thumbnails), _poses(thumbnails.shape[1:3], (1,), ((0, 0),), (0,))[0])


def layout_distances(thumbnails: np.ndarray, others: np.ndarray, turns_deg: tuple = ()) -> np.ndarray:
    """One less the correlation of each thumbnail with each other, in the pose where it is highest."""
    moves = ((1,), _WHILE_TURNED, turns_deg) if turns_deg else (_ZOOMS, _SHIFTS, (0,))
    at_rest, poses = layouts(others), _poses(thumbnails.shape[1:3], *moves)
    return 1 - np.array([(_patterns(cells, poses) @ at_rest.T).max(axis=0) for cells in smoothed(thumbnails)])


def layout_steps(thumbnails: np.ndarray) -> np.ndarray:
    """The layout distance from each thumbnail but the first to the one before it. Flat ones are 0 apart."""
    cells, poses = smoothed(thumbnails), _poses(thumbnails.shape[1:3], (1,), _SHIFTS, (0,))
    posed = (_patterns(each, poses) for each in cells[1:])
    before = _patterns(cells[:-1], poses[_SHIFTS.index((0, 0))])
    return np.array([((now - then) ** 2).sum(axis=1).min() / 2 for now, then in zip(posed, before, strict=True)])
