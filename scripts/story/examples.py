"""What the networks learn from: cues, and for each example the share of each outcome."""

import numpy as np
from studying import scenes

from vsum_core.methods.story.flaws import KINDS
from vsum_core.methods.story.poster import poster_cues

_AS_KIND = {"transition": "in transition"}
_PAIRS = {True: 1500, False: 300}  # from a real video, and from a composed one
_POSTERS = {True: 30, False: 1}  # how much a video counts
_SAMPLES = {True: 3000, False: 400}


def flaw_examples(own, rng):
    """Samples are drawn so that long runs do not dominate."""
    runs = [own.labels.run_at(time_s) for time_s in own.times_s]
    kinds = [_AS_KIND.get(run[2], run[2]) for run in runs]
    starts, sizes = np.unique([run[0] for run in runs], return_inverse=True, return_counts=True)[1:]
    chances = np.isin(kinds, ["clean", *KINDS]) / np.sqrt(sizes[starts])
    rows = rng.choice(len(runs), _SAMPLES[own.is_real], p=chances / chances.sum())
    outcomes = np.array(kinds)[rows, None] == ["clean", *KINDS]
    return {name: values[rows] for name, values in own.flaw_cues.items()}, outcomes


def pair_examples(own, rng):
    """Two views of one scene share a keyframe as surely as the scene has more views than useful keyframes."""
    runs = [own.labels.run_at(time_s) for time_s in own.times_s[own.rows]]
    scene_of = {view: number for number, scene in enumerate(own.labels.scenes) for view in scene.views}
    places = np.flatnonzero([kind in ("clean", "tilted") and view in scene_of for _, view, kind in runs])
    views = np.unique([runs[place][1] for place in places], return_inverse=True)[1]
    scenes = np.array([scene_of[runs[place][1]] for place in places], int)
    sureness = np.array([1 - min(1, (each.most - 1) / max(len(each.views) - 1, 1)) for each in own.labels.scenes])
    same = np.where(views[:, None] == views, 1, (scenes[:, None] == scenes) * (0.3 + 0.7 * sureness[scenes]))
    evenly = 1 / np.sqrt(np.bincount(views)[views]) if len(places) else np.zeros(0)
    chances = np.triu(np.outer(evenly, evenly), 1)
    for is_same in (same > 0, same == 0):  # neither kind of pair is to be rare
        chances[is_same] /= np.sqrt(chances[is_same].sum()) + 1e-9
    if not chances.any():
        return {name: np.zeros(0) for name in own.pair_cues}, np.zeros((0, 2))
    first, second = divmod(
        rng.choice(chances.size, _PAIRS[own.is_real], p=chances.ravel() / chances.sum()), len(places)
    )
    cues = {name: values[places[first], places[second]] for name, values in own.pair_cues.items()}
    return cues, np.column_stack([1 - same[first, second], same[first, second]])


def poster_examples(own, known, limits):
    """The takes shown, and which of them would do. A few unfit ones are added, as other methods choose those."""
    found, unfit = scenes(known, limits), np.flatnonzero(known.fitness < 0.2)[:2]
    chosen = np.append(found.takes, unfit)
    scene_s = np.append(np.bincount(found.scenes, known.seconds[found.takes])[found.scenes], known.seconds[unfit])
    would_do = np.array([own.labels.view_at(time_s) in own.labels.posters for time_s in own.times_s[own.rows[chosen]]])
    shown = {name: values[chosen] for name, values in own.shown.items()} | {"fitness": known.fitness[chosen]}
    return poster_cues(shown | {"scene_s": scene_s}, known.seconds[chosen]), would_do, _POSTERS[own.is_real]
