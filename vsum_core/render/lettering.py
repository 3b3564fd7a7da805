"""Writing a name in any script. Pillow draws with one font at a time, and shows boxes for the letters that it lacks."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import groupby

from anyascii import anyascii
from PIL import ImageFont

Font = ImageFont.FreeTypeFont

# Files that Pillow looks for among the system's fonts: those of Linux, then macOS, then Windows.
_PLAIN = ("DejaVuSans.ttf", "NotoSans-Regular.ttf", "Helvetica.ttc", "segoeui.ttf")
_WIDE = (
    *("NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "wqy-zenhei.ttc", "DroidSansFallbackFull.ttf"),
    *("Arial Unicode.ttf", "msyh.ttc", "malgun.ttf", "Nirmala.ttf", "FreeSans.ttf"),
)
_NO_LETTER = "\U0010fffe"
_PROBE_PX = 24


@cache
def font(size: int, file: str | None = None) -> Font:
    """Without a file, the first plain font that is installed, or else Pillow's own, which has only ASCII."""
    for name in [file] if file else _PLAIN:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)  # type: ignore[return-value]


def runs(text: str, size: int) -> Iterator[tuple[str, Font]]:
    """The text in pieces, each with a font that has its letters. Those that no font has are spelled in ASCII."""
    letters, files = unicodedata.normalize("NFC", text), list[str | None]()
    for letter in letters:
        is_joiner = files and unicodedata.category(letter).startswith(("M", "Cf"))
        files.append(files[-1] if is_joiner else _file_with(letter))
    for file, own in groupby(zip(files, letters, strict=True), lambda pair: pair[0]):
        piece = "".join(letter for _, letter in own)
        yield (anyascii(piece), font(size)) if file is None else (piece, font(size, file))


@cache
def _file_with(letter: str) -> str | None:
    """The empty string stands for the plain font."""
    script = unicodedata.name(letter, "?").split()[0].title()
    for file in ("", f"NotoSans{script}-Regular.ttf", *_WIDE):
        if bytes((own := font(_PROBE_PX, file)).getmask(letter)) != bytes(own.getmask(_NO_LETTER)) or letter == " ":
            return file
    return None
