"""WebVTT for web players: thumbnails with their sprite, and chapters."""

import math
from collections.abc import Callable

from PIL import Image

from vsum_core.render.board import Board, as_jpeg, fitted
from vsum_core.render.summary import clock, timecode
from vsum_core.steps.context import Context
from vsum_core.steps.step import Files, output

_TILE_PX = 240


@output("formats.vtt", version=1)
def thumbnails(context: Context, board: Board) -> Files:
    first, count = board.summary.keyframes[0], len(board.thumbnails)
    width, height = (
        max(1, round(_TILE_PX * side / max(first.width, first.height))) for side in (first.width, first.height)
    )
    columns = math.ceil(math.sqrt(count))
    corners = [(place % columns * width, place // columns * height) for place in range(count)]
    sprite = Image.new("RGB", (columns * width, math.ceil(count / columns) * height))
    for picture, corner in zip(board.thumbnails, corners, strict=True):
        sprite.paste(fitted(picture, width, height), corner)
    cues = _cues(board, lambda place: f"thumbnails.jpg#xywh={corners[place][0]},{corners[place][1]},{width},{height}")
    return {"thumbnails.vtt": cues, "thumbnails.jpg": as_jpeg(sprite)}


@output("formats.chapters", version=1)
def chapters(context: Context, board: Board) -> Files:
    keyframes = board.summary.keyframes
    return {"chapters.vtt": _cues(board, lambda place: f"Scene {place + 1} ({clock(keyframes[place].time_s)})")}


def _cues(board: Board, text: Callable[[int], str]) -> bytes:
    times = [(timecode(span.start_s), timecode(span.end_s), place) for span, place in board.cues()]
    cues = [f"{start} --> {end}\n{text(place)}\n" for start, end, place in times if start != end]
    return "\n".join(["WEBVTT\n", *cues]).encode()
