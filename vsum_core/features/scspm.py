"""ScSPM (Yang et al. 2009) with the closed-form ridge code of doi:10.1186/s13640-016-0122-9, eq. 10."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

DICTIONARY = Path(__file__).with_name("dictionary.npy")
PATCH_PX, STEP_PX = 16, 8
SKETCH_SIZE = 512
_CELL_PX = PATCH_PX // 4
_ORIENTATIONS = 8
_CELL_WEIGHTS = np.array([1, 3, 5, 7, 7, 5, 3, 1], np.float32) / 8  # bilinear, over two cells' width
_FAINT = 0.5  # a patch with less gradient is not scaled up to unit length, since it holds only noise


def dense_sift(grey: np.ndarray) -> np.ndarray:
    """SIFT descriptors (rows, columns, 128) of patches on a grid: 4x4 cells, each with 8 orientations."""
    pixels = cv2.GaussianBlur(grey.astype(np.float32) / 255, (0, 0), 0.8)
    strength, angle = cv2.cartToPolar(cv2.Sobel(pixels, -1, 1, 0, ksize=1), cv2.Sobel(pixels, -1, 0, 1, ksize=1))
    turns = angle * np.float32(_ORIENTATIONS / (2 * np.pi))
    planes = []
    for orientation in range(_ORIENTATIONS):
        apart = np.abs(turns - orientation)
        share = np.maximum(1 - np.minimum(apart, _ORIENTATIONS - apart), 0)
        summed = cv2.sepFilter2D(strength * share, -1, _CELL_WEIGHTS, _CELL_WEIGHTS)
        planes.append(summed[_CELL_PX // 2 :: _CELL_PX, _CELL_PX // 2 :: _CELL_PX])
    stride = STEP_PX // _CELL_PX
    patches = np.lib.stride_tricks.sliding_window_view(np.dstack(planes), (4, 4), axis=(0, 1))[::stride, ::stride]
    descriptors = patches.transpose(0, 1, 3, 4, 2).reshape(*patches.shape[:2], 128)
    length = np.linalg.norm(descriptors, axis=2, keepdims=True)
    clipped = np.minimum(descriptors / np.maximum(length, 1e-9), 0.2)  # Lowe's guard against a few strong edges
    return clipped / np.maximum(np.linalg.norm(clipped, axis=2, keepdims=True), 1e-9) * np.minimum(length / _FAINT, 1)


def dictionary() -> np.ndarray:
    """1024 atoms of 128 values, made by scripts/train_dictionary.py."""
    return np.load(DICTIONARY).astype(float)


@cache
def coder(ridge: float) -> np.ndarray:
    """Eq. 10's (DᵀD + αI)⁻¹Dᵀ, transposed, in the equal form Dᵀ(DDᵀ + αI)⁻¹ that inverts the smaller matrix."""
    atoms = dictionary()
    return np.linalg.solve(atoms.T @ atoms + ridge * np.eye(128), atoms.T).astype(np.float32)


def scspm(grey: np.ndarray, ridge: float) -> np.ndarray:
    """21,504 values of unit length: each atom's strongest code in each cell of a 1, 2, 4 pyramid."""
    descriptors = dense_sift(grey)
    fine = np.zeros((4, 4, 1024), np.float32)
    for row, band in enumerate(np.array_split(descriptors, 4)):
        for column, cell in enumerate(np.array_split(band, 4, axis=1)):
            fine[row, column] = np.abs(cell.reshape(-1, 128) @ coder(ridge)).max(axis=0, initial=0)
    middle = fine.reshape(2, 2, 2, 2, -1).max(axis=(1, 3))
    pooled = np.concatenate([middle.max(axis=(0, 1)), middle.ravel(), fine.ravel()])
    return pooled / max(float(np.linalg.norm(pooled)), 1e-9)


@cache
def _sketch_plan(size: int) -> tuple[np.ndarray, np.ndarray]:
    generator = np.random.RandomState(0)  # unlike numpy's newer generators, its stream is promised never to change
    return generator.permutation(size), generator.choice(np.array([-1, 1], np.float32), size)


def sketch(vector: np.ndarray) -> np.ndarray:
    """A fixed random projection to 512 values, which keeps distances to within a few percent."""
    order, signs = _sketch_plan(len(vector))
    return (vector[order] * signs).reshape(-1, SKETCH_SIZE).sum(axis=0)
