"""The render stage: summary.json and the other outputs, published so that no reader meets a missing still."""

import io
import os
import posixpath
from collections.abc import Callable
from urllib.parse import quote

import numpy as np
from PIL import Image

from vsum_core.algorithms.timeline import nearest
from vsum_core.concurrency import thread_map
from vsum_core.errors import printable
from vsum_core.export import STILL_NAME, files_in_folder, is_intact
from vsum_core.graph import step
from vsum_core.job import Job
from vsum_core.render import otio, page, sheet, table, webvtt
from vsum_core.render.board import Board, Files, Run, runs
from vsum_core.samples import edges_s, stream_of
from vsum_core.settings import OutputFormat, nest
from vsum_core.storage import is_s3
from vsum_core.storage.artifact import Artifact, Unreadable
from vsum_core.summary import FILE_NAME, Keyframe, Span, StreamFacts, Summary

FORMATS: dict[OutputFormat, Callable[[Board], Files]] = {
    "sheet": sheet.write,
    "html": page.write,
    "vtt": webvtt.thumbnails,
    "chapters": webvtt.chapters,
    "csv": table.write,
    "otio": otio.write,
}

_SMALLEST_THUMBNAIL_PX = 240


@step("render", version=1, schema=None)
def publish(
    job: Job,
    samples: Artifact,
    cluster: Artifact,
    select: Artifact,
    export: Artifact,
    segment: Artifact | None = None,
    *,
    formats: list[OutputFormat],
    sheet_width_px: int,
    method: str,
    keyframes: int | None,
) -> Summary:
    edges = edges_s(samples)
    place_of_group = np.full(cluster["group"].max() + 2, -1)
    place_of_group[cluster["group"][select["sample"]]] = np.arange(len(select))
    places = place_of_group[cluster["group"]]
    summary = _summary(job, samples, cluster, select, export, _spans(places, edges), method, keyframes)
    board = Board(
        summary,
        _thumbnails(job, summary, sheet_width_px),
        sheet_width_px,
        *_links(job),
        segments=runs(segment["segment"], np.r_[0, edges[segment["sample"][1:]], edges[-1]]) if segment else [],
        groups=[run for run in runs(places, edges) if run.label >= 0],
        flaws=[run for run in runs(cluster["flaw"], edges) if run.label],
    )
    files = {name: content for each in formats for name, content in FORMATS[each](board).items()}
    summary = summary.model_copy(update={"files": sorted(files)})
    _swap(job, summary, files)
    return summary


def _spans(places: np.ndarray, edges: np.ndarray) -> list[Run]:
    """Runs of keyframes' places that cover the video: a sample with no group goes with the nearest that has one."""
    return runs(places[nearest(edges[:-1], np.flatnonzero(places >= 0))], np.append(0, edges[1:]))


def _summary(
    job: Job,
    samples: Artifact,
    cluster: Artifact,
    select: Artifact,
    export: Artifact,
    spans: list[Run],
    method: str,
    asked: int | None,
) -> Summary:
    stream = stream_of(samples)
    keyframes = [
        Keyframe(
            time_s=samples["time_s"][row],
            **{name: export[name][place] for name in ("image", "width", "height")},
            spans=[Span(start_s=run.start_s, end_s=run.end_s) for run in spans if run.label == place],
            scores=dict(select["scores"][place]),
            filler=bool(cluster["flaw"][row]),
        )
        for place, row in enumerate(select["sample"])
    ]
    notes = []
    if asked and len(keyframes) < asked:
        notes.append(
            f"fewer than {asked} keyframes: it has only {len(samples)} samples; lower decode.interval_s for more"
        )
    return Summary(
        video=printable(job.source.name),
        source=printable(job.source.url),
        duration_s=stream.duration_s,
        complete=stream.damage is None,
        incomplete_reason=stream.damage,
        stream=StreamFacts(**{name: getattr(stream, name) for name in StreamFacts.model_fields}),
        samples=len(samples),
        method=method,
        settings=nest(job.used),
        notes=notes,
        files=[],
        stills_key=export["stills_key"][0],
        keyframes=keyframes,
    )


def _thumbnails(job: Job, summary: Summary, sheet_width_px: int) -> list[Image.Image]:
    first = summary.keyframes[0]
    side = max(
        *sheet.layout(len(summary.keyframes), first.width, first.height, sheet_width_px)[1:], _SMALLEST_THUMBNAIL_PX
    )

    def shrink(still: tuple[Keyframe, bytes | None]) -> Image.Image:
        keyframe, content = still
        if not is_intact(keyframe.image, content):
            raise Unreadable("export")
        picture = Image.open(io.BytesIO(content or b""))
        picture.thumbnail((side, side), Image.Resampling.HAMMING, reducing_gap=1)
        picture.load()
        return picture

    contents = job.store.read_all(f"{job.folder}/{keyframe.image}" for keyframe in summary.keyframes)
    return list(
        thread_map(shrink, zip(summary.keyframes, contents, strict=True), min(job.threads, len(summary.keyframes)))
    )


def _links(job: Job) -> tuple[str, str | None]:
    """The source's URL, and a link to it from the video's folder if both are on one disk or in one bucket."""
    source, folder = job.source.url, job.store.locate(job.folder)
    url = quote(os.fsencode(source), safe="/:") if is_s3(source) else "file://" + quote(os.fsencode(source))
    if (is_s3(source) or is_s3(folder)) and source.split("/")[:3] != folder.split("/")[:3]:
        return url, None
    return url, quote(os.fsencode(posixpath.relpath("/" + source, "/" + folder)))


def _swap(job: Job, summary: Summary, files: Files) -> None:
    """With the new stills in place, replace summary.json, and only then delete what it no longer lists."""
    store, stills = job.store, {keyframe.image for keyframe in summary.keyframes}
    with store.hold(job.folder) as is_alone:
        present = files_in_folder(job)
        if not stills <= present:  # a run with other settings has published since they were exported
            raise Unreadable("export")
        old = Summary.load(store, job.folder) if FILE_NAME in present else None
        store.write_all({f"{job.folder}/{name}": content for name, content in files.items()})
        store.write(f"{job.folder}/{FILE_NAME}", summary.model_dump_json(indent=1).encode() + b"\n")
        stale = listed_by(old) if old else set()
        if is_alone:  # so any other still is a killed run's, or one that its run will find missing and export again
            stale |= set(filter(STILL_NAME.fullmatch, present))
        stale = (stale & present) - listed_by(summary)
        if stale and not is_alone:  # spare what a run beside this one has published meanwhile
            stale -= listed_by(Summary.load(store, job.folder) or summary)
        store.delete(f"{job.folder}/{name}" for name in stale)
        if old and not is_alone and not stills <= files_in_folder(job):
            raise Unreadable("export")


def listed_by(summary: Summary) -> set[str]:
    """Every file of a summary, relative to its folder."""
    return {FILE_NAME, *summary.files, *(keyframe.image for keyframe in summary.keyframes)}
