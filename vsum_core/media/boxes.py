"""The little of an MP4's structure that FFmpeg does not pass on."""

import os
import struct
from collections.abc import Iterator

from vsum_core.storage.store import SourceFile

_TO_THE_CODECS = b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd"
_FIRST_BOXES = b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip"
_MOST_BOXES = 64  # in a row; a fragmented file has thousands, but only after its moov


def codec_tags(file: SourceFile) -> dict[bytes, int]:
    """The four letters that name each track's codec, with their place in the file. Empty for any other format."""

    def within(start: int, end: int, path: tuple[bytes, ...]) -> Iterator[tuple[bytes, int]]:
        for _ in range(_MOST_BOXES):
            if start + 16 > end or len(head := file.read_at(start, 16)) < 16:
                return
            size, kind, long_size = struct.unpack(">I4sQ", head)
            size, body = (long_size, start + 16) if size == 1 else (size or end - start, start + 8)
            if not path:
                yield kind, start + 4
            elif kind == path[0]:
                yield from within(body + 8 * (kind == b"stsd"), min(start + size, end), path[1:])
            if size < 8 or kind == b"moov":
                return
            start += size

    return dict(within(0, file.size, _TO_THE_CODECS)) if file.read_at(4, 4) in _FIRST_BOXES else {}


class Retagged:
    """A file as FFmpeg is to see it: with other letters at one place."""

    def __init__(self, file: SourceFile, place: int, tag: bytes) -> None:
        self._file, self._place, self._tag = file, place, tag

    def read(self, size: int) -> bytes:
        start, chunk = self._file.tell(), bytearray(self._file.read(size))
        for place, letter in enumerate(self._tag, self._place - start):
            if 0 <= place < len(chunk):
                chunk[place] = letter
        return bytes(chunk)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()
