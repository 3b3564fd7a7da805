"""The export stage: the chosen frames as full-size stills."""

import hashlib
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import cv2
import numpy as np
import pyarrow as pa
from pydantic import Field

from vsum_core.concurrency import thread_map
from vsum_core.media.container import open_video
from vsum_core.media.stills import Address, read_stills, still_of
from vsum_core.render.summary import Summary, timecode
from vsum_core.settings.parameters import Parameters
from vsum_core.steps.context import Context
from vsum_core.steps.keys import digest
from vsum_core.steps.samples import Stream, stream_of
from vsum_core.steps.step import step
from vsum_core.steps.tables import keyframe_addresses
from vsum_core.storage import layout
from vsum_core.storage.artifact import Artifact, Rows

_VERSION = 2
_WRITTEN_AT_ONCE = 16
_SCHEMA = pa.schema({"image": pa.string(), "width": pa.int32(), "height": pa.int32()})
_ENCODINGS = {
    "jpeg": (".jpg", cv2.IMWRITE_JPEG_QUALITY),
    "png": (".png", None),
    "webp": (".webp", cv2.IMWRITE_WEBP_QUALITY),
}


class Still(NamedTuple):
    image: str
    width: int
    height: int


class Encoding(Parameters):
    table = "export"

    format: Literal["jpeg", "png", "webp"] = "jpeg"
    """The stills' file format."""
    max_side_px: int = Field(default=0, ge=0)
    """Pixels: a still's longer side is scaled down to this. 0 keeps the full size."""
    quality: int = Field(default=90, ge=1, le=100)
    """JPEG or WebP quality. Raising it gives larger, truer files."""


def stills_key(context: Context, encoding: Encoding) -> str:
    return digest(context.source.fingerprint, _VERSION, encoding.format, encoding.max_side_px, encoding.quality)


def files_in_folder(context: Context, *, even_empty: bool = False) -> set[str]:
    """One that is empty, as a power cut can leave it, is as good as missing."""
    folder = layout.video_folder(context.source.name)
    return {entry.name.removeprefix(folder + "/") for entry in context.store.list(folder) if entry.size or even_empty}


def _are_there(context: Context, export: Artifact) -> bool:
    return files_in_folder(context) >= set(export["image"])


def is_intact(image: str, content: bytes | None) -> bool:
    return content is not None and checksum(content) in image


@step("export.export", stage="export", version=_VERSION, schema=_SCHEMA, watchdog=True, still_holds=_are_there)
def export_stills(
    context: Context, samples: Artifact, select: Artifact, top_up: Artifact | None = None, *, encoding: Encoding
) -> Rows:
    stream, store, rows = stream_of(samples), context.store, select["sample"]
    if not len(rows) or rows[0] < 0 or (np.diff(rows) <= 0).any():
        raise ValueError("a method must select at least one sample, each once, in rising order")
    addresses = keyframe_addresses(samples, select, top_up)
    times_s = list(addresses)
    stills = {} if context.is_forced else _published(context, stills_key(context, encoding), times_s)
    wanted = {address: time_s for time_s, address in addresses.items() if time_s not in stills}
    extension, waiting = _ENCODINGS[encoding.format][0], dict[str, bytes]()
    for address, (content, *size) in _encoded(context, stream, list(wanted), encoding):
        image = layout.still(stamp(wanted[address], stream.duration_s), checksum(content), extension)
        stills[wanted[address]] = Still(image, *size)
        waiting[layout.video_file(context.source.name, image)] = content
        if len(waiting) == _WRITTEN_AT_ONCE:
            store.write_all(waiting)
            waiting.clear()
    store.write_all(waiting)
    return dict(zip(Still._fields, zip(*(stills[t] for t in times_s), strict=True), strict=True))


def _encoded(
    context: Context, stream: Stream, addresses: list[Address], encoding: Encoding
) -> Iterator[tuple[Address, tuple[bytes, int, int]]]:
    """Each frame's file, width and height. The video is opened only for those that the sampler did not keep."""
    (extension, quality_flag), kept = _ENCODINGS[encoding.format], context.shelf.frames

    def encode(rgb: np.ndarray) -> tuple[bytes, int, int]:
        options = [quality_flag, encoding.quality] if quality_flag else []
        content = cv2.imencode(extension, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), options)[1].tobytes()
        context.beat()
        return content, rgb.shape[1], rgb.shape[0]

    def from_shelf(address: Address) -> tuple[Address, tuple[bytes, int, int]]:
        return address, encode(still_of(kept[address], stream, encoding.max_side_px))

    yield from thread_map(from_shelf, [each for each in addresses if each in kept], context.threads)
    others = [each for each in addresses if each not in kept]
    context.shelf.clear()
    if others:
        with context.open_source() as file, open_video(file) as video:
            yield from read_stills(video, stream, others, encode, encoding.max_side_px, context.threads)


def _published(context: Context, key: str, times_s: list[float]) -> dict[float, Still]:
    """Those of the wanted stills that the current summary has already."""
    summary = Summary.load(context.store, context.source.name)
    if summary is None or summary.stills_key != key:
        return {}
    again = [keyframe for keyframe in summary.keyframes if keyframe.time_s in times_s]
    contents = context.store.read_all(layout.video_file(context.source.name, keyframe.image) for keyframe in again)
    pairs = zip(again, contents, strict=True)
    return {
        each.time_s: Still(each.image, each.width, each.height)
        for each, content in pairs
        if is_intact(each.image, content)
    }


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]


def stamp(time_s: float, duration_s: float) -> str:
    """01h02m03s456, with as many digits of hours as make a video's stills sort by time."""
    hours, minutes, seconds, milliseconds = re.split("[:.]", timecode(time_s))
    return f"{hours.zfill(timecode(duration_s).index(':'))}h{minutes}m{seconds}s{milliseconds}"
