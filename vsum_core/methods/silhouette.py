"""`silhouette`: Wang, Chen and Liu 2021, Journal of Web Engineering."""

from typing import Literal

import numpy as np
from pydantic import Field

from vsum_core.algorithms import silhouette
from vsum_core.algorithms.distances import best_in_each, centres
from vsum_core.algorithms.regroup import regroup
from vsum_core.methods.story.poster import pick_poster
from vsum_core.methods.thinning import thin_evenly
from vsum_core.settings.general import Count
from vsum_core.settings.parameters import Parameters
from vsum_core.steps import tables
from vsum_core.steps.context import Context
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact, Rows

_ONE_PICTURE = 0.05  # frames this close to their mean differ by noise, which has a silhouette too


class Search(Parameters):
    table = "cluster"

    linkage: Literal["ward", "average", "complete", "single"] = "ward"
    """How the distance between two clusters is measured while they are merged."""
    count_range: float = Field(default=2.0, ge=1, le=10)
    """K is tried from its first estimate divided by this, to that estimate times this. Raising it takes longer."""


@step("silhouette.cluster", stage="cluster", version=2, schema=tables.CLUSTER)
def best_silhouette(
    context: Context,
    samples: Artifact,
    hsv_lbp: Artifact,
    skim: Artifact,
    *,
    search: Search,
    count: Count,
) -> Rows:
    kept, seconds = tables.kept_of(samples, skim)
    vectors = hsv_lbp["vector"][kept].astype(float)
    if count.keyframes:
        counts = [min(count.keyframes, len(kept))]
    elif np.linalg.norm(vectors - vectors.mean(axis=0), axis=1).max() < _ONE_PICTURE:
        counts = [1]
    else:
        counts = silhouette.counts_to_try(silhouette.first_estimate(vectors), search.count_range, max(2, len(kept) - 1))
    groups = silhouette.clusters(vectors, seconds, counts, search.linkage)
    return tables.cluster_rows(skim, regroup(vectors, groups, seconds, count.keyframes) if count.keyframes else groups)


@step("silhouette.select", stage="select", version=2, schema=tables.SELECT)
def nearest_to_centre(
    context: Context, samples: Artifact, hsv_lbp: Artifact, skim: Artifact, cluster: Artifact
) -> Rows:
    rows, groups = tables.candidates_of(cluster)
    vectors = hsv_lbp["vector"][rows].astype(float)
    distance = np.linalg.norm(vectors - centres(vectors, groups, tables.kept_of(samples, skim)[1])[groups], axis=1)
    return tables.select_rows(
        rows, best_in_each(groups, distance), "nearest to its cluster's centre", distance=distance
    )


STEPS = thin_evenly, best_silhouette, nearest_to_centre, pick_poster
