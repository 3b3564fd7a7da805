"""How likely a sample is to be unfit for a storyboard, and why."""

import numpy as np
import pyarrow as pa

from vsum_core.algorithms.views import smoothed
from vsum_core.methods.story.network import Cues, Network
from vsum_core.methods.story.pictures import Table, cells_of, log, typical
from vsum_core.storage.artifact import Rows

KINDS = ("blank", "dark", "washed out", "blurred", "in transition", "credits", "empty", "no signal")

# A row a take: the chance that it is fit, and the likeliest reason why it would not be.
SCHEMA = pa.schema({"fitness": pa.float32(), "kind": pa.string()})

_AT_ONCE = 1024
_BURNT = 245  # a level
_WRITING = 0.0037, 0.012  # lettering, with its floor: from none to plenty
# The measures whose logarithms are cues, each with the size below which it is noise.
_FLOORS = {"contrast": 1e-4, "focus": 0.01, "centre": 0.004, "lettering": 0.002, "ground": 0.002}


def flaw_cues(measures: Table, times_s: np.ndarray, seconds: np.ndarray) -> Cues:
    cues = {name: log(measures[name], floor) for name, floor in _FLOORS.items()}
    cues |= {name: measures[name] for name in ("blur", "flat", "vivid", "centred")}
    cues["scroll"] = np.minimum(measures["scroll"], _beside(measures["scroll"])[1])
    relative = cues | {"highlights": log(measures["highlights"], 0.02), "palette": measures["palette"]}
    for name in ("focus", "highlights", "palette", "flat"):  # a video may be dark or plain throughout
        cues[f"{name}_against_video"] = relative[name] - typical(relative[name], seconds, 0.75)
    cues["dimmed"] = np.clip(-cues["highlights_against_video"], 1, 2)  # the range in which dusk becomes dark
    cues["contrast_against_neighbours"] = cues["contrast"] - np.maximum(*_beside(cues["contrast"]))
    steps = log(np.r_[measures["colour_step"], 0], 0.01)
    steps[0], steps[-1] = steps[1], steps[-2]
    cues["colour_unrest"] = np.minimum(steps[:-1], steps[1:])
    end_s = times_s[-1] + seconds[-1]
    cues["seconds"], cues["to_end"] = np.log(seconds), log((end_s - times_s) / end_s, 0.02)
    cues["from_start"] = log(times_s / end_s, 0.02)
    plainness = _onwards(np.clip(-cues["palette_against_video"], 0, 1), seconds)
    writing = np.interp(np.log(_onwards(np.exp(cues["lettering"]), seconds)), np.log(_WRITING), (0, 1))
    cues["written_to_the_end"] = plainness * writing
    top = cells_of(measures)[:, 2:14:3].astype(np.float32)  # a test pattern's upper half is one row, repeated
    cues["striped"] = log(top.var(axis=1).mean(axis=(1, 2)) / (top.var(axis=(1, 2)).mean(axis=1) + 4), 0.003)
    cues["burnt"] = (cells_of(measures)[:, 1::3, 1::3].max(axis=3) > _BURNT).mean(axis=(1, 2))
    cues["burnt_against_video"] = cues["burnt"] - typical(cues["burnt"], seconds, 0.5)
    cues["blend"], cues["wipe"] = _mixes(cells_of(measures))
    return cues


def judge(cues: Cues, rows: np.ndarray, network: Network) -> Rows:
    odds = np.exp(np.clip(network.log_odds({name: values[rows] for name, values in cues.items()}), -30, 30))
    return {"fitness": 1 / (1 + odds.sum(axis=1)), "kind": np.array(KINDS, object)[odds.argmax(axis=1)]}


def _onwards(values: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The mean from each sample to the video's end."""
    return (np.cumsum((values * seconds)[::-1]) / np.cumsum(seconds[::-1]))[::-1]


def _beside(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    padded = np.pad(values, 1, mode="edge")
    return padded[:-2], padded[2:]


def _mixes(thumbnails: np.ndarray) -> np.ndarray:
    """How much better a blend of the samples around each explains it than either does; and a patchwork of them."""
    gains = np.zeros((2, len(thumbnails)))
    for start in range(0, len(thumbnails), _AT_ONCE):
        low = max(start - 2, 0)
        cells = np.ascontiguousarray(smoothed(thumbnails[low : start + _AT_ONCE + 2])[..., ::3])
        centred = (cells - cells.mean(axis=2, keepdims=True)).reshape(len(cells), -1)
        for back, forward in ((1, 1), (1, 2), (2, 1)):
            if (count := len(cells) - back - forward) > 0:
                three = [slice(first, first + count) for first in (0, back, back + forward)]
                found = _blend_gain(*(centred[each] for each in three)), _wipe_gain(*(cells[each] for each in three))
                own = slice(low + back, low + back + count)
                gains[:, own] = gains[:, own].clip(min=found)
    return gains


def _blend_gain(before: np.ndarray, now: np.ndarray, after: np.ndarray) -> np.ndarray:
    bb, aa, nn, ba, bn, an = (
        np.einsum("ij,ij->i", x, y).astype(float)
        for x, y in ((before, before), (after, after), (now, now), (before, after), (before, now), (after, now))
    )
    bb, aa = 1.001 * bb + 100, 1.001 * aa + 100  # a ridge, for pictures that are flat or alike
    shares = (bn * aa - an * ba) / (bb * aa - ba**2), (an * bb - bn * ba) / (bb * aa - ba**2)  # by least squares
    mixed, single = nn - shares[0] * bn - shares[1] * an, nn - np.maximum(bn**2 / bb, an**2 / aa)
    floor = 0.05 * nn + 100
    return np.where(np.minimum(*shares) > 0, np.log((single + floor) / (np.maximum(mixed, 0) + floor)), 0)


def _wipe_gain(before: np.ndarray, now: np.ndarray, after: np.ndarray) -> np.ndarray:
    errors = [np.square(now - each).sum(axis=1) for each in (before, after)]
    floor = 0.05 * now[:, 0].var(axis=1) + 10
    return np.log(
        (np.minimum(*(each.mean(axis=1) for each in errors)) + floor) / (np.minimum(*errors).mean(axis=1) + floor)
    )
