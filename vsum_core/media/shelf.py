"""Sampled frames, kept at full size so that exporting one need not decode its group of pictures again."""

import heapq
import threading

from vsum_core.media.decoder import Shown
from vsum_core.media.stills import Address

_MOST_BYTES = 256 << 20


class Shelf:
    """When it is full, it drops the frames nearest their keyframes, which cost the least to decode again."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.clear()

    def clear(self) -> None:
        self.frames: dict[Address, Shown] = {}
        self._cheapest_first: list[tuple[int, Address, int]] = []
        self._bytes = 0

    def put(self, address: Address, shown: Shown) -> None:
        """The frame must have been decoded exactly as a still would be."""
        if not address.number or shown.frame.interlaced_frame:  # deinterlacing needs the next frame too
            return
        size = sum(plane.buffer_size for plane in shown.frame.planes)
        with self._lock:
            if self.frames.setdefault(address, shown) is shown:
                heapq.heappush(self._cheapest_first, (address.number, address, size))
                self._bytes += size
            while self._bytes > _MOST_BYTES:
                _, dropped, size = heapq.heappop(self._cheapest_first)
                self._bytes -= size
                del self.frames[dropped]
