"""What packet sizes say about the frames between two keyframes.

Whatever comes on screen must be paid for in bytes: at once, as one large packet, or over a while, as a higher rate.
"""

import numpy as np

_SPIKE = 1.5  # times the largest packet around it
_STEP = 1.4  # between the rates of two seconds in a row
_NOTICEABLE = 0.002  # of a keyframe's bytes a packet; a smaller change is the encoder's own doing
_BUSY = 1 / 7  # of a keyframe's bytes a packet, on average: so much is redrawn that anything could hide in it
_BUSY_WHEN_STILL = 1 / 40  # the same where the camera is still, so that small events matter
_PADDED = 0.25  # the share of packets of one size that gives away a constant bit rate
_ONE_SIZE = 0.005  # sizes that differ by no more than this share are one
_EMPTY_BYTES = 100  # packets this small are of one size because nothing changes, not because they are padded
_SPIKE_FLOOR = 10  # times the noticeable: one packet must stand out by more than a rate need


def says_nothing(sizes: np.ndarray, key_size: float, *, is_still: bool) -> bool:
    """Whether an event could leave no mark on these packets, which follow a keyframe."""
    usual = np.median(sizes)
    is_padded = usual > _EMPTY_BYTES and np.mean(np.abs(sizes - usual) <= _ONE_SIZE * usual) > _PADDED
    return bool(is_padded or sizes.mean() > key_size * (_BUSY_WHEN_STILL if is_still else _BUSY))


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
    is_jump[span : len(rate)] |= np.abs(np.log(rate[span:] / rate[:-span])) > np.log(_STEP)
    return np.flatnonzero(is_jump)
