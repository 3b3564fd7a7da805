"""What a camera or an editor wrote into a file: when it was shot, with what, where, and its first timecode."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from vsum_core.errors import printable
from vsum_core.media.container import Video

# Apple's tag comes first: it has the time zone, and survives an export, which rewrites creation_time.
_DATES = ("com.apple.quicktime.creationdate", "date_recorded", "date", "creation_time", "modification_date")
_MAKES = ("com.apple.quicktime.make", "com.android.manufacturer", "make", "maker")
_MODELS = ("com.apple.quicktime.model", "com.android.model", "model")
_PLACES = ("com.apple.quicktime.location.iso6709", "location")
_YEARS = range(1971, 2100)  # a clock that was never set says 1904 or 1970
_DEGREES = re.compile(r"([+-]\d{1,2}(?:\.\d+)?)([+-]\d{1,3}(?:\.\d+)?)(?![\d.])")  # ISO 6709
_TIMECODE = re.compile(r"\d\d:\d\d:\d\d[:;]\d{2,3}")
_LONGEST_NAME = 80


@dataclass(frozen=True)
class Tags:
    shot_at: str | None  # in ISO 8601, with its offset
    camera: str | None
    timecode: str | None


def read_tags(video: Video) -> Tags:
    """All but the place, which is private."""
    tags = _tags_of(video)
    make, model = (next(filter(None, map(tags.get, names)), "") for names in (_MAKES, _MODELS))
    camera = model if model.lower().startswith(make.lower()) else f"{make} {model}".strip()
    dates = (_as_date(tags.get(name, "")) for name in _DATES)
    timecode = _TIMECODE.fullmatch(tags.get("timecode", ""))
    return Tags(next(filter(None, dates), None), camera[:_LONGEST_NAME] or None, timecode[0] if timecode else None)


def read_place(video: Video) -> tuple[float, float] | None:
    """Degrees north and east."""
    found = next(filter(None, (_DEGREES.match(_tags_of(video).get(name, "")) for name in _PLACES)), None)
    return (float(found[1]), float(found[2])) if found else None


def _tags_of(video: Video) -> dict[str, str]:
    """The file's own count over its video stream's, and those over any other stream's."""
    holders = *video.container.streams, video.stream, video.container
    pairs = (pair for holder in holders for pair in holder.metadata.items())
    return {name.lower(): " ".join(printable(value).split()) for name, value in pairs}


def _as_date(text: str) -> str | None:
    with suppress(ValueError):
        if (date := datetime.fromisoformat(text)).year in _YEARS:
            return date.replace(tzinfo=date.tzinfo or UTC, microsecond=0).isoformat()
    return None
