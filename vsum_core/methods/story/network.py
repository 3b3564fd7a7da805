"""The fitted parts of the method. scripts/story/fit.py writes weights.json."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

WEIGHTS = Path(__file__).with_name("weights.json")

Cues = Mapping[str, np.ndarray]  # each with a value for every sample, or every pair


@dataclass(frozen=True)
class Network:
    """A logistic regression over named cues, which may have one small hidden layer beside it."""

    cues: list[str]
    low: np.ndarray  # a cue counts as no lower or higher than the fit has seen it
    high: np.ndarray
    first: np.ndarray  # from the cues and a constant, to the hidden units
    second: np.ndarray  # from the hidden units, the cues and a constant, to the outcomes' log odds

    def inputs(self, cues: Cues) -> np.ndarray:
        """Each cue from -1 to 1, and then a constant."""
        columns = np.stack(np.broadcast_arrays(*(cues[name] for name in self.cues), 1), axis=-1, dtype=np.float32)
        columns[..., :-1] = np.clip(2 * (columns[..., :-1] - self.low) / (self.high - self.low) - 1, -1, 1)
        return columns

    def log_odds(self, cues: Cues) -> np.ndarray:
        """Of each outcome against the first."""
        inputs = self.inputs(cues)
        return np.concatenate([np.tanh(inputs @ self.first), inputs], axis=-1) @ self.second


@dataclass(frozen=True)
class Weights:
    flaws: Network
    likeness: list[Network]
    poster: Network
    limits: dict[str, float]  # the few numbers that were searched for the best storyboards

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=lambda array: array.astype(float).round(3).tolist())


def chance(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


@cache
def fitted() -> Weights:
    def network(fields: dict) -> Network:
        return Network(fields.pop("cues"), **{name: np.array(each, np.float32) for name, each in fields.items()})

    stored = json.loads(WEIGHTS.read_text())
    judges = [network(each) for each in stored["likeness"]]
    return Weights(network(stored["flaws"]), judges, network(stored["poster"]), stored["limits"])
