"""Gathering what the method found, and the stills, into the summary and all else that a format may show."""

import io
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from pydantic import Field

from vsum_core.algorithms.timeline import nearest
from vsum_core.concurrency import thread_map
from vsum_core.errors import printable
from vsum_core.render import sheet
from vsum_core.render.board import Board
from vsum_core.render.summary import Keyframe, LeftOut, Location, Poster, Span, StreamFacts, Summary
from vsum_core.settings.general import Count
from vsum_core.settings.parameters import Parameters, nest
from vsum_core.stages.export import Encoding, export_stills, is_intact, stills_key
from vsum_core.stages.locate import Privacy
from vsum_core.steps.context import Context
from vsum_core.steps.samples import Stream, edges_s, first_frame_s, stream_of
from vsum_core.steps.source import Source
from vsum_core.steps.step import step
from vsum_core.steps.tables import keyframe_addresses
from vsum_core.storage import layout, locations
from vsum_core.storage.artifact import Artifact, Unreadable

_SMALLEST_THUMBNAIL_PX = 400
_ADDED: dict[str, Any] = {"scores": {}, "filler": False, "reason": "added between the samples, to make up the count"}


class Sheet(Parameters):
    table = "render"

    sheet_width_px: int = Field(default=1600, ge=480, le=8000)
    """Pixels: the most that storyboard.jpg is wide."""


class _Interval(NamedTuple):
    """Samples in a row that share a label."""

    label: Any
    start_s: float
    end_s: float


@step("render.board", stage="render", version=4, schema=None)
def assemble_board(
    context: Context,
    samples: Artifact,
    select: Artifact,
    export: Artifact,
    cluster: Artifact | None = None,
    flaws: Artifact | None = None,
    poster: Artifact | None = None,
    top_up: Artifact | None = None,
    location: Artifact | None = None,
    *,
    size: Sheet,
    count: Count,
    encoding: Encoding,
    privacy: Privacy,
) -> Board:
    edges, stream, source = edges_s(samples), stream_of(samples), context.source
    grouped, places = _places(select, cluster)
    flawed = dict(zip(flaws["sample"], flaws["flaw"], strict=True)) if flaws is not None else {}
    times_s = list(keyframe_addresses(samples, select, top_up))
    if top_up:  # so there are more keyframes than samples, and each stands for the time until the next
        spans, left_out = _intervals(np.arange(len(times_s)), np.r_[0, times_s[1:], edges[-1]]), []
    else:  # a sample that is in no group goes with the nearest that is, so that the spans cover the video
        spans = _intervals(places[np.searchsorted(grouped, nearest(edges[:-1], grouped))], np.append(0, edges[1:]))
        left_out = _left_out(select, cluster, dict(zip(grouped, places.tolist(), strict=True)), flawed, edges)
    verdicts = {
        edges[row]: {"scores": dict(scores), "filler": row in flawed, "reason": reason}
        for row, scores, reason in zip(select["sample"], select["scores"], select["reason"], strict=True)
    }
    keyframes = [
        Keyframe(
            time_s=time_s,
            **{name: export[name][place] for name in ("image", "width", "height")},
            spans=[Span(start_s=each.start_s, end_s=each.end_s) for each in spans if each.label == place],
            **verdicts.get(time_s, _ADDED),
        )
        for place, time_s in enumerate(times_s)
    ]
    is_short = len(keyframes) < (count.keyframes or 0)
    why = "the video has too few frames" if len(select) == len(samples) else "the method chose no more"
    summary = Summary(
        video=printable(source.name),
        source=printable(source.url),
        duration_s=stream.duration_s,
        complete=stream.damage is None,
        incomplete_reason=stream.damage,
        stream=StreamFacts(**{name: getattr(stream, name) for name in StreamFacts.model_fields}),
        **_when_shot(stream, source),
        camera=stream.camera,
        location=Location(**location.table().to_pylist()[0]) if location else None,
        samples=len(samples) + len(top_up or ()),
        method=context.settings["method"],
        settings=nest(context.settings),
        notes=[f"fewer than {count.keyframes} keyframes: {why}"] * is_short,
        files=[],
        stills_key=stills_key(context, encoding),
        content_key=stream.content_key,
        keyframes=keyframes,
        poster=_poster(keyframes, edges[poster["sample"][0]] if poster else None),
        left_out=left_out,
    )
    return Board(
        summary,
        _thumbnails(context, summary, size.sheet_width_px),
        size.sheet_width_px,
        source_url=locations.as_url(source.url),
        source_links=_links(context),
        first_frame_s=first_frame_s(samples),
    )


