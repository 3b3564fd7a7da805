"""A video's page, and the strip that shows it on the archive's page."""

from collections import defaultdict

import numpy as np
from PIL import Image

from vsum_core.render.board import Board, Interval, as_jpeg, fitted
from vsum_core.render.templates import fill
from vsum_core.steps.context import Context
from vsum_core.steps.step import Files, output
from vsum_core.storage import layout

STRIP = "strip.jpg"

_STRIP_HEIGHT_PX, _STRIP_WIDTH_PX, _STRIP_GAP_PX = 120, 2400, 4
_WHY = {
    "blank": "one flat colour, or next to nothing on one",
    "dark": "too dark to make out",
    "washed out": "by glare or a flash",
    "blurred": "out of focus, or smeared by motion",
    "in transition": "mid-fade, or a mix of the shots before and after",
    "credits": "titles or credits",
    "empty": "nothing much is in view",
    "no signal": "snow or colour bars",
}


@output("formats.html", version=2)
def write(context: Context, board: Board) -> Files:
    flaws: dict[str, list[Interval]] = defaultdict(list)
    for run in board.flaws:
        flaws[run.label].append(run)
    home = layout.index_seen_from(board.summary.video)
    page = fill("video.html", board=board, summary=board.summary, flaws=flaws, why=_WHY, home=home)
    return {layout.INDEX: page, STRIP: _strip(board)}


def _strip(board: Board) -> bytes:
    """As many keyframes as fit, evenly chosen, side by side."""
    first = board.summary.keyframes[0]
    width = int(np.clip(round(_STRIP_HEIGHT_PX * first.width / first.height), 16, 480))
    count = min(len(board.thumbnails), _STRIP_WIDTH_PX // width)
    strip = Image.new("RGB", (count * (width + _STRIP_GAP_PX) - _STRIP_GAP_PX, _STRIP_HEIGHT_PX), "#15171c")
    for place, index in enumerate(np.linspace(0, len(board.thumbnails) - 1, count).round().astype(int)):
        strip.paste(fitted(board.thumbnails[index], width, _STRIP_HEIGHT_PX), (place * (width + _STRIP_GAP_PX), 0))
    return as_jpeg(strip, 80)
