"""Perceptual hashes of pictures, and which videos have near ones, found without comparing all pairs."""

from itertools import product

import cv2
import numpy as np

SIDE = 40  # of a picture between its bars

_BAR = 3  # grey levels, by which a bar varies
_BLANK = 3  # grey levels of contrast
_MARGIN = 3  # pixels at each edge, where crops and logos are
# A few pictures are hashed through these windows too, one of which is like the usual one if the video was cropped.
_UNCROPPED = tuple(product([1], (-1, 0, 1), (-1, 0, 1)))  # a margin, and a shift down and across
_NOISE = 0.04  # of the pictures' contrast
_SAME = 6  # bits; a hash no further from the one before it adds nothing
_MOST_HASHES = 2000  # of each kind, for a video
_TABLES = 48
_NEAR = 12  # bits
_CROWD = 12  # of the hashes that share a key, as those of a logo do, each meets only so many
_MIXER, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)  # Fibonacci hashing, to 32 bits


def between_bars(pictures: np.ndarray) -> tuple[np.ndarray, float]:
    """Grey pictures as squares, without the rows and columns at their edges that stay black; and the share left."""
    some = pictures[:: len(pictures) // 200 + 1].astype(np.int16)
    some = some[is_lit] if (is_lit := some.std(axis=(1, 2)) > _BLANK).any() else some
    edges = some[:, [0, -1]].reshape(len(some), -1), some[:, :, [0, -1]].reshape(len(some), -1)
    level = np.median(np.concatenate(edges, axis=1))
    is_picture = (np.abs(some - level) > _BAR).mean(axis=0) > 0.1
    rows, columns = (np.flatnonzero(is_picture.mean(axis=axis) > 0.35) for axis in (1, 0))
    if level < 60 and len(rows) > len(is_picture) / 4 and len(columns) > is_picture.shape[1] / 5:
        pictures = pictures[:, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    squares = np.array([cv2.resize(each, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for each in pictures])
    return squares, pictures[0].size / is_picture.size


def hashes_of(pictures: np.ndarray) -> np.ndarray:
    """The signs of each distinct picture's 64 lowest frequencies, as in pHash and PDQ.

    Then the same for how each differs from the video's usual picture, which tells apart the videos of one fixed camera.
    """
    pictures = pictures[pictures.std(axis=(1, 2)) > _BLANK].astype(np.float32)
    if not len(pictures):
        return np.zeros(0, np.uint64)
    found, contrast = [], pictures.std(axis=(1, 2)).mean()
    for own in pictures, pictures - np.median(pictures, axis=0):
        if len(own := own[own.std(axis=(1, 2)) > _NOISE * contrast]):
            hashes = _hash(own, _MARGIN, 0, 0)
            is_new = np.append(True, np.bitwise_count(hashes[1:] ^ hashes[:-1]) > _SAME)
            is_new[::6] = True  # so that a slow drift is followed too
            found.append(hashes[is_new][:: is_new.sum() // _MOST_HASHES + 1])
            found += [_hash(own[:: len(own) // 4 + 1], *window) for window in _UNCROPPED]
    return np.unique(np.concatenate(found))


def _hash(pictures: np.ndarray, margin: int, down: int, across: int) -> np.ndarray:
    side = SIDE - 2 * margin
    waves = np.cos(np.pi / side * np.arange(1, 9)[:, None] * (np.arange(side) + 0.5)).astype(np.float32)
    spectra = waves @ pictures[:, margin + down :, margin + across :][:, :side, :side] @ waves.T
    return np.packbits(spectra.reshape(-1, 64) > 0, axis=1).view(np.uint64).ravel()


def near_pairs(hashes: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of owners that have a near hash, and for how many hashes that is so.

    Each of some tables looks at a random part of the bits, and sorts the hashes by that. A near hash then soon lies
    next to its partner in one of them (locality-sensitive hashing; Indyk and Motwani 1998).
    """
    rng, count = np.random.default_rng(0), int(owners.max(initial=0)) + 1
    bits = int(np.clip(np.log2(len(hashes) + 1) + 2, 12, 32))  # so many that few hashes share a key by chance
    met = np.zeros(0, np.int64)  # each a hash's place, and the other owner
    for _ in range(_TABLES):
        # With each hash's place packed below its key, a plain sort does the work of a far slower argsort.
        mask = np.bitwise_or.reduce(np.uint64(1) << rng.permutation(64)[:bits].astype(np.uint64))
        packed = np.sort((hashes & mask) * _MIXER >> _HALF << _HALF | np.arange(len(hashes), dtype=np.uint64))
        keys, order = packed >> _HALF, packed.astype(np.uint32)
        places, found = np.flatnonzero(keys[1:] == keys[:-1]), [met]
        for distance in range(1, _CROWD):
            places = places[keys[places] == keys.take(places + distance, mode="clip")]
            places = places[places + distance < len(keys)]
            first, second = order[places].astype(np.int64), order[places + distance]
            is_near = (np.bitwise_count(hashes[first] ^ hashes[second]) <= _NEAR) & (owners[first] != owners[second])
            found.append(first[is_near] * count + owners[second[is_near]])
        met = np.unique(np.concatenate(found))
    return np.unique(np.column_stack([owners[met // count], met % count]), axis=0, return_counts=True)
