"""How far apart two pictures are as views of a scene, allowing for a camera that drifts, zooms and re-exposes."""

from collections.abc import Iterator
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
_AT_ONCE = 6
_LUMA_CHROMA = np.array([[0.299, 0.587, 0.114], [0.75, -0.63, -0.12], [-0.25, -0.5, 0.75]], np.float32)


def smoothed(thumbnails: np.ndarray) -> np.ndarray:
    """Thumbnails as (pictures, luma and two chroma channels, cells), softened so that a small shift changes little."""
    count, height, width, _ = thumbnails.shape
    planes = _LUMA_CHROMA @ thumbnails.reshape(count, height * width, 3).astype(np.float32).transpose(0, 2, 1)
    across = planes.reshape(-1, width) @ _softening(width).T
    return (_softening(height) @ across.reshape(-1, height, width)).reshape(count, 3, height * width)


@cache
def _softening(cells: int) -> np.ndarray:
    """A Gaussian blur as a matrix, which takes many small pictures at once."""
    return cv2.GaussianBlur(np.eye(cells, dtype=np.float32), (1, 0), 0, sigmaY=1.1)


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
    """What each pose of each picture sees, less its mean brightness, at unit length."""
    seen = cells.reshape(len(cells), -1).take(np.hstack([poses + cells.shape[2] * each for each in range(3)]), axis=1)
    luma = seen[..., : poses.shape[1]]
    luma -= luma.mean(axis=2, keepdims=True)
    seen /= np.sqrt(np.einsum("ijk,ijk->ij", seen, seen) + _FLAT**2 * poses.shape[1])[..., None]
    return seen


def _posed(thumbnails: np.ndarray, *moves: tuple) -> Iterator[tuple[slice, np.ndarray]]:
    """A few pictures' patterns at a time, so that they stay in the processor's cache."""
    cells, poses = smoothed(thumbnails), _poses(thumbnails.shape[1:3], *moves)
    parts = (slice(start, start + _AT_ONCE) for start in range(0, len(cells), _AT_ONCE))
    return ((part, _patterns(cells[part], poses)) for part in parts)


def layouts(thumbnails: np.ndarray) -> np.ndarray:
    """Each thumbnail's layout as it stands, as a row of unit length."""
    return _patterns(smoothed(thumbnails), _poses(thumbnails.shape[1:3], (1,), ((0, 0),), (0,)))[:, 0]


def layout_distances(thumbnails: np.ndarray, others: np.ndarray, turns_deg: tuple = ()) -> np.ndarray:
    """One less the correlation of each thumbnail with each other, in the pose where it is highest."""
    moves = ((1,), _WHILE_TURNED, turns_deg) if turns_deg else (_ZOOMS, _SHIFTS, (0,))
    at_rest, distances = layouts(others).T, np.empty((len(thumbnails), len(others)), np.float32)
    for part, posed in _posed(thumbnails, *moves):
        distances[part] = 1 - (posed.reshape(-1, len(at_rest)) @ at_rest).reshape(*posed.shape[:2], -1).max(axis=1)
    return distances


def layout_steps(thumbnails: np.ndarray) -> np.ndarray:
    """The layout distance from each thumbnail but the first to the one before it. Flat ones are 0 apart."""
    before, steps = layouts(thumbnails)[:-1], np.empty(len(thumbnails) - 1, np.float32)
    for part, posed in _posed(thumbnails[1:], (1,), _SHIFTS, (0,)):
        posed -= before[part, None]
        steps[part] = np.einsum("ijk,ijk->ij", posed, posed).min(axis=1) / 2
    return steps
