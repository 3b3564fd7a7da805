"""The tables through which every method's stages hand over. `sample` is a row of the samples, and always rises."""

import numpy as np
import pyarrow as pa

from vsum_core.media.stills import Address
from vsum_core.steps.samples import address_of, seconds_of
from vsum_core.storage.artifact import Artifact, Rows

# A row for each sample that still counts, with the kept sample that stands for it: itself, if it is kept.
SKIM = pa.schema({"sample": pa.int32(), "proxy": pa.int32()})
# A row for each kept sample.
DESCRIBE = pa.schema({"vector": pa.list_(pa.float16()), "skew_rad": pa.float32()})
SEGMENT = pa.schema({"sample": pa.int32(), "segment": pa.int32()})
# A row for each sample that is in a group. Groups are numbered from 0, and each gives one keyframe.
# `reason` says why the sample needs no keyframe of its own, with {keyframe} for the number of its group's.
CLUSTER = pa.schema({"sample": pa.int32(), "group": pa.int32(), "is_candidate": pa.bool_(), "reason": pa.string()})
# A row for each sample that is left out, with why in a few words.
FLAWS = pa.schema({"sample": pa.int32(), "flaw": pa.string()})
# A row for each keyframe.
SELECT = pa.schema({"sample": pa.int32(), "scores": pa.map_(pa.string(), pa.float64()), "reason": pa.string()})
# One row: the keyframe that stands for the whole video.
POSTER = pa.schema({"sample": pa.int32()})

MERGED, BY_TIME = "merged with keyframe {keyframe}", "picked by time alone"


def skim_rows(proxy: np.ndarray) -> Rows:
    """The skim table, where every sample has a proxy."""
    return {"sample": np.arange(len(proxy)), "proxy": proxy}


def kept_of(samples: Artifact, skim: Artifact) -> tuple[np.ndarray, np.ndarray]:
    """The kept samples, and the seconds that each stands for."""
    kept, places = np.unique(skim["proxy"], return_inverse=True)
    return kept, np.bincount(places, seconds_of(samples)[skim["sample"]])


def cluster_rows(skim: Artifact | Rows, groups: np.ndarray, reason: str = MERGED) -> Rows:
    """The cluster table, from the group of each kept sample. Those are the candidates."""
    sample, proxy = skim["sample"], skim["proxy"]
    group = groups[np.searchsorted(np.unique(proxy), proxy)]
    return {"sample": sample, "group": group, "is_candidate": sample == proxy, "reason": [reason] * len(sample)}


def candidates_of(cluster: Artifact) -> tuple[np.ndarray, np.ndarray]:
    """The samples that may become keyframes, and their groups."""
    return cluster["sample"][cluster["is_candidate"]], cluster["group"][cluster["is_candidate"]]


def select_rows(
    rows: np.ndarray, chosen: np.ndarray, reason: str | np.ndarray = "chosen by the method", **scores: np.ndarray
) -> Rows:
    """The select table, from the places of the chosen among `rows`, and the reasons and scores of all `rows`."""
    chosen = np.sort(chosen)
    each = [[(name, round(float(values[place]), 4)) for name, values in scores.items()] for place in chosen]
    return {"sample": rows[chosen], "scores": each, "reason": np.broadcast_to(reason, len(rows))[chosen].tolist()}


def keyframe_addresses(samples: Artifact, select: Artifact, top_up: Artifact | None) -> dict[float, Address]:
    """By time, in order: those of the method's choices, and of the frames that make up the count."""
    chosen = [(samples, row) for row in select["sample"]] + [
        (top_up, row) for row in range(len(top_up or ())) if top_up
    ]
    return dict(sorted((float(table["time_s"][row]), address_of(table, row)) for table, row in chosen))
