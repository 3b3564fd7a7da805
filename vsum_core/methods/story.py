"""`story`: the pipeline of `sparse`, where no flawed frame stands for a scene, and no scene stands twice."""

import math

import numpy as np
import pyarrow as pa

from vsum_core.algorithms import flaws, kts, linkage, takes
from vsum_core.algorithms.distances import renumber
from vsum_core.algorithms.likeness import Likeness
from vsum_core.algorithms.regroup import split
from vsum_core.algorithms.timeline import keep_more, most_keyframes, nearest, spread
from vsum_core.algorithms.views import layouts
from vsum_core.features.histogram import histogram
from vsum_core.features.look import look, looks_of
from vsum_core.features.quality import quality
from vsum_core.graph import step
from vsum_core.job import Job
from vsum_core.methods import sparse, tables
from vsum_core.samples import Batches, edges_s, seconds_of, stream_of
from vsum_core.storage.artifact import Artifact, Rows

_MOST_TAKES = 400
_MOST_JUDGED = 500  # samples of one take, so that a day of one view needs little memory
_NEARLY_AS_GOOD = 0.12  # in merit: select chooses among such frames
_SAME_SEGMENT, _OTHER_SEGMENT = 0.95, 1.15  # factors on the distance between two takes
_FLEETING_S, _FLEETING_SHARE = 2.2, 0.03
_FAST_CUT_SHARE = 0.25  # where brief shots fill more of a video, they are its content

# The last two columns are set on the best sample of each take: whether it is the take before it, tilted, and its
# distance to every take, as float16.
_SKIM = pa.schema(
    {
        "proxy": pa.int32(),
        "flaw": pa.string(),
        "take": pa.int32(),
        "merit": pa.float32(),
        "is_turned": pa.bool_(),
        "distances": pa.binary(),
    }
)


