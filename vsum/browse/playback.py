"""A source, from wherever it is: in ranges as it stands, or as a short clip that any browser plays."""

import mimetypes
import re
import threading
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from starlette.responses import Response, StreamingResponse

from vsum_core.concurrency import usable_cores
from vsum_core.media.container import open_video
from vsum_core.media.facts import read_facts
from vsum_core.media.filming import film
from vsum_core.media.groups import keyframes_stand_alone
from vsum_core.media.packets import PacketReader
from vsum_core.steps.source import Source
from vsum_core.storage.meter import Meter

CLIP_S = 10

_CLIP_SIDE_PX = 854
_CHUNK = 1 << 20
_one_clip = threading.Lock()  # at a time, since each takes all cores


def in_range(header: str, size: int, kind: str, chunks: Callable[[int, int], Iterator[bytes]]) -> Response:
    """Any Range but a single one of bytes is ignored, as RFC 9110 allows."""
    start, end, headers = 0, size, {"Accept-Ranges": "bytes"}
    if asked := re.fullmatch(r"bytes=(?!-$)(\d{0,18})-(\d{0,18})", header):
        start = int(asked[1]) if asked[1] else max(size - int(asked[2]), 0)
        end = min(int(asked[2]) + 1, size) if asked[1] and asked[2] else size
        if start >= end:
            return Response(status_code=416, headers={"Content-Range": f"bytes */{size}"})
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    headers["Content-Length"] = str(end - start)
    return StreamingResponse(chunks(start, end), 206 if asked else 200, headers, kind)


def of_content(header: str, content: bytes, kind: str) -> Response:
    return in_range(header, len(content), kind, lambda start, end: iter([content[start:end]]))


def of_source(header: str, source: Source) -> Response:
    def chunks(start: int, end: int) -> Iterator[bytes]:
        with source.open(Meter()) as file:
            for place in range(start, end, _CHUNK):
                yield file.read_at(place, min(_CHUNK, end - place))

    with source.open(Meter()) as file:
        kind = mimetypes.guess_type(source.path)[0] or ""
        return in_range(header, file.size, kind if kind.startswith("video/") else "video/mp4", chunks)


@lru_cache(8)
def clip_of(source: Source, start_s: float) -> bytes:
    with _one_clip, source.open(Meter()) as file, open_video(file) as video:
        reader, moments_s = PacketReader(video), np.array([[start_s, start_s + CLIP_S]]) - 1e-4
        facts, is_trusted = read_facts(reader), keyframes_stand_alone(reader)
        return film(reader, facts, moments_s, _CLIP_SIDE_PX, usable_cores(), trust_keyframes=is_trusted)
