"""Fixed views. Where a video dwells on one backdrop, as a security camera does, what stands out from it matters."""

from collections.abc import Iterator

import cv2
import numpy as np
import pyarrow as pa

from vsum_core.algorithms.timeline import fillers
from vsum_core.storage.artifact import Rows

_DWELL_S, _DWELL_SHARE = 15, 0.02  # a backdrop is on screen for at least both
_MOST_BACKDROPS = 12
_PROBES = 32
_AGREES = 8  # grey levels, within which a cell is unchanged
_AGREEING_SHARE, _MEMBER_SHARE = 0.55, 0.4  # of the cells: to found a backdrop, and to show it
_STANDS_OUT = 18  # grey levels, past which a cell is not the backdrop
_UNUSUAL = 5  # times the median cell's difference
_MARGIN = 16  # one part in this many, at the top and at the bottom, is for clocks and tickers
EMPTY = 0.004  # the share of cells that may stand out in an empty view
_COLOUR_BINS = 6, 5, 5  # luma and two chromas

# A row a sample. One that shows no backdrop has a number of its own.
SCHEMA = pa.schema(
    {
        "backdrop": pa.int32(),
        "presence": pa.float32(),  # the share of the picture that stands out, the middle counting most
        "height": pa.float32(),  # the share of the rows in which anything does
        "subject": pa.list_(pa.float16()),  # a square-rooted histogram of what stands out
        "vacancy": pa.float32(),  # the share of its backdrop's time in which nothing does
    }
)


def find_backdrops(thumbnails: np.ndarray, seconds: np.ndarray) -> Rows:
    count, left = len(seconds), np.arange(len(seconds))
    backdrop, presence, vacancy = left.copy(), np.zeros(count), np.zeros(count)
    height, subject = np.zeros(count), np.zeros((count, np.prod(_COLOUR_BINS)), np.float32)
    thumbnails = np.moveaxis(thumbnails, 3, 1)  # NumPy is slow where its innermost axis is as short as three colours
    needed_s, coarse = max(_DWELL_S, _DWELL_SHARE * seconds.sum()), np.ascontiguousarray(thumbnails[..., 1::3, 1::3])
    for _ in range(_MOST_BACKDROPS):
        if len(left) < 3:
            break
        probes = fillers(left, seconds, _PROBES)
        agreement = np.array([_agreement(coarse[probes], coarse[probe]) for probe in probes])
        seed = probes[np.where(agreement > _AGREEING_SHARE, agreement, 0).sum(axis=1).argmax()]
        shows_it = np.concatenate([_agreement(coarse[part], coarse[seed]) for part in _parts(left)]) > _MEMBER_SHARE
        members, left = left[shows_it], left[~shows_it]
        if seconds[members].sum() < needed_s:
            break
        picture = _empty_view(_relit(thumbnails[fillers(members, np.ones(count), 128)], thumbnails[seed])[0])
        for part in _parts(members):
            presence[part], height[part], subject[part] = _foreground(thumbnails[part], picture)
        backdrop[members] = members[0]
        vacancy[members] = np.average(presence[members] < EMPTY, weights=seconds[members])
    return {"backdrop": backdrop, "presence": presence, "height": height, "subject": subject, "vacancy": vacancy}


def _parts(rows: np.ndarray) -> Iterator[np.ndarray]:
    return (rows[start : start + 512] for start in range(0, len(rows), 512))


def _relit(thumbnails: np.ndarray, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Thumbnails under a picture's light and exposure, and each cell's difference from the picture, in grey levels."""
    thumbnails, picture = thumbnails.astype(np.float32, "C"), picture.astype(np.float32, "C")
    ratios = ((picture[:, ::2, ::2] + 4) / (thumbnails[..., ::2, ::2] + 4)).reshape(len(thumbnails), 3, -1)
    gain = np.clip(_median(ratios), 0.5, 2)[..., None, None]
    ceiling = 250 * np.minimum(gain, 1)  # what is burnt out in either cannot be compared
    relit = (thumbnails + 4) * gain - 4
    apart = np.abs(np.minimum(relit, ceiling) - np.minimum(picture, ceiling))
    return relit, apart.max(axis=1)


def _median(values: np.ndarray) -> np.ndarray:
    """Along the last axis. NumPy sorts several times as fast as it finds a median."""
    ordered, count = np.sort(values), values.shape[-1]
    return (ordered[..., count // 2] + ordered[..., (count - 1) // 2]) / 2


def _agreement(thumbnails: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The share of cells that are the picture's. In a dim or faint picture, a smaller difference counts."""
    return (_relit(thumbnails, picture)[1] <= min(_AGREES, 2 + picture.std() / 5)).mean(axis=(1, 2))


def _empty_view(relit: np.ndarray) -> np.ndarray:
    """The state that the video returns to most often. A median would keep whoever stands in one place the longest."""
    grey = relit.mean(axis=1).reshape(len(relit), -1)
    changed = [(np.abs(grey - trial) > _STANDS_OUT).sum(axis=1, dtype=np.uint16) for trial in grey[::2]]
    is_same = np.array(changed) < EMPTY * grey.shape[1]
    returns = (np.diff(is_same.astype(int), prepend=0) == 1).sum(axis=1)
    states = is_same[np.argmax(returns + is_same.mean(axis=1))]
    return _median(np.moveaxis(relit[states] if returns.max() > 1 or states.mean() > 0.2 else relit, 0, -1))


def _foreground(thumbnails: np.ndarray, picture: np.ndarray) -> tuple[np.ndarray, ...]:
    relit, apart = _relit(thumbnails, picture)
    # A camera that exposes anew changes all cells somewhat, and not by one factor.
    stands_out = apart > np.maximum(_STANDS_OUT, _UNUSUAL * _median(apart.reshape(len(apart), 1, 1, -1)))
    margin = apart.shape[1] // _MARGIN
    stands_out[:, :margin] = stands_out[:, -margin:] = False
    middle = np.outer(*(cv2.getGaussianKernel(side, 0.6 * side) for side in apart.shape[1:]))
    presence = (stands_out * middle).sum(axis=(1, 2))
    colours = np.zeros((len(thumbnails), np.prod(_COLOUR_BINS)), np.float32)
    for row in np.flatnonzero(presence >= EMPTY):
        colours[row] = _soft_histogram(relit[row][:, stands_out[row]].T)
    return presence, stands_out.any(axis=2).mean(axis=1), colours


def _soft_histogram(rgb: np.ndarray) -> np.ndarray:
    """Each colour is shared among the nearest bins, since a few dozen cells are all there is to count."""
    luma = rgb @ [0.299, 0.587, 0.114]
    places = luma / 255, 0.5 + (rgb[:, 0] - luma) / 90, 0.5 + (rgb[:, 2] - luma) / 90
    light, red, blue = (
        np.maximum(1 - np.abs(np.clip(place, 0, 1)[:, None] * (bins - 1) - np.arange(bins)), 0)
        for place, bins in zip(places, _COLOUR_BINS, strict=True)
    )
    return np.sqrt((light.T @ (red[:, :, None] * blue[:, None]).reshape(len(rgb), -1)).ravel() / len(rgb))
