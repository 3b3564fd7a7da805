"""`density`: a reconstruction of OTMW, doi:10.3934/mbe.2021457."""

import pyarrow as pa

from vsum_core.algorithms import canopy
from vsum_core.algorithms.distances import euclidean
from vsum_core.algorithms.regroup import regroup
from vsum_core.algorithms.timeline import most_keyframes
from vsum_core.methods.story.poster import pick_poster
from vsum_core.methods.thinning import thin_evenly
from vsum_core.methods.uniform import LengthRule
from vsum_core.settings.general import Count
from vsum_core.steps import tables
from vsum_core.steps.context import Context
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact, Rows


@step("density.threshold", stage="cluster", version=2, schema=pa.schema({"threshold": pa.float64()}))
def search_threshold(
    context: Context, samples: Artifact, moments: Artifact, skim: Artifact, *, length: LengthRule
) -> Rows:
    kept, seconds = tables.kept_of(samples, skim)
    most = most_keyframes(seconds.sum(), length.count_scale)
    return {"threshold": [canopy.search_threshold(euclidean(moments["vector"][kept]), seconds, most)]}


@step("density.cluster", stage="cluster", version=2, schema=tables.CLUSTER)
def canopy_groups(
    context: Context, samples: Artifact, moments: Artifact, skim: Artifact, threshold: Artifact, *, count: Count
) -> Rows:
    kept, seconds = tables.kept_of(samples, skim)
    vectors = moments["vector"][kept].astype(float)
    groups = canopy.clusters(vectors, seconds, threshold["threshold"][0])
    return tables.cluster_rows(skim, regroup(vectors, groups, seconds, count.keyframes) if count.keyframes else groups)


@step("density.select", stage="select", version=2, schema=tables.SELECT)
def heaviest(
    context: Context, samples: Artifact, moments: Artifact, skim: Artifact, threshold: Artifact, cluster: Artifact
) -> Rows:
    rows, groups = tables.candidates_of(cluster)
    seconds = tables.kept_of(samples, skim)[1]
    chosen, weight = canopy.representatives(moments["vector"][rows], groups, seconds, threshold["threshold"][0])
    return tables.select_rows(rows, chosen, "the densest and most distinct frame of its cluster", weight=weight)


STEPS = thin_evenly, search_threshold, canopy_groups, heaviest, pick_poster
