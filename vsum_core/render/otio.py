"""timeline.otio: the video as one clip, with a marker at each keyframe."""

from vsum_core.render.board import Board, Files


def write(board: Board) -> Files:
    from opentimelineio import core, opentime, schema  # slow to import, and seldom asked for

    summary, rate = board.summary, board.summary.stream.frame_rate

    def frames(start_s: float, count: int) -> opentime.TimeRange:
        return opentime.TimeRange(
            opentime.RationalTime(round(start_s * rate), rate), opentime.RationalTime(count, rate)
        )

    whole = frames(0, max(1, round(summary.duration_s * rate)))
    clip = schema.Clip(summary.video, schema.ExternalReference(board.source_url, whole), whole)
    for number, keyframe in enumerate(summary.keyframes, 1):
        facts = {"vsum": {"time_s": keyframe.time_s, "image": keyframe.image}}
        clip.markers.append(schema.Marker(f"Keyframe {number}", frames(keyframe.time_s, 1), metadata=facts))
    timeline = schema.Timeline(summary.video, [schema.Track("Video", [clip])], opentime.RationalTime(0, rate))
    return {"timeline.otio": core.serialize_json_to_string(timeline).encode()}
