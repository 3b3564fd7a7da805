"""timeline.otio: a clip for each shot, on a video and an audio track, with a marker at each keyframe.

OpenTimelineIO's files are plain JSON. Its library is not used, since it has no wheels for the newest Python.
"""

import json
from typing import Any

from vsum_core.render.board import Board
from vsum_core.render.shot_list import Shot, list_shots
from vsum_core.render.timecode import Counter
from vsum_core.steps.context import Context
from vsum_core.steps.step import Files, output
from vsum_core.storage.artifact import Artifact

_Object = dict[str, Any]


def _object(schema: str, **fields: Any) -> _Object:
    return {"OTIO_SCHEMA": schema, **fields}


@output("formats.otio", version=2)
def write(context: Context, board: Board, shots: Artifact) -> Files:
    summary, counter, listed = board.summary, Counter.of(board), list_shots(board, shots)

    def time(frames: int) -> _Object:
        return _object("RationalTime.1", rate=float(counter.rate), value=float(frames))

    def span(first: int, count: int) -> _Object:
        return _object("TimeRange.1", start_time=time(counter.origin + first), duration=time(count))

    def marker(place: int) -> _Object:
        keyframe = summary.keyframes[place]
        return _object(
            "Marker.2",
            name=f"Keyframe {place + 1}",
            color="RED",
            marked_range=span(counter.frame_at(keyframe.time_s), 1),
            metadata={"vsum": {"time_s": keyframe.time_s, "image": keyframe.image}},
        )

    def clip(number: int, shot: Shot, kind: str) -> _Object:
        return _object(
            "Clip.2",
            name=f"Shot {number}",
            source_range=span(shot.frames.start, len(shot.frames)),
            markers=[marker(place) for place in shot.own if kind == "Video"],
            metadata={"vsum": {"transition": shot.transition, "keyframe": shot.keyframe + 1}},
            media_references={"DEFAULT_MEDIA": media},
            active_media_reference_key="DEFAULT_MEDIA",
        )

    whole = span(0, listed[-1].frames.stop)
    media = _object("ExternalReference.1", name=summary.video, target_url=board.source_url, available_range=whole)
    tracks = [
        _object("Track.1", name=kind, kind=kind, children=[clip(*each, kind) for each in enumerate(listed, 1)])
        for kind in (["Video", "Audio"] if summary.stream.has_audio else ["Video"])
    ]
    stack = _object("Stack.1", name="tracks", children=tracks)
    timeline = _object("Timeline.1", name=summary.video, global_start_time=time(counter.origin), tracks=stack)
    return {"timeline.otio": json.dumps(timeline, indent=1).encode()}