@step("skim", version=1, schema=_SKIM)
def skim_takes(
    job: Job, samples: Artifact, histogram: Artifact, quality: Artifact, look: Artifact, *, keyframes: int | None
) -> Rows:
    """Set the flawed samples aside, cut the rest into takes, and keep the best of each take."""
    times_s, seconds, count = samples["time_s"], seconds_of(samples), len(samples)
    flaw = flaws.picture_flaws(quality["shadows"], quality["median"], quality["highlights"], quality["focus"], seconds)
    flaw[(flaw == "") & flaws.blends(looks_of(look), times_s)] = "dissolving"
    usable = np.flatnonzero(flaw == "")
    if not len(usable):  # every video gets a frame: the least bad, and of equals the middle one
        usable = np.lexsort((np.abs(np.arange(count) - count // 2), -quality["contrast"]))[:1]

    likeness = Likeness(looks_of(look), histogram["vector"], look["texture"], times_s, seconds, usable)
    runs = takes.longest_throughout(takes.find_takes(likeness, usable), seconds, max(_MOST_TAKES, keyframes or 0))
    proxy, take, merit, best = np.full(count, -1), np.full(count, -1), np.zeros(count), []
    export_pixels = samples["number"] * stream_of(samples).pixels
    measures = quality["focus"], quality["contrast"], likeness.presence, export_pixels, seconds
    for number, whole in enumerate(runs):
        rows = whole[:: math.ceil(len(whole) / _MOST_JUDGED)]
        make_up = np.hstack([histogram["vector"][rows], look["texture"][rows], 0.5 * layouts(looks_of(look)[rows])])
        judged = takes.merit(make_up, *(each[rows] for each in measures))
        ranked = np.argsort(-judged, kind="stable")[: 3 if len(runs) < 100 else 2]
        good = np.sort(rows[ranked[judged[ranked] >= judged.max() - _NEARLY_AS_GOOD]])
        take[whole], proxy[whole] = number, whole[nearest(times_s[whole], np.searchsorted(whole, good))]
        merit[whole] = judged.min()
        merit[rows] = judged
        best.append(int(rows[ranked[0]]))
    flaw[(flaw == "") & (take < 0)] = "crowded out"

    is_turned, distances = np.zeros(count, bool), np.full(count, None)
    is_turned[best[1:]] = [likeness.is_turned(runs[i][-1], runs[i + 1][0]) for i in range(len(runs) - 1)]
    distances[best] = [row.astype(np.float16).tobytes() for row in takes.take_distances(likeness, runs, best)]
    if keyframes:
        proxy = keep_more(proxy, times_s, seconds, 3 * keyframes)
        spare = np.flatnonzero(proxy < 0)
        fillers = spare[spread(seconds[spare], keyframes - (proxy >= 0).sum())]
        proxy[fillers] = fillers
    return {"proxy": proxy, "flaw": flaw, "take": take, "merit": merit, "is_turned": is_turned, "distances": distances}


@step("describe", version=1, schema=tables.DESCRIBE)
def describe_briefly(job: Job, samples: Artifact, skim: Artifact, *, ridge: float) -> Batches:
    """Half the size will do, since these descriptors only choose among frames that are all good."""
    return sparse.describe_kept(job, samples, skim, ridge, shrink=2)


@step("segment", version=1, schema=tables.SEGMENT)
def weighted_segments(job: Job, samples: Artifact, histogram: Artifact, skim: Artifact, *, penalty: float) -> Rows:
    kept, seconds = tables.kept_of(samples, skim)
    return {"sample": kept, "segment": kts.segments(histogram["vector"][kept], seconds, penalty)}


@step("cluster", version=1, schema=tables.CLUSTER)
def group_takes(
    job: Job,
    samples: Artifact,
    skim: Artifact,
    describe: Artifact,
    segment: Artifact,
    *,
    distinctness: float,
    keep_returns: bool,
    count_scale: float,
    keyframes: int | None,
) -> Rows:
    """Merge the takes that show the same thing, across segments too, and bring the groups to the right number."""
    take, flaw, (kept, kept_s) = skim["take"], skim["flaw"].copy(), tables.kept_of(samples, skim)
    best = np.flatnonzero([each is not None for each in skim["distances"]])
    take_s = np.bincount(take[take >= 0], seconds_of(samples)[take >= 0])
    segments = segment["segment"][np.searchsorted(kept, best)]
    distances = np.array([np.frombuffer(row, np.float16) for row in skim["distances"][best]], float)
    distances *= np.where(segments[:, None] == segments, _SAME_SEGMENT, _OTHER_SEGMENT)

    skew_rad = describe["skew_rad"][np.searchsorted(kept, best)]
    is_tilted = flaws.tilted(skim["is_turned"][best], distances, take_s, skew_rad)
    flaw[np.isin(take, np.flatnonzero(is_tilted))] = "tilted"
    level = np.flatnonzero(~is_tilted)
    groups = np.full(len(best), -1)
    groups[level] = linkage.merge_alike(distances[np.ix_(level, level)], take_s[level], distinctness)

    is_fleeting = _fleeting(groups, take, take_s, edges_s(samples))
    if (keyframes or 1) <= len(set(groups[level][~is_fleeting[level]])):
        flaw[np.isin(take, np.flatnonzero(is_fleeting))], groups[is_fleeting] = "fleeting", -1
    shown = np.flatnonzero(groups >= 0)
    if keep_returns:
        groups[shown] = np.cumsum(np.diff(groups[shown], prepend=-1) != 0)
    count = keyframes or most_keyframes(take_s.sum(), count_scale)
    groups[shown] = linkage.merge_to_count(distances[np.ix_(shown, shown)], take_s[shown], groups[shown], count)

    kept_groups = np.append(groups, -1)[take[kept]]
    if keyframes:
        kept_groups = _fill_up(kept_groups, describe["vector"].astype(float), kept_s, keyframes)
    # A take that lasts speaks for its group better than a glimpse does, and the first keeps the story in order.
    is_first = np.isin(np.arange(len(best)), np.unique(groups, return_index=True)[1])
    standing = skim["merit"][kept] + np.append(0.3 * np.log(take_s) + 0.2 * is_first, 0)[take[kept]]
    top = np.full(kept_groups.max() + 2, -np.inf)
    np.maximum.at(top, kept_groups, standing)
    is_candidate = (kept_groups >= 0) & (standing >= top[kept_groups] - _NEARLY_AS_GOOD)
    return tables.cluster_rows(skim["proxy"], kept_groups, is_candidate, flaw)


def _fleeting(groups: np.ndarray, take: np.ndarray, take_s: np.ndarray, edges_s: np.ndarray) -> np.ndarray:
    """The takes of groups that were on screen too briefly to be a scene, even if they filled the gaps beside them."""
    rows = np.flatnonzero(take >= 0)
    first, last = rows[np.diff(take[rows], prepend=-1) > 0], rows[np.diff(take[rows], append=len(take_s)) > 0]
    at_most_s = edges_s[last + 1] - edges_s[np.maximum(first - 1, 0)]
    is_brief = np.bincount(groups + 1, at_most_s) < _FLEETING_S
    is_slight = np.bincount(groups + 1, take_s) < _FLEETING_SHARE * take_s.sum()
    is_fleeting = (is_brief & is_slight)[groups + 1] & (groups >= 0)
    return is_fleeting & (take_s[is_fleeting].sum() < _FAST_CUT_SHARE * take_s.sum())


def _fill_up(groups: np.ndarray, vectors: np.ndarray, seconds: np.ndarray, count: int) -> np.ndarray:
    """Split groups until there are `count`; where the usable frames run out, flawed ones stand alone."""
    is_usable = groups >= 0
    groups[is_usable] = split(vectors[is_usable], groups[is_usable], seconds[is_usable], count)
    spare = np.flatnonzero(~is_usable)
    fillers = spare[spread(seconds[spare], count - groups.max() - 1)]
    groups[fillers] = groups.max() + 1 + np.arange(len(fillers))
    groups[groups >= 0] = renumber(groups[groups >= 0])
    return groups


STEPS = histogram, quality, look, skim_takes, describe_briefly, weighted_segments, group_takes, sparse.match_graph
