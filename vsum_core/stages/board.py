"""Gathering what the method found, and the stills, into the summary and all else that a format may show."""

import io

import numpy as np
from PIL import Image
from pydantic import Field

from vsum_core.algorithms.timeline import nearest
from vsum_core.concurrency import thread_map
from vsum_core.errors import printable
from vsum_core.render import sheet
from vsum_core.render.board import Board, Interval, intervals
from vsum_core.render.summary import Keyframe, LeftOut, Poster, Span, StreamFacts, Summary
from vsum_core.settings.general import Count
from vsum_core.settings.parameters import Parameters, nest
from vsum_core.stages.export import Encoding, export_stills, is_intact, stills_key
from vsum_core.steps.context import Context
from vsum_core.steps.samples import edges_s, stream_of
from vsum_core.steps.step import step
from vsum_core.storage import layout, locations
from vsum_core.storage.artifact import Artifact, Unreadable

_SMALLEST_THUMBNAIL_PX = 240


class Sheet(Parameters):
    table = "render"

    sheet_width_px: int = Field(default=1600, ge=480, le=8000)
    """Pixels: the most that storyboard.jpg is wide."""


@step("render.board", stage="render", version=3, schema=None)
def assemble_board(
    context: Context,
    samples: Artifact,
    select: Artifact,
    export: Artifact,
    cluster: Artifact | None = None,
    segment: Artifact | None = None,
    flaws: Artifact | None = None,
    poster: Artifact | None = None,
    *,
    size: Sheet,
    count: Count,
    encoding: Encoding,
) -> Board:
    edges, stream, source = edges_s(samples), stream_of(samples), context.source
    grouped, places = _places(select, cluster)
    place_of = dict(zip(grouped, places.tolist(), strict=True))
    flawed = dict(zip(flaws["sample"], flaws["flaw"], strict=True)) if flaws is not None else {}
    # A sample that is in no group goes with the nearest that is, so that the spans cover the video.
    spans = intervals(places[np.searchsorted(grouped, nearest(edges[:-1], grouped))], np.append(0, edges[1:]))
    keyframes = [
        Keyframe(
            time_s=samples["time_s"][row],
            **{name: export[name][place] for name in ("image", "width", "height")},
            spans=[Span(start_s=each.start_s, end_s=each.end_s) for each in spans if each.label == place],
            scores=dict(select["scores"][place]),
            filler=row in flawed,
            reason=select["reason"][place],
        )
        for place, row in enumerate(select["sample"])
    ]
    notes = []
    if count.keyframes and len(keyframes) < count.keyframes:
        why = f"it has only {len(samples)} samples; lower decode.interval_s for more"
        notes.append(f"fewer than {count.keyframes} keyframes: {why}")
    summary = Summary(
        video=printable(source.name),
        source=printable(source.url),
        duration_s=stream.duration_s,
        complete=stream.damage is None,
        incomplete_reason=stream.damage,
        stream=StreamFacts(**{name: getattr(stream, name) for name in StreamFacts.model_fields}),
        samples=len(samples),
        method=context.settings["method"],
        settings=nest(context.settings),
        notes=notes,
        files=[],
        stills_key=stills_key(context, encoding),
        content_key=stream.content_key,
        keyframes=keyframes,
        poster=_poster(keyframes, select, poster),
        left_out=_left_out(select, cluster, place_of, flawed, edges),
    )
    folder = context.store.locate(layout.video_folder(source.name))
    return Board(
        summary,
        _thumbnails(context, summary, size.sheet_width_px),
        size.sheet_width_px,
        source_url=locations.as_url(source.url),
        source_link=locations.relative_url(source.url, folder) if context.is_on_one_server else None,
        segments=intervals(segment["segment"], np.r_[0, edges[segment["sample"][1:]], edges[-1]]) if segment else [],
        groups=_labelled(place_of, edges),
        flaws=_labelled(flawed, edges),
    )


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


def _poster(keyframes: list[Keyframe], select: Artifact, poster: Artifact | None) -> Poster:
    """Where the method names none, it is the keyframe that stands for the most time."""
    longest = max(keyframes, key=lambda keyframe: (not keyframe.filler, keyframe.stands_for_s))
    chosen = longest if poster is None else keyframes[select["sample"].tolist().index(poster["sample"][0])]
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
        for each in intervals(labels, edges)
        if not ((each.start_s <= shown_s) & (shown_s < each.end_s)).any()
    ]


def _labelled(labels: dict[int, object], edges: np.ndarray) -> list[Interval]:
    """The intervals of the samples that have a label."""
    everywhere = np.array([labels.get(row) for row in range(len(edges) - 1)], object)
    return [each for each in intervals(everywhere, edges) if each.label is not None]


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
