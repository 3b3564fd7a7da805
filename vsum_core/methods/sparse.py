"""`sparse`: Jeong, Yoo and Cho 2016, doi:10.1186/s13640-016-0122-9."""

import math

import cv2
import numpy as np
from pydantic import Field

from vsum_core.algorithms import frame_cost, graph_matching, kts, spectral
from vsum_core.algorithms.distances import centres, hellinger_kernel, principal_components, renumber
from vsum_core.algorithms.regroup import regroup
from vsum_core.algorithms.timeline import keep_more
from vsum_core.features.scspm import DICTIONARY, scspm, sketch
from vsum_core.features.skew import skew_rad
from vsum_core.methods.story.poster import pick_poster
from vsum_core.settings.general import Count
from vsum_core.settings.parameters import Parameters
from vsum_core.steps import tables
from vsum_core.steps.context import Context
from vsum_core.steps.samples import Batches, measure_each, seconds_of
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact, Rows

_LARGEST_WINDOW = 1500  # samples
_GROUPS_AT_ONCE = 24  # in one linear programme, which is dense
_DIMENSIONS, _SCSPM_DIMENSIONS = 12, 21_504  # in selection, here and in the paper
_SHORT_VIDEO_S = 180  # the paper's shortest window


class Skimming(Parameters):
    table = "skim"

    window_s: float = Field(default=210.0, ge=10, le=1800)
    """Seconds of video that are clustered at a time. Raising it keeps fewer repeats, and takes longer."""
    min_eigenvalue: float = Field(default=0.005, gt=0, lt=1)
    """The paper's θa: a window has one cluster for each eigenvalue above it. Raising it keeps fewer frames."""
    keep_share: float = Field(default=0.07, gt=0, le=1)
    """Frames kept for each second that a cluster lasts. Raising it gives select more choice."""
    transient_s: float = Field(default=3.5, ge=0)
    """Seconds: a briefer cluster keeps no frame. Under three minutes, it shrinks with the video's length."""


class Coding(Parameters):
    table = "describe"

    ridge: float = Field(default=0.15, gt=0)
    """The paper's α, the ridge of the ScSPM code. Raising it spreads each patch over more atoms."""


class Segmenting(Parameters):
    table = "segment"

    penalty: float = Field(default=1.0, ge=0)
    """The paper's C, the price of a change point. Raising it gives fewer, longer segments."""


class Grouping(Parameters):
    table = "cluster"

    min_eigenvalue: float = Field(default=0.01, gt=0, lt=1)
    """The paper's θb: a segment has one cluster for each eigenvalue above it. Raising it gives fewer keyframes."""


class Matching(Parameters):
    table = "select"

    quality_weight: float = Field(default=100.0, ge=0)
    """The paper's λ. Raising it favours sharp, steady, level frames over typical ones."""
    ridge: float = Field(default=0.1, gt=0)
    """The paper's η. Raising it rebuilds each group's centre from more of the others."""


@step("sparse.skim", stage="skim", version=2, schema=tables.SKIM)
def spectral_skim(
    context: Context,
    samples: Artifact,
    histogram: Artifact,
    quality: Artifact,
    *,
    skimming: Skimming,
    count: Count,
) -> Rows:
    """Poor frames and transient clusters get no row, unless the count needs them."""
    seconds, least = seconds_of(samples), count.keyframes or 1
    rows = _fair_samples(quality, seconds, least)
    proxy, cluster_s = np.empty(len(rows), int), np.empty(len(rows))
    for places in _windows(seconds[rows], skimming.window_s):
        histograms, own_s = histogram["vector"][rows[places]].astype(float), seconds[rows[places]]
        own, cluster_s[places] = spectral.skim_window(histograms, own_s, skimming.min_eigenvalue, skimming.keep_share)
        proxy[places] = places[own]
    transient_s = skimming.transient_s * min(seconds.sum() / _SHORT_VIDEO_S, 1)
    lasts = spectral.is_lasting(proxy, cluster_s, transient_s, least)
    rows, proxy = rows[lasts], np.searchsorted(np.flatnonzero(lasts), proxy[lasts])
    proxy = keep_more(proxy, samples["time_s"][rows], seconds[rows], 2 * (count.keyframes or 0))
    return {"sample": rows, "proxy": rows[proxy]}


def _fair_samples(quality: Artifact, seconds: np.ndarray, least: int) -> np.ndarray:
    """A lens that stays covered is no transient, and forms a group in which select has nothing better to choose.

    Where most of a video is poor, that is its look, and all of it counts.
    """
    fair = np.flatnonzero(~frame_cost.is_poor(quality["contrast"], quality["blur"]))
    return fair if len(fair) >= least and seconds[fair].sum() > seconds.sum() / 2 else np.arange(len(seconds))


