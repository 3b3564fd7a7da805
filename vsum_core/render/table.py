"""keyframes.csv and shots.csv. They hold no text of the user's, so nothing can turn into a spreadsheet's formula."""

import csv
import io
from typing import Any

from vsum_core.render.board import Board
from vsum_core.render.shot_list import list_shots
from vsum_core.render.summary import timecode
from vsum_core.render.timecode import Counter
from vsum_core.steps.context import Context
from vsum_core.steps.step import Files, output
from vsum_core.storage.artifact import Artifact


@output("formats.csv", version=1)
def keyframe_table(context: Context, board: Board) -> Files:
    rows = [
        {
            "keyframe": number,
            "time_s": keyframe.time_s,
            "timecode": timecode(keyframe.time_s),
            **keyframe.model_dump(include={"image", "width", "height", "filler"}),
            "stands_for_s": keyframe.stands_for_s,
            **keyframe.scores,
        }
        for number, keyframe in enumerate(board.summary.keyframes, 1)
    ]
    return {"keyframes.csv": _as_csv(rows)}


@output("formats.shots", version=1)
def shot_table(context: Context, board: Board, shots: Artifact) -> Files:
    counter = Counter.of(board)
    rows = [
        {
            "shot": number,
            "start_s": shot.start_s,
            "end_s": shot.end_s,
            "first_frame": shot.frames[0],
            "last_frame": shot.frames[-1],
            "timecode_in": counter.timecode(shot.frames.start),
            "timecode_out": counter.timecode(shot.frames.stop),
            "transition": shot.transition,
            "transition_start_s": shot.transition_s and shot.transition_s[0],
            "transition_end_s": shot.transition_s and shot.transition_s[1],
            "keyframe": shot.keyframe + 1,
            "image": board.summary.keyframes[shot.keyframe].image,
        }
        for number, shot in enumerate(list_shots(board, shots), 1)
    ]
    return {"shots.csv": _as_csv(rows)}


def _as_csv(rows: list[dict[str, Any]]) -> bytes:
    writer = csv.DictWriter(text := io.StringIO(), list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()
