"""The steps of `story`: measures, takes, flaws, likeness, scenes, and the choice of a frame for each."""

import numpy as np
import pyarrow as pa
from pydantic import Field

from vsum_core.algorithms import kts
from vsum_core.algorithms.bars import Bars
from vsum_core.algorithms.distances import best_in_each, renumber
from vsum_core.algorithms.timeline import fillers, most_keyframes, nearest, spread
from vsum_core.features.histogram import Bins
from vsum_core.features.scspm import DICTIONARY
from vsum_core.methods import sparse
from vsum_core.methods.story import backdrops, choice, flaws, groups, likeness, pictures
from vsum_core.methods.story.network import WEIGHTS, fitted
from vsum_core.methods.story.poster import MEASURES, best_poster
from vsum_core.methods.story.takes import TAKES, find_takes, seconds_of_each, take_of_each
from vsum_core.methods.uniform import LengthRule
from vsum_core.settings.general import Count
from vsum_core.settings.parameters import Parameters
from vsum_core.steps import tables
from vsum_core.steps.context import Context
from vsum_core.steps.samples import Batches, measure_each, pictures_of, seconds_of
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact, Rows

_AS_GOOD, _MOST_CANDIDATES = 0.02, 3  # in merit: the linear programme chooses among such takes
_SAME_VIEW = 0.75  # of a take's likeness to itself
_TOO_BRIEF = "too brief to be a scene"

# A row for each take that is shown.
_SCENES = pa.schema({"take": pa.int32(), "scene": pa.int32(), "is_candidate": pa.bool_(), "reason": pa.string()})


class Merging(Parameters):
    table = "cluster"

    distinctness: float = Field(default=1.0, gt=0, le=4)
    """How different two views must be to get a keyframe each, as a multiple of the default. Raising it gives fewer."""
    keep_returns: bool = False
    """Give a scene a new keyframe each time that the video returns to it, as a diary wants."""


@step("story.surround", stage="features", version=1, schema=None)
def find_surround(context: Context, samples: Artifact) -> Bars:
    return pictures.find_surround(list(pictures_of(samples, spread(seconds_of(samples), pictures.PROBES))))


@step("story.measures", stage="features", version=2, schema=pictures.SCHEMA)
def measure_pictures(context: Context, samples: Artifact, surround: Bars, *, bins: Bins) -> Batches:
    return pictures.with_steps(
        measure_each(context, samples, lambda rgb: pictures.measure(rgb, surround, bins.hue_bins))
    )


@step("story.views", stage="skim", version=2, schema=backdrops.SCHEMA)
def find_fixed_views(context: Context, samples: Artifact, measures: Artifact) -> Rows:
    return backdrops.find_backdrops(pictures.cells_of(measures), seconds_of(samples))


@step("story.takes", stage="skim", version=1, schema=TAKES)
def cut_takes(context: Context, samples: Artifact, measures: Artifact, views: Artifact) -> Rows:
    """A frame costs the more to export, the further it is from its keyframe."""
    return find_takes(measures, views, export_cost=samples["number"])


@step("story.fitness", stage="skim", version=2, schema=flaws.SCHEMA, files=[WEIGHTS])
def judge_flaws(context: Context, samples: Artifact, measures: Artifact, takes: Artifact) -> Rows:
    cues = flaws.flaw_cues(measures, samples["time_s"], seconds_of(samples))
    return flaws.judge(cues, takes["sample"], fitted().flaws)


@step("story.alike", stage="describe", version=2, schema=pa.schema({"chance": pa.list_(pa.float16())}), files=[WEIGHTS])
def judge_likeness(
    context: Context, samples: Artifact, surround: Bars, measures: Artifact, views: Artifact, takes: Artifact
) -> Rows:
    strokes = [pictures.strokes_of(rgb, surround) for rgb in pictures_of(samples, takes["sample"])]
    cues = likeness.pair_cues(measures, views, takes, np.array(strokes), samples["time_s"], seconds_of(samples))
    return {"chance": likeness.judge(cues, fitted().likeness)}


