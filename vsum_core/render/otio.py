"""timeline.otio: the video as one clip, with a marker at each keyframe.

OpenTimelineIO's files are plain JSON. Its library is not used, since it has no wheels for the newest Python.
"""

import json
from typing import Any

from vsum_core.render.board import Board
from vsum_core.steps.context import Context
from vsum_core.steps.step import Files, output


def _object(schema: str, **fields: Any) -> dict[str, Any]:
    return {"OTIO_SCHEMA": schema, **fields}


@output("formats.otio", version=1)
def write(context: Context, board: Board) -> Files:
    summary, rate = board.summary, board.summary.stream.frame_rate

    def time(frames: int) -> dict[str, Any]:
        return _object("RationalTime.1", rate=rate, value=float(frames))

    def span(start_s: float, frames: int) -> dict[str, Any]:
        return _object("TimeRange.1", start_time=time(round(start_s * rate)), duration=time(frames))

    whole = span(0, max(1, round(summary.duration_s * rate)))
    markers = [
        _object(
            "Marker.2",
            name=f"Keyframe {number}",
            color="RED",
            marked_range=span(keyframe.time_s, 1),
            metadata={"vsum": {"time_s": keyframe.time_s, "image": keyframe.image}},
        )
        for number, keyframe in enumerate(summary.keyframes, 1)
    ]
    media = _object("ExternalReference.1", target_url=board.source_url, available_range=whole)
    clip = _object(
        "Clip.2",
        name=summary.video,
        source_range=whole,
        markers=markers,
        media_references={"DEFAULT_MEDIA": media},
        active_media_reference_key="DEFAULT_MEDIA",
    )
    tracks = _object(
        "Stack.1", name="tracks", children=[_object("Track.1", name="Video", kind="Video", children=[clip])]
    )
    timeline = _object("Timeline.1", name=summary.video, global_start_time=time(0), tracks=tracks)
    return {"timeline.otio": json.dumps(timeline, indent=1).encode()}
