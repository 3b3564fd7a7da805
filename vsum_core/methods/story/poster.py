"""Which keyframe stands for the whole video."""

import numpy as np

from vsum_core.features.histogram import Bins
from vsum_core.methods.story import pictures
from vsum_core.methods.story.backdrops import EMPTY
from vsum_core.methods.story.network import WEIGHTS, Cues, fitted
from vsum_core.methods.story.pictures import Table, log
from vsum_core.steps import tables
from vsum_core.steps.context import Context
from vsum_core.steps.samples import measure_each, seconds_of
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Artifact, Rows

MEASURES = ("palette", "centre")

_ALWAYS = 0.98  # a view that is empty for this share of its time is just a view


def poster_cues(shown: Table, seconds: np.ndarray) -> Cues:
    """For a video's keyframes, from what is known of them and the time that each stands for: each against the rest."""
    cues = {
        "share": log(seconds / seconds.sum(), 0.02),
        "fitness": shown["fitness"],
        "palette": shown["palette"],
        "centre": log(shown["centre"], 0.02),
        "vacant": (shown["presence"] < EMPTY) * shown["vacancy"] * (shown["vacancy"] < _ALWAYS),
    }
    return {name: values - values.mean() for name, values in cues.items()}


def best_poster(shown: Table, seconds: np.ndarray) -> int:
    return int(fitted().poster.log_odds(poster_cues(shown, seconds)).argmax())


@step("poster.poster", stage="select", version=1, schema=tables.POSTER, files=[WEIGHTS])
def pick_poster(context: Context, samples: Artifact, cluster: Artifact, select: Artifact) -> Rows:
    """For the other methods, which know nothing of flaws or empty rooms: the keyframes' pictures alone are judged."""
    rows, seconds = select["sample"], seconds_of(samples)
    batches = list(
        measure_each(
            context, samples, lambda rgb: pictures.measure(rgb, pictures.NO_SURROUND, Bins().hue_bins), rows=rows
        )
    )
    shown = {name: np.concatenate([batch[name] for batch in batches]) for name in MEASURES}
    shown |= {"fitness": np.ones(len(rows)), "presence": np.ones(len(rows)), "vacancy": np.zeros(len(rows))}
    group_s = np.bincount(cluster["group"], seconds[cluster["sample"]])
    own_s = group_s[cluster["group"][np.searchsorted(cluster["sample"], rows)]]
    return {"sample": [rows[best_poster(shown, own_s)]]}
