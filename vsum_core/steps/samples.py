"""The decode stage's artifact, and how later stages read it."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import cv2
import numpy as np
import pyarrow as pa

from vsum_core.concurrency import thread_map
from vsum_core.media.facts import Facts
from vsum_core.media.packets import Anchor
from vsum_core.media.stills import Address
from vsum_core.media.tags import Tags
from vsum_core.steps.context import Context
from vsum_core.storage.artifact import Artifact, Rows

Batches = Iterator[Rows]

_ADDRESS = ("seek_to", "position", "checksum", "number", "end_byte")
# `stream` is set on the last row alone, since a video's length and damage are known only at its end.
SCHEMA = pa.schema(
    {"time_s": pa.float64(), **dict.fromkeys(_ADDRESS, pa.int64()), "jpeg": pa.binary(), "stream": pa.string()}
)

_LONGEST_STAY_S = 600  # a longer wait for the next frame is a gap in the recording
_SHRUNK = {1: cv2.IMREAD_COLOR, 2: cv2.IMREAD_REDUCED_COLOR_2}
_AT_ONCE = 8


@dataclass(frozen=True)
class Stream(Facts, Tags):
    duration_s: float
    damage: str | None
    content_key: str
    trusts_keyframes: bool

    def to_json(self) -> str:
        return json.dumps(asdict(self))


def stream_of(samples: Artifact) -> Stream:
    return Stream(**json.loads(samples["stream"][-1]))


def first_frame_s(samples: Artifact) -> float:
    """When the first frame is shown. The first sample is that frame, unless an edit list hides its keyframe."""
    return 0.0 if samples["number"][0] else float(samples["time_s"][0])


def edges_s(samples: Artifact) -> np.ndarray:
    """Sample i stands for the time from edge i to edge i + 1: until the next sample."""
    return np.append(samples["time_s"], stream_of(samples).duration_s)


def seconds_of(samples: Artifact) -> np.ndarray:
    """Each sample's weight wherever frames are counted."""
    return np.clip(np.diff(edges_s(samples)), 1e-3, _LONGEST_STAY_S)


def address_of(samples: Artifact, row: int) -> Address:
    *anchor, number, end_byte = (int(samples[name][row]) for name in _ADDRESS)
    return Address(Anchor(*anchor), number, end_byte)


def _decode(jpeg: bytes, shrink: int = 1) -> np.ndarray:
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), _SHRUNK[shrink])
    return cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)  # type: ignore[arg-type]


def pictures_of(samples: Artifact, rows: np.ndarray) -> Iterator[np.ndarray]:
    """Some samples, given in rising order, as RGB arrays."""
    return (_decode(jpeg) for jpegs in samples.batches("jpeg", rows) for jpeg in jpegs)


def measure_each(
    context: Context,
    samples: Artifact,
    measure: Callable[[np.ndarray], Mapping[str, Any]],
    *,
    rows: np.ndarray | None = None,
    shrink: int = 1,
) -> Batches:
    """Columns of what `measure` finds in the RGB picture of each sample, or of those in `rows`."""

    def measure_some(jpegs: np.ndarray) -> list[Mapping[str, Any]]:
        return [measure(_decode(jpeg, shrink)) for jpeg in jpegs]

    for jpegs in samples.batches("jpeg", rows):
        parts = np.array_split(jpegs, max(1, len(jpegs) // _AT_ONCE))
        found = [each for part in thread_map(measure_some, parts, min(context.threads, len(parts))) for each in part]
        yield {name: np.array([each[name] for each in found]) for name in found[0]}
