"""What packet sizes say about the frames between two keyframes.

Whatever comes on screen must be paid for in bytes: at once, as one large packet, or over a while, as a higher rate.
The factors for events were set with benchmarks/sweep.py.
"""

import numpy as np

_SPIKE = 1.25  # times the largest packet around it
_STEP = 1.15  # between the rates of two seconds in a row
_FIRST_STEP = 1.6  # the same just after a keyframe, where the rate rises by itself
_NOTICEABLE = 0.002  # of a keyframe's bytes a packet; a smaller change is the encoder's own doing
_BUSY = 1 / 7  # of a keyframe's bytes a packet, on average: so much is redrawn that anything could hide in it
_PADDED = 0.25  # the share of packets of one size that gives away a constant bit rate
_ONE_SIZE = 0.005  # sizes that differ by no more than this share are one
_EMPTY_BYTES = 100  # packets this small are of one size because nothing changes, not because they are padded
_SPIKE_FLOOR = 5  # times the noticeable: one packet must stand out by more than a rate need
_SMALLEST_EVENT = 0.002  # of a keyframe's bytes; a figure a tenth of the frame high covers 0.003 of it
_EMPTY_SHARE = 0.005  # of a keyframe's bytes: a large picture takes more bytes to say that nothing changed
_CUT = 0.5  # of a keyframe's bytes: the packet draws a new picture
_CUT_SPIKE = 2.0  # times the P frames around it
_CUT_SPAN = 8  # packets either side, which hold four P frames even with three B frames to each


def changes(sizes: np.ndarray, key_size: float, per_second: int) -> np.ndarray:
    """The places of the packets that end a second whose bytes could have paid for the smallest event."""
    empty = min(float(np.median(sizes)), _EMPTY_BYTES + _EMPTY_SHARE * key_size)
    paid = np.convolve(np.maximum(sizes - empty, 0), np.ones(max(per_second, 1)))[: len(sizes)]
    return np.flatnonzero((paid > _SMALLEST_EVENT * key_size) & (sizes > empty))


def cuts(sizes: np.ndarray, key_size: float) -> np.ndarray:
    """The places of the packets that cost about as much as a keyframe, and far more than their neighbours."""
    return np.arange(0) if len(sizes) < _CUT_SPAN else spikes(sizes, _CUT * key_size)


def spikes(sizes: np.ndarray, floor: float) -> np.ndarray:
    """The places of the packets that cost more than a floor, and far more than their neighbours."""
    if not (is_large := sizes > floor).any():
        return np.arange(0)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(sizes, _CUT_SPAN, mode="reflect"), 2 * _CUT_SPAN + 1)
    return np.flatnonzero(is_large & (sizes > _CUT_SPIKE * np.sort(around, axis=1)[:, -4]))


def says_nothing(sizes: np.ndarray, key_size: float) -> bool:
    """Whether even a large event could leave no mark on these packets, which follow a keyframe."""
    usual = np.median(sizes)
    is_padded = usual > _EMPTY_BYTES and np.mean(np.abs(sizes - usual) <= _ONE_SIZE * usual) > _PADDED
    return bool(is_padded or sizes.mean() > key_size * _BUSY)


def jumps(sizes: np.ndarray, key_size: float, per_second: int) -> np.ndarray:
    """The places of the packets at which the sizes jump. Too few packets to tell all count."""
    floor = _NOTICEABLE * key_size
    span = max(4, per_second // 4 * 4)  # whole runs of the usual patterns of P and B frames
    if len(sizes) < 2 * span + 1:
        return np.arange(len(sizes))
    # Against the runner-up nearby, so that a flash, with its two large packets, does not hide itself.
    around = np.lib.stride_tricks.sliding_window_view(np.pad(sizes, span, mode="symmetric"), 2 * span + 1)
    is_jump = sizes > _SPIKE * np.sort(around, axis=1)[:, -3] + _SPIKE_FLOOR * floor
    rate = np.convolve(sizes, np.ones(span) / span, "valid") + floor
    steps = np.abs(np.log(rate[span:] / rate[:-span]))
    is_jump[span : len(rate)] |= steps > np.log(np.where(np.arange(len(steps)) < span, _FIRST_STEP, _STEP))
    return np.flatnonzero(is_jump)
