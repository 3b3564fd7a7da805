"""keyframes.csv. It holds no text of the user's, so nothing in it can turn into a spreadsheet's formula."""

import csv
import io

from vsum_core.render.board import Board
from vsum_core.render.summary import timecode
from vsum_core.steps.context import Context
from vsum_core.steps.step import Files, output


@output("formats.csv", version=1)
def write(context: Context, board: Board) -> Files:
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
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return {"keyframes.csv": text.getvalue().encode()}
