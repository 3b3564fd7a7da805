"""storyboard.jpg: a contact sheet."""

import math
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from vsum_core.render.board import Board, as_jpeg, fitted
from vsum_core.render.summary import clock, timecode
from vsum_core.steps.context import Context
from vsum_core.steps.step import Files, output

_PAPER, _INK, _FAINT = "#15171c", "#f2f3f5", "#9aa1ad"
_TALLEST_PX = 60_000  # JPEG ends at 65,535


def layout(count: int, width: int, height: int, sheet_width_px: int) -> tuple[int, int, int]:
    """Columns, and a tile's width and height, for a sheet in landscape with few empty places. No still is enlarged."""
    aspect, gap = width / height, _gap(sheet_width_px)
    ideal = math.sqrt(2.2 * count / aspect)
    columns = min(
        range(1, count + 1), key=lambda n: abs(math.log(n / ideal)) + 0.6 * (-count % n) / n * min(1, 12 / count)
    )
    columns = min(columns, sheet_width_px // (4 * gap))
    tile = min((sheet_width_px - gap * (columns + 3)) / columns, 0.75 * sheet_width_px * aspect, width)
    tile = max(1, int(min(tile, _TALLEST_PX / math.ceil(count / columns) * aspect / 2)))
    return columns, tile, max(1, round(tile / aspect))


def _gap(width_px: int) -> int:
    return width_px // 130


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has no accents, so a common system font comes first."""
    try:
        return ImageFont.truetype("DejaVuSans.ttf", size)
    except OSError:
        return ImageFont.load_default(size)


@output("formats.sheet", version=1)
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

    title, heading = " ".join(summary.video.split()), _font(round(2.2 * gap))
    while draw.textlength(title, heading) > width - 2 * left and len(title) > 4:
        title = "..." + title[4:]
    facts = [clock(summary.duration_s), f"{count} keyframe{'s' * (count != 1)}"] + ["incomplete"] * (
        not summary.complete
    )
    draw.text((left, round(1.8 * gap)), title, _INK, heading)
    draw.text((left, 5 * gap), "  ·  ".join(facts), _FAINT, _font(max(8, round(1.35 * gap))))
    needs_fractions = len({int(keyframe.time_s) for keyframe in summary.keyframes}) < count
    for place, (keyframe, picture) in enumerate(zip(summary.keyframes, board.thumbnails, strict=True)):
        x, y = left + place % columns * pitch[0], top + place // columns * pitch[1]
        sheet.paste(fitted(picture, tile_width, tile_height), (x, y))
        label = clock(keyframe.time_s) + timecode(keyframe.time_s)[-4:-2] * needs_fractions
        draw.text((x, y + tile_height + text // 3), label + "  filler" * keyframe.filler, _FAINT, _font(text))
    return {"storyboard.jpg": as_jpeg(sheet, 88)}
