"""Which picture stands for the whole video."""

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

MEASURES = ("palette", "colours")

_ALWAYS = 0.98  # a view that is empty for this share of its time is just a view


def poster_cues(shown: Table, seconds: np.ndarray) -> Cues:
    """For some of a video's pictures, with the time that each stands for: each against the rest."""
    usual = np.average(shown["colours"].astype(float), axis=0, weights=seconds * shown["fitness"] + 1e-9)
    cues = {
        "share": log(shown["scene_s"] / seconds.sum(), 0.02),
        "unusual": np.linalg.norm(shown["colours"] - usual, axis=1),
        "fitness": shown["fitness"],
        "palette": shown["palette"],
        "vacant": (shown["presence"] < EMPTY) * shown["vacancy"] * (shown["vacancy"] < _ALWAYS),
    }
    return {name: values - values.mean() for name, values in cues.items()}


def best_poster(shown: Table, seconds: np.ndarray) -> int:
    return int(fitted().poster.log_odds(poster_cues(shown, seconds)).argmax())


@step("poster.poster", stage="select", version=2, schema=tables.POSTER, files=[WEIGHTS])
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
    return {"sample": [rows[best_poster(shown | {"scene_s": own_s}, own_s)]]}
