"""`story`: the pipeline of `sparse`, where no flawed frame stands for a scene, and no scene stands twice."""

import math

import numpy as np
import pyarrow as pa
from pydantic import Field

from vsum_core.algorithms import flaws as flaws_of
from vsum_core.algorithms import kts, linkage
from vsum_core.algorithms import takes as takes_of
from vsum_core.algorithms.distances import best_in_each, renumber
from vsum_core.algorithms.likeness import Likeness
from vsum_core.algorithms.regroup import split
from vsum_core.algorithms.timeline import fillers, keep_more, most_keyframes, nearest
from vsum_core.algorithms.views import layouts
from vsum_core.features.thumbnail import thumbnails_of
from vsum_core.methods import sparse
from vsum_core.methods.uniform import LengthRule
from vsum_core.settings.general import Count
from vsum_core.settings.parameters import Parameters
from vsum_core.steps import tables
from vsum_core.steps.context import Context
from vsum_core.steps.samples import Batches, edges_s, seconds_of, stream_of
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact, Rows

_MOST_TAKES = 400
_MOST_JUDGED = 500  # samples of one take, so that a day of one view needs little memory
_NEARLY_AS_GOOD = 0.12  # in merit: select chooses among such frames
_SAME_SEGMENT, _OTHER_SEGMENT = 0.95, 1.15  # factors on the distance between two takes
_FLEETING_S, _FLEETING_SHARE = 2.2, 0.03
_FAST_CUT_SHARE = 0.25  # where brief shots fill more of a video, they are its content
_LASTING, _FIRST = 0.3, 0.2  # in merit: for the logarithm of a take's seconds, and for the first take of a group

# A row for each sample that is in a take. Its proxy is the nearest of that take's few good samples.
_TAKES = pa.schema({"sample": pa.int32(), "take": pa.int32(), "merit": pa.float32(), "proxy": pa.int32()})
# A row for each take: its best sample, whether it is the take before it tilted, and its distance to every take.
_VIEWS = pa.schema({"best": pa.int32(), "is_turned": pa.bool_(), "distances": pa.list_(pa.float16())})
# A row for each take. One that has a flaw is a scene of its own, which is not shown.
_SCENES = pa.schema({"scene": pa.int32(), "flaw": pa.string()})


class Merging(Parameters):
    table = "cluster"

    distinctness: float = Field(default=1.0, gt=0, le=4)
    """How different two views must be to get a keyframe each, as a multiple of the default. Raising it gives fewer."""
    keep_returns: bool = False
    """Give a scene a new keyframe each time that the video returns to it, as a diary wants."""


@step("story.picture_flaws", stage="skim", version=1, schema=tables.FLAWS)
def find_picture_flaws(context: Context, samples: Artifact, quality: Artifact, thumbnail: Artifact) -> Rows:
    levels = quality["shadows"], quality["median"], quality["highlights"], quality["focus"]
    flaw = flaws_of.picture_flaws(*levels, seconds_of(samples))
    flaw[(flaw == "") & flaws_of.blends(thumbnails_of(thumbnail), samples["time_s"])] = "dissolving"
    return {"sample": np.flatnonzero(flaw != ""), "flaw": flaw[flaw != ""]}


