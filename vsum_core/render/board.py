"""What an output format is given: the summary, small pictures of its keyframes, and where its source is."""

import io
from dataclasses import dataclass

from PIL import Image

from vsum_core.render.summary import Span, Summary


@dataclass(frozen=True)
class Board:
    summary: Summary
    thumbnails: list[Image.Image]
    sheet_width_px: int
    source_url: str  # absolute, with odd characters quoted
    source_links: list[str]  # where a browser may find it, from the video's folder; the likeliest first
    first_frame_s: float

    def cues(self) -> list[tuple[Span, int]]:
        """Every span with its keyframe's place, in order of time."""
        spans = [(span, place) for place, keyframe in enumerate(self.summary.keyframes) for span in keyframe.spans]
        return sorted(spans, key=lambda cue: cue[0].start_s)


def as_jpeg(picture: Image.Image, quality: int = 85) -> bytes:
    picture.save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


def fitted(picture: Image.Image, width: int, height: int) -> Image.Image:
    """The picture in a box, whole, on black if its shape differs."""
    scale = min(width / picture.width, height / picture.height)
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    if abs(size[0] - width) + abs(size[1] - height) <= 2:
        size = width, height
    if size == picture.size == (width, height):
        return picture
    box = Image.new("RGB", (width, height))
    box.paste(picture.resize(size, Image.Resampling.HAMMING), ((width - size[0]) // 2, (height - size[1]) // 2))
    return box
