"""storyboard.jpg: a contact sheet."""

import math

from PIL import Image, ImageDraw

from vsum_core.render.board import Board, as_jpeg, fitted
from vsum_core.render.lettering import font, runs
from vsum_core.render.summary import clock, timecode
from vsum_core.steps.context import Context
from vsum_core.steps.step import Files, output

_PAPER, _INK, _FAINT = "#15171c", "#f2f3f5", "#9aa1ad"
_MOST_COLUMNS = 12  # of portrait frames; past that the sheet grows taller, so that they stay legible
_TALLEST_PX = 60_000  # JPEG ends at 65,535


def layout(count: int, width: int, height: int, sheet_width_px: int) -> tuple[int, int, int]:
    """Columns, and a tile's width and height, for a sheet in landscape with few empty places. No still is enlarged."""
    aspect, gap = width / height, _gap(sheet_width_px)
    ideal = math.sqrt(2.2 * count / aspect)
    columns = min(
        range(1, count + 1), key=lambda n: abs(math.log(n / ideal)) + 0.6 * (-count % n) / n * min(1, 12 / count)
    )
    columns = min(columns, max(1, int(_MOST_COLUMNS / max(aspect, 1))))
    tile = min((sheet_width_px - gap * (columns + 3)) / columns, 0.75 * sheet_width_px * aspect, width)
    tile = max(1, int(min(tile, _TALLEST_PX / math.ceil(count / columns) * aspect / 2)))
    return columns, tile, max(1, round(tile / aspect))


def _gap(width_px: int) -> int:
    return width_px // 130


def _write_title(draw: ImageDraw.ImageDraw, title: str, place: tuple[float, int], size: int, room_px: int) -> None:
    """One that is too long loses its start, where the folders are."""
    while sum(own.getlength(piece) for piece, own in runs(title, size)) > room_px and len(title) > 4:
        title = "..." + title[4:]
    x, y = place
    for piece, own in runs(title, size):
        draw.text((x, y), piece, _INK, own, "ls")
        x += own.getlength(piece)


@output("formats.sheet", version=2)
def write(context: Context, board: Board) -> Files:
    summary, gap = board.summary, _gap(board.sheet_width_px)
    count, first = len(summary.keyframes), summary.keyframes[0]
    columns, tile_width, tile_height = layout(count, first.width, first.height, board.sheet_width_px)
    text = max(8, min(round(1.35 * gap), tile_width // 8))
    pitch, top = (tile_width + gap, tile_height + gap + round(1.5 * text)), 8 * gap
    width = max(columns * pitch[0] + 3 * gap, board.sheet_width_px // 3)
    left = (width - columns * pitch[0] + gap) // 2
    sheet = Image.new("RGB", (width, top + math.ceil(count / columns) * pitch[1] + gap), _PAPER)
    draw = ImageDraw.Draw(sheet)

    _write_title(draw, " ".join(summary.video.split()), (left, 4 * gap), round(2.2 * gap), width - left - 2 * gap)
    facts = [clock(summary.duration_s), f"{count} keyframe{'s' * (count != 1)}"] + ["incomplete"] * (
        not summary.complete
    )
    draw.text((left, 5 * gap), "  ·  ".join(facts), _FAINT, font(max(8, round(1.35 * gap))))
    needs_fractions = len({int(keyframe.time_s) for keyframe in summary.keyframes}) < count
    for place, (keyframe, picture) in enumerate(zip(summary.keyframes, board.thumbnails, strict=True)):
        x, y = left + place % columns * pitch[0], top + place // columns * pitch[1]
        sheet.paste(fitted(picture, tile_width, tile_height), (x, y))
        label = clock(keyframe.time_s) + timecode(keyframe.time_s)[-4:-2] * needs_fractions
        draw.text((x, y + tile_height + text // 3), label + "  filler" * keyframe.filler, _FAINT, font(text))
    return {"storyboard.jpg": as_jpeg(sheet, 88)}