@step("story.segment", stage="segment", version=2, schema=tables.SEGMENT)
def weighted_segments(
    context: Context, samples: Artifact, measures: Artifact, takes: Artifact, *, cutting: sparse.Segmenting
) -> Rows:
    rows, take_s = takes["sample"], seconds_of_each(takes, seconds_of(samples))
    return {"sample": rows, "segment": kts.segments(measures["colours"][rows], take_s, cutting.penalty)}


@step("story.known", stage="cluster", version=1, schema=None)
def gather_takes(
    context: Context,
    samples: Artifact,
    measures: Artifact,
    views: Artifact,
    takes: Artifact,
    fitness: Artifact,
    alike: Artifact,
    segment: Artifact,
) -> groups.Takes:
    rows = takes["sample"]
    return groups.Takes(
        seconds=seconds_of_each(takes, seconds_of(samples)),
        fitness=fitness["fitness"],
        highlights=measures["highlights"][rows],
        centre=measures["centre"][rows],
        presence=views["presence"][rows],
        make_up=choice.make_up(measures, rows),
        segment=segment["segment"],
        alike=alike["chance"].astype(float),
    )


@step("story.natural", stage="cluster", version=1, schema=None, files=[WEIGHTS])
def find_scenes(context: Context, known: groups.Takes, *, merging: Merging, length: LengthRule) -> groups.Scenes:
    """The scenes that the content has, whatever count is asked for."""
    most = most_keyframes(known.seconds.sum(), length.count_scale)
    return groups.find_scenes(known, fitted().limits, most=most, **dict(merging))


@step("story.poster", stage="cluster", version=2, schema=tables.POSTER, files=[WEIGHTS])
def find_poster(
    context: Context,
    measures: Artifact,
    views: Artifact,
    takes: Artifact,
    known: groups.Takes,
    natural: groups.Scenes,
) -> Rows:
    """The best picture of the view that would make the best poster."""
    rows, take_s = takes["sample"][natural.takes], known.seconds[natural.takes]
    shown = {name: measures[name][rows] for name in MEASURES} | {"fitness": known.fitness[natural.takes]}
    shown |= {name: views[name][rows] for name in ("presence", "vacancy")}
    shown["scene_s"] = np.bincount(natural.scenes, take_s)[natural.scenes]
    best = best_poster(shown, take_s)
    alike = known.alike[natural.takes[best], natural.takes]
    is_same = (natural.scenes == natural.scenes[best]) & (alike >= _SAME_VIEW * alike[best])
    return {"sample": [rows[np.where(is_same, choice.merit(known, natural, fitted().limits), -np.inf).argmax()]]}


@step("story.scenes", stage="cluster", version=3, schema=_SCENES, files=[WEIGHTS])
def meet_the_count(
    context: Context, takes: Artifact, known: groups.Takes, natural: groups.Scenes, poster: Artifact, *, count: Count
) -> Rows:
    """Merge scenes, or part them again, as far as the takes allow. The poster is always its scene's keyframe."""
    limits, found, most = fitted().limits, natural, natural.scenes.max() + 1
    if count.keyframes and count.keyframes > most:
        places = groups.usable(known, limits)
        found = groups.Scenes(places, np.arange(len(places)), np.zeros(len(places), bool))
        found = groups.reduce(known, found, limits, count.keyframes)._replace(is_squeezed=found.is_squeezed)
    elif count.keyframes:
        found = groups.reduce(known, natural, limits, most := count.keyframes)
    merit = choice.merit(known, found, limits) - found.is_squeezed
    merit[takes["sample"][found.takes] == poster["sample"][0]] = np.inf
    rank = ((found.scenes[:, None] == found.scenes) & (merit[:, None] < merit)).sum(axis=1)
    is_candidate = (merit >= merit[best_in_each(found.scenes, -merit)][found.scenes] - _AS_GOOD) & (
        rank < _MOST_CANDIDATES
    )
    reason = np.where(found.is_squeezed, f"{tables.MERGED} to stay within {most}", tables.MERGED).tolist()
    return {"take": found.takes, "scene": found.scenes, "is_candidate": is_candidate, "reason": reason}


