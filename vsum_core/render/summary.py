"""summary.json, as a typed record."""

import base64
import html
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, Self

import cv2
import numpy as np
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, PrivateAttr, ValidationError

from vsum_core.errors import StorageError
from vsum_core.storage import layout
from vsum_core.storage.store import Store


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Span(Record):
    start_s: float
    end_s: float


class Keyframe(Record):
    time_s: float
    """The frame's timestamp minus the container's start time, as `ffmpeg -ss T -i` counts."""
    image: str
    """The still, relative to summary.json."""
    width: int
    height: int
    spans: list[Span]
    """The time that it stands for. The spans of all keyframes together cover the video once."""
    scores: dict[str, float]
    """What the method measured in choosing it."""
    filler: bool
    """It is flawed, and was chosen only to make up the count."""
    reason: str | None = None
    """Why it was chosen. Summaries from 0.1.0 have none."""

    @property
    def stands_for_s(self) -> float:
        return round(sum(span.end_s - span.start_s for span in self.spans), 6)


class Poster(Record):
    time_s: float
    image: str


class LeftOut(Span):
    reason: str
    keyframe: int | None = None
    """The keyframe that stands for it, counted from 1, if it was merged with one."""


class StreamFacts(Record):
    codec: str
    frame_rate: float
    interlaced: bool
    hdr: bool
    width: int | None = None
    """Of the picture as it is shown. Summaries from 0.1.0 lack this, and all that follows."""
    height: int | None = None
    start_s: float | None = None
    """What to add to a time to get the file's own, in the containers that browsers play."""
    timecode: str | None = None
    """Of the first frame, if the file has one. A semicolon marks drop-frame."""
    has_audio: bool | None = None


class Location(Record):
    latitude: float
    longitude: float


class Summary(Record):
    """One video's storyboard."""

    format_version: Literal[1] = 1
    video: str
    """Its path under the source root, and its folder under DEST/videos."""
    source: str
    duration_s: float
    """As found by reading the video, whatever its header says."""
    complete: bool
    incomplete_reason: str | None
    stream: StreamFacts
    shot_at: AwareDatetime | None = None
    """When it was shot. Summaries from 0.1.0 lack this and the next three."""
    shot_at_from: Literal["tags", "file"] | None = None
    """Whether its tags say so, or only its file's date."""
    camera: str | None = None
    location: Location | None = None
    """Only with `render.location`."""
    samples: int
    """How many frames were looked at."""
    method: str
    settings: dict[str, Any]
    """The settings that the method used, shaped like vsum.toml."""
    notes: list[str]
    files: list[str]
    """The other files that vsum wrote beside this one."""
    stills_key: str
    """Opaque. While it stays the same, a time always gives the same still."""
    content_key: str | None = None
    """The video's size in bytes, a hyphen, and a digest of parts of it. Summaries from 0.1.0 have none."""
    keyframes: list[Keyframe]
    """In order of time."""
    poster: Poster | None = None
    """The keyframe that stands for the whole video. Summaries from 0.1.0 have none."""
    left_out: list[LeftOut] = Field(default_factory=list)
    """Every stretch of the video that has no keyframe of its own, in order of time."""

    _read: Callable[[str], bytes | None] | None = PrivateAttr(default=None)

    @classmethod
    def load(cls, store: Store, video: str) -> Self | None:
        """A video's summary in a DEST, or None where there is none that can be read."""
        try:
            summary = cls.model_validate_json(store.read(layout.video_file(video, layout.SUMMARY)) or b"")
        except ValidationError:
            return None
        summary._read = partial(_read_file, store, video)
        return summary

    def hold_stills(self) -> None:
        """Keep the stills in memory, for when their folder is about to go."""
        self._read = {keyframe.image: self._still(keyframe) for keyframe in self.keyframes}.get

    def frames(self) -> list[np.ndarray]:
        """The keyframes as RGB arrays of shape (height, width, 3) and type uint8."""
        return [self.frame(number) for number in range(len(self.keyframes))]

    def frame(self, number: int) -> np.ndarray:
        return decode_picture(self._still(self.keyframes[number]))

    def _still(self, keyframe: Keyframe) -> bytes:
        if self._read is None or (content := self._read(keyframe.image)) is None:
            raise StorageError(f"{keyframe.image} is not there; the video may have been summarized anew")
        return content

    def _repr_html_(self) -> str:
        figures = []
        for number, keyframe in enumerate(self.keyframes):
            scale = 240 / max(keyframe.width, keyframe.height)
            size = max(1, round(keyframe.width * scale)), max(1, round(keyframe.height * scale))
            small = cv2.resize(self.frame(number)[..., ::-1], size, interpolation=cv2.INTER_AREA)
            image = f'<img alt="" src="{data_url(cv2.imencode(".jpg", small)[1].tobytes())}">'
            figures.append(
                f'<figure style="margin:0">{image}<figcaption>{clock(keyframe.time_s)}</figcaption></figure>'
            )
        title = f"<p><b>{html.escape(self.video)}</b> · {clock(self.duration_s)} · {self.method}</p>"
        return f'{title}<div style="display:flex;flex-wrap:wrap;gap:8px">{"".join(figures)}</div>'


def _read_file(store: Store, video: str, name: str) -> bytes | None:
    return store.read(layout.video_file(video, name))


def decode_picture(content: bytes) -> np.ndarray:
    """An image file's content as an RGB array."""
    picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR) if content else None
    if picture is None:
        raise ValueError("not a picture")
    return cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)


def data_url(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def clock(time_s: float) -> str:
    """A time as players show it: 1:05, or 2:01:05."""
    minutes, seconds = divmod(int(time_s), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def timecode(time_s: float) -> str:
    """A time to the millisecond: 00:01:05.250."""
    seconds, milliseconds = divmod(round(time_s * 1000), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{milliseconds:03}"