def _windows(seconds: np.ndarray, window_s: float) -> list[np.ndarray]:
    parts = max(round(seconds.sum() / window_s), math.ceil(len(seconds) / _LARGEST_WINDOW))
    windows = ((np.cumsum(seconds) - seconds) * parts / seconds.sum()).astype(int)
    return np.split(np.arange(len(seconds)), np.flatnonzero(np.diff(windows)) + 1)


def describe_rows(context: Context, samples: Artifact, rows: np.ndarray, coding: Coding, shrink: int) -> Batches:
    def describe(rgb: np.ndarray) -> Rows:
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        return {"vector": sketch(scspm(grey, coding.ridge)), "skew_rad": skew_rad(grey)}

    return measure_each(context, samples, describe, rows=rows, shrink=shrink)


@step("sparse.flaws", stage="skim", version=1, schema=tables.FLAWS)
def skimmed_off(context: Context, samples: Artifact, skim: Artifact) -> Rows:
    rows = np.setdiff1d(np.arange(len(samples)), skim["sample"])
    return {"sample": rows, "flaw": ["skimmed off, as too brief or too poor"] * len(rows)}


@step("sparse.describe", stage="describe", version=1, schema=tables.DESCRIBE, files=[DICTIONARY])
def scspm_and_skew(context: Context, samples: Artifact, skim: Artifact, *, coding: Coding) -> Batches:
    return describe_rows(context, samples, tables.kept_of(samples, skim)[0], coding, shrink=1)


@step("sparse.segment", stage="segment", version=1, schema=tables.SEGMENT)
def kernel_segments(
    context: Context, samples: Artifact, histogram: Artifact, skim: Artifact, *, cutting: Segmenting
) -> Rows:
    """The skim keeps frames in proportion to time already, so each counts once."""
    kept, _ = tables.kept_of(samples, skim)
    return {"sample": kept, "segment": kts.segments(histogram["vector"][kept], np.ones(len(kept)), cutting.penalty)}


@step("sparse.cluster", stage="cluster", version=2, schema=tables.CLUSTER)
def spectral_groups(
    context: Context,
    samples: Artifact,
    skim: Artifact,
    describe: Artifact,
    segment: Artifact,
    *,
    grouping: Grouping,
    count: Count,
) -> Rows:
    vectors, segments = describe["vector"].astype(float), segment["segment"]
    groups = np.empty(len(vectors), int)
    for number in range(segments.max() + 1):
        rows = np.flatnonzero(segments == number)
        similarity = hellinger_kernel(vectors[rows])
        groups[rows] = rows[0] + spectral.spectral_clusters(similarity, np.ones(len(rows)), grouping.min_eigenvalue)
    seconds = tables.kept_of(samples, skim)[1]
    groups = regroup(vectors, groups, seconds, count.keyframes) if count.keyframes else renumber(groups)
    return tables.cluster_rows(skim, groups)


@step("sparse.select", stage="select", version=3, schema=tables.SELECT)
def match_graph(
    context: Context,
    samples: Artifact,
    quality: Artifact,
    skim: Artifact,
    describe: Artifact,
    cluster: Artifact,
    *,
    matching: Matching,
) -> Rows:
    rows, groups = tables.candidates_of(cluster)
    described = np.searchsorted(tables.kept_of(samples, skim)[0], rows)
    chosen, scores = choose(
        rows, groups, quality, describe["vector"][described], describe["skew_rad"][described], matching
    )
    return tables.select_rows(rows, chosen, "the best of its cluster, by quality and typicality", **scores)


def choose(
    rows: np.ndarray, groups: np.ndarray, quality: Artifact, codes: np.ndarray, skew: np.ndarray, matching: Matching
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The place of each group's choice among some samples, and the scores of them all."""
    measures = {"contrast": quality["contrast"][rows], "blur": quality["blur"][rows]}
    distance, cost, chosen = np.zeros(len(rows)), frame_cost.badness(**measures, skew_rad=skew), []
    for block in np.array_split(np.arange(groups.max() + 1), math.ceil((groups.max() + 1) / _GROUPS_AT_ONCE)):
        places = np.flatnonzero(np.isin(groups, block))
        own, equal = groups[places] - block[0], np.ones(len(places))
        vectors = principal_components(codes[places].astype(float), _DIMENSIONS)
        distance[places] = frame_cost.mahalanobis(vectors, own, equal)
        cost[places] *= distance[places] / max((cost[places] * distance[places]).max(), 1e-9)
        means = centres(vectors, own, equal)
        weight = matching.quality_weight * graph_matching.l1_shrinkage(vectors.shape[1], _SCSPM_DIMENSIONS)
        chosen += list(places[graph_matching.choose(vectors, own, cost[places], means, weight, matching.ridge)])
    return np.array(chosen), measures | {"skew_deg": np.degrees(skew), "distance": distance, "cost": cost}


STEPS = spectral_skim, skimmed_off, scspm_and_skew, kernel_segments, spectral_groups, match_graph, pick_poster
