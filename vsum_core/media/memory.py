"""Telling a lack of memory from a damaged file, for which decoders give much the same errors."""

import errno
import mmap

import av
import cv2

from vsum_core.errors import OutOfMemory

BYTES_PER_PIXEL = 16  # a decoder holds some ten frames


def is_lack_of_memory(error: Exception) -> bool:
    if isinstance(error, cv2.error):
        return error.code == cv2.Error.StsNoMem
    if isinstance(error, ImportError):  # the loader has only words for it
        return "cannot map zero-fill pages" in str(error)
    return isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM


def check_memory(pixels: int, error: av.FFmpegError | None = None) -> None:
    """After a fault, make sure that there was room to decode. The pages asked for are never touched."""
    if error and is_lack_of_memory(error):
        raise OutOfMemory from None
    try:
        mmap.mmap(-1, BYTES_PER_PIXEL * pixels + (16 << 20), mmap.MAP_PRIVATE).close()
    except OSError:
        raise OutOfMemory from None
