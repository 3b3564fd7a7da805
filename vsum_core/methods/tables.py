"""The tables through which every method's stages hand over."""

from typing import Any

import numpy as np
import pyarrow as pa

from vsum_core.samples import seconds_of
from vsum_core.storage.artifact import Artifact, Rows

# A row a sample. `proxy` is the kept sample that stands for it (itself, if it is kept), or -1.
SKIM = pa.schema({"proxy": pa.int32()})
# A row a kept sample.
DESCRIBE = pa.schema({"vector": pa.list_(pa.float16()), "skew_rad": pa.float32()})
SEGMENT = pa.schema({"sample": pa.int32(), "segment": pa.int32()})
# A row a sample. `group` is -1 where it has none, and `flaw` says why it is unfit, or is empty.
CLUSTER = pa.schema({"group": pa.int32(), "is_candidate": pa.bool_(), "flaw": pa.string()})
# A row a keyframe, in order of time.
SELECT = pa.schema({"sample": pa.int32(), "scores": pa.map_(pa.string(), pa.float64())})


def kept_of(samples: Artifact, skim: Artifact) -> tuple[np.ndarray, np.ndarray]:
    """The kept samples, and the seconds that each stands for."""
    proxy = skim["proxy"]
    kept = np.flatnonzero(proxy == np.arange(len(proxy)))
    return kept, np.bincount(proxy[proxy >= 0], seconds_of(samples)[proxy >= 0], len(proxy))[kept]


def cluster_rows(proxy: np.ndarray, groups: np.ndarray, is_candidate: Any = True, flaws: Any = None) -> Rows:
    """The cluster table, from the group of each kept sample."""
    is_kept = proxy == np.arange(len(proxy))
    own, candidates = np.full(len(proxy) + 1, -1), is_kept.copy()  # the spare entry is for a proxy of -1
    own[:-1][is_kept], candidates[is_kept] = groups, is_candidate
    return {"group": own[proxy], "is_candidate": candidates, "flaw": [""] * len(proxy) if flaws is None else flaws}


def candidates_of(cluster: Artifact) -> tuple[np.ndarray, np.ndarray]:
    """The samples that may become keyframes, and their groups."""
    rows = np.flatnonzero(cluster["is_candidate"])
    return rows, cluster["group"][rows]


def select_rows(rows: np.ndarray, chosen: np.ndarray, **scores: np.ndarray) -> Rows:
    """The select table, from the places of the chosen among `rows`, and the scores of all `rows`."""
    chosen = np.sort(chosen)
    each = [[(name, round(float(values[place]), 4)) for name, values in scores.items()] for place in chosen]
    return {"sample": rows[chosen], "scores": each}
