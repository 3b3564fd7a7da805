"""`silhouette`: Wang, Chen and Liu 2021, Journal of Web Engineering."""

import numpy as np

from vsum_core.algorithms import silhouette
from vsum_core.algorithms.distances import best_in_each, centres
from vsum_core.algorithms.regroup import regroup
from vsum_core.features.hsv_lbp import hsv_lbp
from vsum_core.graph import step
from vsum_core.job import Job
from vsum_core.methods import tables
from vsum_core.methods.thinning import thin_evenly
from vsum_core.storage.artifact import Artifact, Rows

_ONE_PICTURE = 0.05  # frames this close to their mean differ by noise, which has a silhouette too


@step("cluster", version=1, schema=tables.CLUSTER)
def best_silhouette(
    job: Job,
    samples: Artifact,
    hsv_lbp: Artifact,
    skim: Artifact,
    *,
    linkage: str,
    count_range: float,
    keyframes: int | None,
) -> Rows:
    kept, seconds = tables.kept_of(samples, skim)
    vectors = hsv_lbp["vector"][kept].astype(float)
    if keyframes:
        counts = [min(keyframes, len(kept))]
    elif np.linalg.norm(vectors - vectors.mean(axis=0), axis=1).max() < _ONE_PICTURE:
        counts = [1]
    else:
        counts = silhouette.counts_to_try(silhouette.first_estimate(vectors), count_range, max(2, len(kept) - 1))
    groups = silhouette.clusters(vectors, seconds, counts, linkage)
    return tables.cluster_rows(skim["proxy"], regroup(vectors, groups, seconds, keyframes) if keyframes else groups)


@step("select", version=1, schema=tables.SELECT)
def nearest_to_centre(job: Job, samples: Artifact, hsv_lbp: Artifact, skim: Artifact, cluster: Artifact) -> Rows:
    rows, groups = tables.candidates_of(cluster)
    vectors = hsv_lbp["vector"][rows].astype(float)
    distance = np.linalg.norm(vectors - centres(vectors, groups, tables.kept_of(samples, skim)[1])[groups], axis=1)
    return tables.select_rows(rows, best_in_each(groups, distance), distance=distance)


STEPS = hsv_lbp, thin_evenly, best_silhouette, nearest_to_centre
