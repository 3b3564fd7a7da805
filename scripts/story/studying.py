"""A clip's cues, which depend on no weights, and the storyboard that some weights make of them."""

from dataclasses import dataclass

import numpy as np
from reel import Clip

from vsum_core.algorithms import kts
from vsum_core.algorithms.distances import best_in_each
from vsum_core.algorithms.timeline import most_keyframes, spread
from vsum_core.evaluation.labels import Labels
from vsum_core.features.histogram import Bins
from vsum_core.methods.sparse import Segmenting
from vsum_core.methods.story import backdrops, choice, flaws, groups, likeness, pictures, takes
from vsum_core.methods.uniform import LengthRule
from vsum_core.render.summary import decode_picture


@dataclass
class Study:
    name: str
    origins: set[str]
    labels: Labels
    times_s: np.ndarray
    flaw_cues: dict
    rows: np.ndarray  # the samples that show the takes
    shown: dict  # their measures
    known: groups.Takes  # but for what the weights say
    pair_cues: dict

    @property
    def is_real(self):
        return self.name in self.origins


def study(clip: Clip) -> Study:
    decoded = [decode_picture(jpeg) for jpeg in clip.jpegs]
    surround = pictures.find_surround([decoded[row] for row in spread(clip.seconds, pictures.PROBES)])
    each = [pictures.measure(rgb, surround, Bins().hue_bins) for rgb in decoded]
    (measures,) = pictures.with_steps([{name: np.array([one[name] for one in each]) for name in each[0]}])
    views = backdrops.find_backdrops(pictures.cells_of(measures), clip.seconds)
    found = takes.find_takes(measures, views, export_cost=np.zeros(len(each)))
    rows, take_s = found["sample"], takes.seconds_of_each(found, clip.seconds)
    strokes = np.array([pictures.strokes_of(decoded[row], surround) for row in rows])
    pairs = likeness.pair_cues(measures, views, found, strokes, clip.times_s, clip.seconds)
    shown = {name: values[rows] for name, values in (measures | views).items() if name not in ("cells", "strokes")}
    segment = kts.segments(shown["colours"], take_s, Segmenting().penalty)
    return Study(
        clip.name,
        clip.origins,
        Labels.model_validate(clip.labels),
        clip.times_s,
        flaws.flaw_cues(measures, clip.times_s, clip.seconds),
        rows,
        shown,
        groups.Takes(
            take_s,
            None,
            shown["highlights"],
            shown["centre"],
            shown["presence"],
            choice.make_up(measures, rows),
            segment,
            None,
        ),
        {name: values.astype(np.float32) for name, values in pairs.items()},
    )


def predict(own: Study, flaw_network, judges) -> groups.Takes:
    fitness = flaws.judge(own.flaw_cues, own.rows, flaw_network)["fitness"]
    return own.known._replace(fitness=fitness, alike=likeness.judge(own.pair_cues, judges))


def scenes(known: groups.Takes, limits) -> groups.Scenes:
    return groups.find_scenes(known, limits, most=most_keyframes(known.seconds.sum(), LengthRule().count_scale))


def score(own: Study, known: groups.Takes, limits) -> dict[str, float]:
    found = scenes(known, limits)
    best = best_in_each(found.scenes, -choice.merit(known, found, limits))
    return own.labels.score(own.times_s[own.rows[found.takes[best]]])