@step("story.flaws", stage="cluster", version=2, schema=tables.FLAWS, files=[WEIGHTS])
def name_flaws(
    context: Context, samples: Artifact, takes: Artifact, fitness: Artifact, known: groups.Takes, scenes: Artifact
) -> Rows:
    why = fitness["kind"].copy()
    why[groups.usable(known, fitted().limits)] = _TOO_BRIEF
    why[scenes["take"]] = np.where(known.highlights > groups.BLACK, "", fitness["kind"])[scenes["take"]]
    why = why[take_of_each(takes, len(samples))]
    return {"sample": np.flatnonzero(why != ""), "flaw": why[why != ""]}


@step("story.cluster", stage="cluster", version=2, schema=tables.CLUSTER)
def group_samples(context: Context, samples: Artifact, takes: Artifact, scenes: Artifact, *, count: Count) -> Rows:
    """Where there are too few takes for a count, other samples are picked by time: flawed ones last."""
    take, seconds = take_of_each(takes, len(samples)), seconds_of(samples)
    rows = np.flatnonzero(np.isin(take, scenes["take"]))
    own = np.searchsorted(scenes["take"], take[rows])
    group, reason = scenes["scene"][own], scenes["reason"][own]
    is_candidate = scenes["is_candidate"][own] & (rows == takes["sample"][take[rows]])
    if (lacking := (count.keyframes or 0) - group.max() - 1) > 0:
        is_candidate[fillers(np.flatnonzero(~is_candidate), seconds[rows], lacking)] = True
        spare = np.setdiff1d(np.arange(len(samples)), rows)
        extra = fillers(spare, seconds, (count.keyframes or 0) - is_candidate.sum())
        # A take's samples go with the nearest of its own picks: a video's length between takes keeps others away.
        group = nearest(samples["time_s"][rows] + seconds.sum() * own, np.flatnonzero(is_candidate))
        order = np.argsort(rows := np.append(rows, extra))
        rows, group = rows[order], renumber(np.append(group, len(samples) + extra)[order])
        is_candidate = np.append(is_candidate, np.ones(len(extra), bool))[order]
        reason = np.append(reason, [tables.MERGED] * len(extra))[order]
    return {"sample": rows, "group": group, "is_candidate": is_candidate, "reason": reason}


@step("story.codes", stage="select", version=1, schema=tables.DESCRIBE, files=[DICTIONARY])
def describe_candidates(context: Context, samples: Artifact, cluster: Artifact, *, coding: sparse.Coding) -> Batches:
    """Half the size will do, since these descriptors only choose among frames that are all good."""
    return sparse.describe_rows(context, samples, tables.candidates_of(cluster)[0], coding, shrink=2)


@step("story.select", stage="select", version=1, schema=tables.SELECT)
def choose_frames(
    context: Context,
    measures: Artifact,
    takes: Artifact,
    flaws: Artifact,
    cluster: Artifact,
    codes: Artifact,
    *,
    matching: sparse.Matching,
) -> Rows:
    rows, scenes = tables.candidates_of(cluster)
    chosen, scores = sparse.choose(rows, scenes, measures, codes["vector"], codes["skew_rad"], matching)
    reason = np.where(
        np.isin(rows, takes["sample"]), "the best picture of its scene", f"{tables.BY_TIME}, to make up the count"
    )
    reason = np.where(np.isin(rows, flaws["sample"]), "flawed, but there is nothing better", reason)
    return tables.select_rows(rows, chosen, reason, **scores)


STEPS = (
    find_surround,
    measure_pictures,
    find_fixed_views,
    cut_takes,
    judge_flaws,
    judge_likeness,
    weighted_segments,
    gather_takes,
    find_scenes,
    find_poster,
    meet_the_count,
    name_flaws,
    group_samples,
    describe_candidates,
    choose_frames,
)
