"""The export stage: the chosen frames as full-size stills."""

import hashlib
import re
from typing import NamedTuple

import cv2
import numpy as np
import pyarrow as pa

from vsum_core.graph import digest, step
from vsum_core.job import Job
from vsum_core.media.container import open_video
from vsum_core.media.stills import read_stills
from vsum_core.samples import address_of, stream_of
from vsum_core.storage.artifact import Artifact, Rows
from vsum_core.summary import Summary, timecode

STILL_NAME = re.compile(r"keyframes/\d+h\d\dm\d\ds\d{3}-[0-9a-f]{10}\.(jpg|png|webp)")

_VERSION = 1
_SCHEMA = pa.schema({"image": pa.string(), "width": pa.int32(), "height": pa.int32(), "stills_key": pa.string()})
_ENCODINGS = {
    "jpeg": (".jpg", cv2.IMWRITE_JPEG_QUALITY),
    "png": (".png", None),
    "webp": (".webp", cv2.IMWRITE_WEBP_QUALITY),
}


class Still(NamedTuple):
    image: str
    width: int
    height: int


def files_in_folder(job: Job) -> set[str]:
    return {entry.name.removeprefix(job.folder + "/") for entry in job.store.list(job.folder)}


def stills_are_there(job: Job, export: Artifact) -> bool:
    return files_in_folder(job) >= set(export["image"])


def is_intact(image: str, content: bytes | None) -> bool:
    return content is not None and _checksum(content) in image


@step("export", version=_VERSION, schema=_SCHEMA)
def export_stills(
    job: Job, samples: Artifact, select: Artifact, *, format: str, max_side_px: int, quality: int
) -> Rows:
    stream, store = stream_of(samples), job.store
    stills_key = digest(job.source.fingerprint, _VERSION, format, max_side_px, quality)
    times_s = [float(samples["time_s"][row]) for row in select["sample"]]
    stills = {} if job.from_stage else _published(job, stills_key, times_s)
    wanted = {address_of(samples, row): t for row, t in zip(select["sample"], times_s, strict=True) if t not in stills}
    extension, quality_flag = _ENCODINGS[format]

    def encode(rgb: np.ndarray) -> tuple[bytes, int, int]:
        options = [quality_flag, quality] if quality_flag else []
        content = cv2.imencode(extension, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), options)[1].tobytes()
        return content, rgb.shape[1], rgb.shape[0]

    if wanted:
        with job.source.open() as file, open_video(file) as video:
            waiting: dict[str, bytes] = {}
            for address, (content, *size) in read_stills(video, stream, list(wanted), encode, max_side_px, job.threads):
                image = f"keyframes/{_stamp(wanted[address], stream.duration_s)}-{_checksum(content)}{extension}"
                stills[wanted[address]], waiting[f"{job.folder}/{image}"] = Still(image, *size), content
                if len(waiting) == 16:
                    store.write_all(waiting)
                    waiting.clear()
        store.write_all(waiting)
    columns = dict(zip(Still._fields, zip(*(stills[t] for t in times_s), strict=True), strict=True))
    return {**columns, "stills_key": [stills_key] * len(times_s)}


def _published(job: Job, stills_key: str, times_s: list[float]) -> dict[float, Still]:
    """Those of the wanted stills that the current summary has already."""
    summary = Summary.load(job.store, job.folder)
    if summary is None or summary.stills_key != stills_key:
        return {}
    again = [keyframe for keyframe in summary.keyframes if keyframe.time_s in times_s]
    contents = job.store.read_all(f"{job.folder}/{keyframe.image}" for keyframe in again)
    pairs = zip(again, contents, strict=True)
    return {
        each.time_s: Still(each.image, each.width, each.height)
        for each, content in pairs
        if is_intact(each.image, content)
    }


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]


def _stamp(time_s: float, duration_s: float) -> str:
    """01h02m03s456, with as many digits of hours as make a video's stills sort by time."""
    hours, minutes, seconds, milliseconds = re.split("[:.]", timecode(time_s))
    return f"{hours.zfill(timecode(duration_s).index(':'))}h{minutes}m{seconds}s{milliseconds}"
