"""Other colours as SDR BT.709: wide gamuts, and PQ and HLG as BT.2100 defines them, with the white of BT.2408."""

from functools import cache

import cv2
import numpy as np

_PQ, _HLG = 16, 18  # FFmpeg's AVColorTransferCharacteristic
_WHITE_NITS = 203
_KNEE = 0.6  # of white; light above it is compressed
_ROWS_AT_ONCE = 128
_GAMMA = 2.4
_FROM_BT2020 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
_FROM_P3 = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]])
_UNSPECIFIED = 2
WIDE_GAMUTS = {9: _FROM_BT2020, 11: _FROM_P3, 12: _FROM_P3}  # by FFmpeg's AVColorPrimaries
_BT2020_LUMA = np.array([[0.2627, 0.6780, 0.0593]])


def is_hdr(transfer: int) -> bool:
    return transfer in (_PQ, _HLG)


@cache
def _to_linear(transfer: int) -> np.ndarray:
    """For each 16-bit value: PQ's display light as a share of white, or HLG's scene light from 0 to 1."""
    signal = np.linspace(0, 1, 65536)
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        nits = 10000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        return (nits / _WHITE_NITS).astype(np.float32)
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(signal <= 0.5, signal**2 / 3, upper).astype(np.float32)


def tone_map(rgb16: np.ndarray, transfer: int, primaries: int) -> np.ndarray:
    """An 8-bit BT.709 picture from a 16-bit HDR one."""
    picture, matrix = np.empty(rgb16.shape, np.uint8), (WIDE_GAMUTS | {_UNSPECIFIED: _FROM_BT2020}).get(primaries)
    for top in range(0, len(rgb16), _ROWS_AT_ONCE):
        light = _to_linear(transfer)[rgb16[top : top + _ROWS_AT_ONCE]]
        if transfer == _HLG:  # the system gamma of a 1000-nit display
            light *= (1000 / _WHITE_NITS * cv2.pow(cv2.transform(light, _BT2020_LUMA), 0.2))[..., None]
        if matrix is not None:
            light = np.maximum(cv2.transform(light, matrix), 0)
        # Scaling all channels by the largest one's compression keeps hue and saturation.
        peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
        over = (peak - _KNEE) / (1 - _KNEE)
        light *= ((_KNEE + (1 - _KNEE) * over / (1 + over)) / peak)[..., None]
        picture[top : top + _ROWS_AT_ONCE] = cv2.convertScaleAbs(cv2.pow(light, 1 / _GAMMA), alpha=255)
    return picture


def narrow(rgb: np.ndarray, primaries: int) -> np.ndarray:
    """An 8-bit SDR picture of a wide gamut in BT.709. What lies outside that is clipped."""
    picture, to_light = np.empty_like(rgb), np.linspace(0, 1, 256, dtype=np.float32) ** _GAMMA
    for top in range(0, len(rgb), _ROWS_AT_ONCE):
        light = cv2.transform(to_light[rgb[top : top + _ROWS_AT_ONCE]], WIDE_GAMUTS[primaries]).clip(0, 1)
        picture[top : top + _ROWS_AT_ONCE] = cv2.convertScaleAbs(cv2.pow(light, 1 / _GAMMA), alpha=255)
    return picture