def _when_shot(stream: Stream, source: Source) -> dict[str, Any]:
    if stream.shot_at or source.modified_s is None:
        return {"shot_at": stream.shot_at, "shot_at_from": stream.shot_at and "tags"}
    return {"shot_at": datetime.fromtimestamp(int(source.modified_s), UTC), "shot_at_from": "file"}


def _links(context: Context) -> list[str]:
    """A page can be opened through a symbolic link or past it, and can be copied elsewhere."""
    url, folder = context.source.url, context.store.locate(layout.video_folder(context.source.name))
    pairs = [(url, folder), (locations.real(url), locations.real(folder))] if context.is_on_one_server else []
    links = [locations.relative_url(*pair) for pair in pairs]
    is_for_browsers = locations.scheme_of(url) in ("", *locations.WEB)
    return list(dict.fromkeys(filter(None, [*links, locations.as_url(url) * is_for_browsers])))


def _intervals(labels: np.ndarray, edges: np.ndarray) -> list[_Interval]:
    found, start = [], 0
    for label, same in groupby(labels.tolist()):
        end = start + len(list(same))
        found.append(_Interval(label, float(edges[start]), float(edges[end])))
        start = end
    return found


def _places(select: Artifact, cluster: Artifact | None) -> tuple[np.ndarray, np.ndarray]:
    """The samples that a keyframe stands for, and that keyframe's place. Without groups, each stands for itself."""
    if cluster is None:
        return select["sample"], np.arange(len(select))
    group_of = dict(zip(cluster["sample"], cluster["group"], strict=True))
    place_of = {group_of[row]: place for place, row in enumerate(select["sample"])}
    if len(place_of) < len(select):
        raise ValueError("the method selected two keyframes from one group")
    is_shown = np.isin(cluster["group"], list(place_of))
    return cluster["sample"][is_shown], np.array([place_of[group] for group in cluster["group"][is_shown]])


def _poster(keyframes: list[Keyframe], time_s: float | None) -> Poster:
    """Where the method names none, it is the keyframe that stands for the most time."""
    longest = max(keyframes, key=lambda keyframe: (not keyframe.filler, keyframe.stands_for_s))
    chosen = next((keyframe for keyframe in keyframes if keyframe.time_s == time_s), longest)
    return Poster(time_s=chosen.time_s, image=chosen.image)


def _left_out(
    select: Artifact, cluster: Artifact | None, places: dict[int, int], flawed: dict[int, str], edges: np.ndarray
) -> list[LeftOut]:
    """A run of samples that holds its group's keyframe is shown by that, and so is not left out."""
    reasons = dict(zip(cluster["sample"], cluster["reason"], strict=True)) if cluster is not None else {}
    labels = np.full(len(edges) - 1, None, object)
    for row in range(len(labels)):
        if row in places:
            labels[row] = reasons.get(row, "").replace("{keyframe}", str(places[row] + 1)), places[row] + 1
        else:
            labels[row] = flawed.get(row, "not chosen"), None
    shown_s = edges[select["sample"]]
    return [
        LeftOut(start_s=each.start_s, end_s=each.end_s, reason=each.label[0], keyframe=each.label[1])
        for each in _intervals(labels, edges)
        if not ((each.start_s <= shown_s) & (shown_s < each.end_s)).any()
    ]


def _thumbnails(context: Context, summary: Summary, sheet_width_px: int) -> list[Image.Image]:
    keyframes, first = summary.keyframes, summary.keyframes[0]
    side = max(*sheet.layout(len(keyframes), first.width, first.height, sheet_width_px)[1:], _SMALLEST_THUMBNAIL_PX)

    def shrink(still: tuple[Keyframe, bytes | None]) -> Image.Image:
        keyframe, content = still
        if not is_intact(keyframe.image, content):
            raise Unreadable(export_stills.name)
        picture = Image.open(io.BytesIO(content or b""))
        picture.thumbnail((side, side), Image.Resampling.HAMMING, reducing_gap=1)
        picture.load()
        return picture

    contents = context.store.read_all(layout.video_file(context.source.name, each.image) for each in keyframes)
    return list(thread_map(shrink, zip(keyframes, contents, strict=True), min(context.threads, len(keyframes))))
