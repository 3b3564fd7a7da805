"""A video's page, and the cover and strip that show it on the archive's page."""

import numpy as np
from PIL import Image

from vsum_core.render.board import Board, as_jpeg, fitted
from vsum_core.render.sprite import make_sprite
from vsum_core.render.summary import LeftOut
from vsum_core.render.templates import fill
from vsum_core.steps.context import Context
from vsum_core.steps.keys import digest
from vsum_core.steps.step import Files, output
from vsum_core.storage import layout
from vsum_core.storage.artifact import Artifact

STRIP, COVER = "strip.jpg", "cover.jpg"

_LEFT_OUT = "left-out.jpg"
_STRIP_HEIGHT_PX, _STRIP_WIDTH_PX, _STRIP_GAP_PX = 120, 2400, 4  # archive.js knows the height and the gap
_LEFT_OUT_PX, _MOST_LEFT_OUT = 128, 120
_FLAWS = {
    "blank": "one flat colour, or next to nothing on one",
    "dark": "too dark to make out",
    "washed out": "by glare or a flash",
    "blurred": "out of focus, or smeared by motion",
    "in transition": "mid-fade, or a mix of the shots before and after",
    "credits": "titles or credits",
    "empty": "nothing much is in view",
    "no signal": "snow or colour bars",
}


@output("formats.html", version=3)
def write(context: Context, board: Board, samples: Artifact, **formats: Files) -> Files:
    summary = board.summary
    assert summary.poster
    poster = board.thumbnails[[each.time_s for each in summary.keyframes].index(summary.poster.time_s)]
    files = {STRIP: _strip(board), COVER: as_jpeg(poster, 80)}
    pictured = _pictured(summary.left_out, samples["time_s"])
    if sprite := make_sprite(samples, np.array([*pictured]), _LEFT_OUT_PX) if pictured else None:
        files[_LEFT_OUT] = sprite.jpeg
    files[layout.INDEX] = fill(
        "video.html",
        board=board,
        summary=summary,
        root=layout.top_seen_from(summary.video),
        layout=layout,
        # It ends the address of each file that keeps its name when it changes, so that no cache serves an old one.
        version=digest(summary.model_dump(mode="json", exclude={"source"}))[:8],
        exports=sorted(name for own in formats.values() for name, content in own.items() if content),
        flaws=_FLAWS,
        sprite=sprite,
        sprite_file=_LEFT_OUT,
        corners={each: sprite.corners[row] for row, each in pictured.items()} if sprite else {},
    )
    return files


def _pictured(left_out: list[LeftOut], times_s: np.ndarray) -> dict[int, LeftOut]:
    """The longest stretches, each by its middle sample."""
    longest = sorted(left_out, key=lambda each: each.start_s - each.end_s)[:_MOST_LEFT_OUT]
    rows = (int(times_s.searchsorted([each.start_s, each.end_s]).sum() - 1) // 2 for each in longest)
    return dict(sorted(zip(rows, longest, strict=True), key=lambda pair: pair[0]))


def _strip(board: Board) -> bytes:
    """As many keyframes as fit, evenly chosen, side by side."""
    first = board.summary.keyframes[0]
    width = int(np.clip(round(_STRIP_HEIGHT_PX * first.width / first.height), 16, 480))
    count = min(len(board.thumbnails), _STRIP_WIDTH_PX // width)
    strip = Image.new("RGB", (count * (width + _STRIP_GAP_PX) - _STRIP_GAP_PX, _STRIP_HEIGHT_PX), "#15171c")
    for place, index in enumerate(np.linspace(0, len(board.thumbnails) - 1, count).round().astype(int)):
        strip.paste(fitted(board.thumbnails[index], width, _STRIP_HEIGHT_PX), (place * (width + _STRIP_GAP_PX), 0))
    return as_jpeg(strip, 80)