@step("story.likeness", stage="skim", version=1, schema=None)
def learn_likeness(
    context: Context,
    samples: Artifact,
    histogram: Artifact,
    quality: Artifact,
    thumbnail: Artifact,
    picture_flaws: Artifact,
) -> Likeness:
    rows = np.arange(len(samples))
    usable = np.setdiff1d(rows, picture_flaws["sample"])
    if not len(usable):  # every video gets a frame: the least bad, and of equals the middle one
        usable = np.lexsort((np.abs(rows - len(rows) // 2), -quality["contrast"]))[:1]
    pictures = thumbnails_of(thumbnail), histogram["vector"], thumbnail["texture"]
    return Likeness(*pictures, samples["time_s"], seconds_of(samples), usable)


@step("story.takes", stage="skim", version=1, schema=_TAKES)
def cut_takes(
    context: Context,
    samples: Artifact,
    histogram: Artifact,
    quality: Artifact,
    thumbnail: Artifact,
    likeness: Likeness,
    *,
    count: Count,
) -> Rows:
    """Cut the usable samples into takes, and find the best of each take."""
    times_s, seconds, pixels = samples["time_s"], seconds_of(samples), stream_of(samples).pixels
    runs = takes_of.longest_throughout(takes_of.find_takes(likeness), seconds, max(_MOST_TAKES, count.keyframes or 0))
    parts = []
    for number, whole in enumerate(runs):
        stride = math.ceil(len(whole) / _MOST_JUDGED)
        rows = whole[::stride]
        make_up = histogram["vector"][rows], thumbnail["texture"][rows], 0.5 * layouts(thumbnails_of(thumbnail)[rows])
        measures = takes_of.Measures(
            make_up=np.hstack(make_up),
            focus=quality["focus"][rows],
            contrast=quality["contrast"][rows],
            presence=likeness.presence[rows],
            export_pixels=samples["number"][rows] * pixels,
            seconds=seconds[rows],
        )
        judged = takes_of.merit(measures)
        ranked = np.argsort(-judged, kind="stable")[: 3 if len(runs) < 100 else 2]
        good = np.sort(ranked[judged[ranked] >= judged.max() - _NEARLY_AS_GOOD]) * stride
        merit = np.full(len(whole), judged.min())
        merit[::stride] = judged
        parts.append((whole, np.full(len(whole), number), merit, whole[nearest(times_s[whole], good)]))
    return dict(zip(_TAKES.names, map(np.concatenate, zip(*parts, strict=True)), strict=True))


@step("story.views", stage="skim", version=1, schema=_VIEWS)
def compare_takes(context: Context, likeness: Likeness, takes: Artifact) -> Rows:
    runs = np.split(takes["sample"], np.flatnonzero(np.diff(takes["take"])) + 1)
    best = takes["sample"][best_in_each(takes["take"], -takes["merit"])]
    is_turned = [False, *(likeness.is_turned(runs[i][-1], runs[i + 1][0]) for i in range(len(runs) - 1))]
    return {"best": best, "is_turned": is_turned, "distances": takes_of.take_distances(likeness, runs, best)}


@step("story.skim", stage="skim", version=1, schema=tables.SKIM)
def keep_the_best(context: Context, samples: Artifact, takes: Artifact, *, count: Count) -> Rows:
    """The good samples of each take, and as many more as a count needs, flawed ones last."""
    rows, proxy, seconds = takes["sample"], takes["proxy"], seconds_of(samples)
    if count.keyframes:
        own = keep_more(np.searchsorted(rows, proxy), samples["time_s"][rows], seconds[rows], 3 * count.keyframes)
        extra = fillers(np.setdiff1d(np.arange(len(samples)), rows), seconds, count.keyframes - len(rows))
        rows, proxy = np.append(rows, extra), np.append(rows[own], extra)
    return {"sample": np.sort(rows), "proxy": proxy[np.argsort(rows)]}


@step("story.describe", stage="describe", version=1, schema=tables.DESCRIBE, files=sparse.scspm_and_skew.files)
def describe_briefly(context: Context, samples: Artifact, skim: Artifact, *, coding: sparse.Coding) -> Batches:
    """Half the size will do, since these descriptors only choose among frames that are all good."""
    return sparse.describe_kept(context, samples, skim, coding.ridge, shrink=2)


@step("story.segment", stage="segment", version=1, schema=tables.SEGMENT)
def weighted_segments(
    context: Context, samples: Artifact, histogram: Artifact, skim: Artifact, *, cutting: sparse.Segmenting
) -> Rows:
    kept, seconds = tables.kept_of(samples, skim)
    return {"sample": kept, "segment": kts.segments(histogram["vector"][kept], seconds, cutting.penalty)}


@step("story.scenes", stage="cluster", version=1, schema=_SCENES)
def merge_takes(
    context: Context,
    samples: Artifact,
    takes: Artifact,
    views: Artifact,
    describe: Artifact,
    segment: Artifact,
    *,
    merging: Merging,
    length: LengthRule,
    count: Count,
) -> Rows:
    """Merge the takes that show the same thing, across segments too, until there are few enough."""
    take_s, best = _take_seconds(samples, takes), np.searchsorted(segment["sample"], views["best"])
    segments = segment["segment"][best]
    distances = views["distances"].astype(float) * np.where(
        segments[:, None] == segments, _SAME_SEGMENT, _OTHER_SEGMENT
    )
    flaw = np.full(len(views), "", object)
    flaw[flaws_of.tilted(views["is_turned"], distances, take_s, describe["skew_rad"][best])] = "tilted"

    shown = np.flatnonzero(flaw == "")
    groups = linkage.merge_alike(distances[np.ix_(shown, shown)], take_s[shown], merging.distinctness)
    is_fleeting = _fleeting(groups, shown, takes, take_s, edges_s(samples))
    if (count.keyframes or 1) <= len(set(groups[~is_fleeting])):
        flaw[shown[is_fleeting]], shown, groups = "fleeting", shown[~is_fleeting], groups[~is_fleeting]
    if merging.keep_returns:
        groups = np.cumsum(np.diff(groups, prepend=groups[0]) != 0)
    most = count.keyframes or most_keyframes(take_s.sum(), length.count_scale)
    scene = len(views) + np.arange(len(views))
    scene[shown] = linkage.merge_to_count(distances[np.ix_(shown, shown)], take_s[shown], groups, most)
    return {"scene": scene, "flaw": flaw}


def _take_seconds(samples: Artifact, takes: Artifact) -> np.ndarray:
    return np.bincount(takes["take"], seconds_of(samples)[takes["sample"]])


def _fleeting(
    groups: np.ndarray, own: np.ndarray, takes: Artifact, take_s: np.ndarray, edges: np.ndarray
) -> np.ndarray:
    """Which of some takes are in groups too brief to be a scene, even if they filled the gaps beside them."""
    first, last = (takes["sample"][best_in_each(takes["take"], sign * takes["sample"])][own] for sign in (1, -1))
    is_brief = np.bincount(groups, edges[last + 1] - edges[np.maximum(first - 1, 0)]) < _FLEETING_S
    is_slight = np.bincount(groups, take_s[own]) < _FLEETING_SHARE * take_s.sum()
    is_fleeting = (is_brief & is_slight)[groups]
    return is_fleeting & (take_s[own][is_fleeting].sum() < _FAST_CUT_SHARE * take_s.sum())


@step("story.flaws", stage="cluster", version=1, schema=tables.FLAWS)
def gather_flaws(
    context: Context, samples: Artifact, picture_flaws: Artifact, takes: Artifact, scenes: Artifact
) -> Rows:
    flaw = np.full(len(samples), "crowded out", object)
    flaw[takes["sample"]] = scenes["flaw"][takes["take"]]
    flaw[picture_flaws["sample"]] = picture_flaws["flaw"]
    return {"sample": np.flatnonzero(flaw != ""), "flaw": flaw[flaw != ""]}


@step("story.cluster", stage="cluster", version=1, schema=tables.CLUSTER)
def group_samples(
    context: Context,
    samples: Artifact,
    takes: Artifact,
    skim: Artifact,
    describe: Artifact,
    scenes: Artifact,
    *,
    count: Count,
) -> Rows:
    """A group for each scene. To make up a count they are split, and at last flawed samples stand alone."""
    kept, kept_s = tables.kept_of(samples, skim)
    is_shown = np.isin(kept, takes["sample"][scenes["flaw"][takes["take"]] == ""])
    rows = kept[is_shown]
    own = np.searchsorted(takes["sample"], rows)
    take = takes["take"][own]
    groups = scenes["scene"][take]
    # A take that lasts speaks for its group better than a glimpse does, and the first keeps the story in order.
    is_first = np.isin(take, np.unique(scenes["scene"], return_index=True)[1])
    standing = takes["merit"][own] + (_LASTING * np.log(_take_seconds(samples, takes))[take] + _FIRST * is_first)
    if count.keyframes:
        groups = split(describe["vector"][is_shown].astype(float), groups, kept_s[is_shown], count.keyframes)
        extra = kept[fillers(np.flatnonzero(~is_shown), kept_s, count.keyframes - groups.max() - 1)]
        order = np.argsort(rows := np.append(rows, extra))
        rows, standing = rows[order], np.append(standing, np.zeros(len(extra)))[order]
        groups = renumber(np.append(groups, groups.max() + 1 + np.arange(len(extra)))[order])
    is_good = standing >= standing[best_in_each(groups, -standing)][groups] - _NEARLY_AS_GOOD
    counts = np.isin(skim["proxy"], rows)
    cluster = tables.cluster_rows({name: skim[name][counts] for name in tables.SKIM.names}, groups)
    return {**cluster, "is_candidate": np.isin(cluster["sample"], rows[is_good])}


STEPS = (
    find_picture_flaws,
    learn_likeness,
    cut_takes,
    compare_takes,
    keep_the_best,
    describe_briefly,
    weighted_segments,
    merge_takes,
    gather_flaws,
    group_samples,
    sparse.match_graph,
)
