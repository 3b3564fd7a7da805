"""Each video's hashes and facts, in one table that is kept in the cache, so that only new videos are looked at."""

import io
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from vsum_core.algorithms.alignment import Clip
from vsum_core.algorithms.hashing import between_bars, hashes_of
from vsum_core.archive.features import FeatureExport
from vsum_core.archive.records import Record
from vsum_core.features.grey import HEIGHT, WIDTH
from vsum_core.steps.keys import digest
from vsum_core.steps.samples import stream_of
from vsum_core.storage import layout
from vsum_core.storage.artifact import Artifact, Unreadable, as_parquet
from vsum_core.storage.store import Store

_VERSION = 1
_AT_ONCE = 5000
_SCHEMA = pa.schema(
    {
        "key": pa.string(),
        "hashes": pa.list_(pa.uint64()),
        "content_key": pa.string(),
        "duration_s": pa.float64(),
        "pixels": pa.int64(),
        "is_whole": pa.bool_(),
    }
)


class Print(NamedTuple):
    hashes: np.ndarray
    content_key: str
    duration_s: float
    pixels: int  # between the bars
    is_whole: bool

    @property
    def size(self) -> int:
        return int(self.content_key.partition("-")[0])


def clip_of(record: Record, samples: Artifact, grey: Artifact) -> Clip:
    return Clip(samples["time_s"], between_bars(_pictures(grey))[0], stream_of(samples).duration_s)


def prints_of(export: FeatureExport) -> dict[Record, Print]:
    """Of the videos that do not fail."""
    keys = {record: digest(_VERSION, record.fingerprint, record.decode_key) for record in export.records}
    known = _load(export.store)
    new = [record for record, key in keys.items() if key not in known]
    known |= {keys[record]: own for record, own in export.each(_print_of, new)}
    found = {record: known[key] for record, key in keys.items() if key in known}
    if new or len(known) > len(found):
        save_prints(export.store, [(keys[record], *own) for record, own in found.items()])
    return found


def save_prints(store: Store, rows: Sequence[tuple]) -> None:
    parts = (zip(*rows[start : start + _AT_ONCE], strict=True) for start in range(0, len(rows), _AT_ONCE))
    store.write(layout.HASHES, as_parquet(_SCHEMA, (dict(zip(_SCHEMA.names, part, strict=True)) for part in parts)))


def _load(store: Store) -> dict[str, Print]:
    with suppress(Unreadable):
        table = Artifact(layout.HASHES, _SCHEMA, io.BytesIO(store.read(layout.HASHES) or b""))
        hashes = (each for batch in table.batches("hashes") for each in batch)
        facts = (table[name].tolist() for name in Print._fields[1:])
        return dict(zip(table["key"], map(Print, hashes, *facts, strict=True), strict=True))
    return {}


def _print_of(record: Record, samples: Artifact, grey: Artifact) -> Print:
    stream, (pictures, share) = stream_of(samples), between_bars(_pictures(grey))
    pixels = round(share * stream.width * stream.height)
    return Print(hashes_of(pictures), stream.content_key, stream.duration_s, pixels, stream.damage is None)


def _pictures(grey: Artifact) -> np.ndarray:
    return grey["levels"].reshape(-1, HEIGHT, WIDTH)
