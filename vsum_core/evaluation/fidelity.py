"""Scores that need no labels: how well the keyframes cover a video, and how few they are."""

import numpy as np

from vsum_core.algorithms import canopy
from vsum_core.algorithms.distances import euclidean
from vsum_core.features.moments import scaled_features
from vsum_core.steps.context import Context
from vsum_core.steps.samples import measure_each, stream_of
from vsum_core.storage.artifact import Artifact


class Yardstick:
    """A video's samples in the 14 scaled features of the `density` method."""

    def __init__(self, context: Context, samples: Artifact) -> None:
        batches = measure_each(context, samples, lambda rgb: {"vector": scaled_features(rgb)})
        self.vectors = np.concatenate([batch["vector"] for batch in batches])
        stream = stream_of(samples)
        self._frames = stream.duration_s * stream.frame_rate

    def scores(self, keyframes: np.ndarray) -> dict[str, float]:
        """Fidelity over the samples, and ratio over all frames, from the keyframes' features."""
        fidelity = canopy.fidelity(euclidean(self.vectors, keyframes), np.sqrt(self.vectors.shape[1]))
        return {"fidelity": fidelity, "ratio": canopy.ratio(len(keyframes), self._frames)}
