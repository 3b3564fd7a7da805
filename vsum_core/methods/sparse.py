"""`sparse`: Jeong, Yoo and Cho 2016, doi:10.1186/s13640-016-0122-9."""

import math

import cv2
import numpy as np

from vsum_core.algorithms import frame_cost, graph_matching, kts, spectral
from vsum_core.algorithms.distances import centres, hellinger_kernel, principal_components, renumber
from vsum_core.algorithms.regroup import regroup
from vsum_core.algorithms.timeline import keep_more
from vsum_core.features.histogram import histogram
from vsum_core.features.quality import quality
from vsum_core.features.scspm import scspm, sketch
from vsum_core.features.skew import skew_rad
from vsum_core.graph import step
from vsum_core.job import Job
from vsum_core.methods import tables
from vsum_core.samples import Batches, measure_each, seconds_of
from vsum_core.storage.artifact import Artifact, Rows

_LARGEST_WINDOW = 1500  # samples
_GROUPS_AT_ONCE = 24  # in one linear programme, which is dense
_DIMENSIONS = 12


@step("skim", version=1, schema=tables.SKIM)
def spectral_skim(
    job: Job,
    samples: Artifact,
    histogram: Artifact,
    *,
    window_s: float,
    min_eigenvalue: float,
    keep_share: float,
    keyframes: int | None,
) -> Rows:
    seconds = seconds_of(samples)
    count = max(round(seconds.sum() / window_s), math.ceil(len(seconds) / _LARGEST_WINDOW))
    windows = ((np.cumsum(seconds) - seconds) * count / seconds.sum()).astype(int)
    proxy = [
        rows[spectral.skim_window(histogram["vector"][rows].astype(float), seconds[rows], min_eigenvalue, keep_share)]
        for rows in np.split(np.arange(len(seconds)), np.flatnonzero(np.diff(windows)) + 1)
    ]
    return {"proxy": keep_more(np.concatenate(proxy), samples["time_s"], seconds, 2 * (keyframes or 0))}


def describe_kept(job: Job, samples: Artifact, skim: Artifact, ridge: float, shrink: int) -> Batches:
    def describe(rgb: np.ndarray) -> Rows:
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        return {"vector": sketch(scspm(grey, ridge)), "skew_rad": skew_rad(grey)}

    return measure_each(job, samples, describe, rows=tables.kept_of(samples, skim)[0], shrink=shrink)


@step("describe", version=1, schema=tables.DESCRIBE)
def scspm_and_skew(job: Job, samples: Artifact, skim: Artifact, *, ridge: float) -> Batches:
    return describe_kept(job, samples, skim, ridge, shrink=1)


@step("segment", version=1, schema=tables.SEGMENT)
def kernel_segments(job: Job, samples: Artifact, histogram: Artifact, skim: Artifact, *, penalty: float) -> Rows:
    """The skim keeps frames in proportion to time already, so each counts once."""
    kept, _ = tables.kept_of(samples, skim)
    return {"sample": kept, "segment": kts.segments(histogram["vector"][kept], np.ones(len(kept)), penalty)}


@step("cluster", version=1, schema=tables.CLUSTER)
def spectral_groups(
    job: Job,
    samples: Artifact,
    skim: Artifact,
    describe: Artifact,
    segment: Artifact,
    *,
    min_eigenvalue: float,
    keyframes: int | None,
) -> Rows:
    vectors, segments = describe["vector"].astype(float), segment["segment"]
    groups = np.empty(len(vectors), int)
    for number in range(segments.max() + 1):
        rows = np.flatnonzero(segments == number)
        similarity = hellinger_kernel(vectors[rows])
        groups[rows] = rows[0] + spectral.spectral_clusters(similarity, np.ones(len(rows)), min_eigenvalue)
    seconds = tables.kept_of(samples, skim)[1]
    groups = regroup(vectors, groups, seconds, keyframes) if keyframes else renumber(groups)
    return tables.cluster_rows(skim["proxy"], groups)


@step("select", version=1, schema=tables.SELECT)
def match_graph(
    job: Job,
    samples: Artifact,
    quality: Artifact,
    skim: Artifact,
    describe: Artifact,
    cluster: Artifact,
    *,
    quality_weight: float,
    ridge: float,
) -> Rows:
    rows, groups = tables.candidates_of(cluster)
    described = np.searchsorted(tables.kept_of(samples, skim)[0], rows)
    measures = {"contrast": quality["contrast"][rows], "blur": quality["blur"][rows]}
    skew = describe["skew_rad"][described]
    distance, cost, chosen = np.zeros(len(rows)), frame_cost.badness(**measures, skew_rad=skew), []
    for block in np.array_split(np.arange(groups.max() + 1), math.ceil((groups.max() + 1) / _GROUPS_AT_ONCE)):
        places = np.flatnonzero(np.isin(groups, block))
        own, equal = groups[places] - block[0], np.ones(len(places))
        vectors = principal_components(describe["vector"][described[places]].astype(float), _DIMENSIONS)
        distance[places] = frame_cost.mahalanobis(vectors, own, equal)
        cost[places] *= distance[places] / max((cost[places] * distance[places]).max(), 1e-9)
        means = centres(vectors, own, equal)
        chosen += list(places[graph_matching.choose(vectors, own, cost[places], means, quality_weight, ridge)])
    return tables.select_rows(
        rows, np.array(chosen), **measures, skew_deg=np.degrees(skew), distance=distance, cost=cost
    )


STEPS = histogram, quality, spectral_skim, scspm_and_skew, kernel_segments, spectral_groups, match_graph
