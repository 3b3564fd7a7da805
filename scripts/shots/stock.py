"""Stretches of real footage that hold no change of shot."""

from itertools import pairwise

import av
import numpy as np

from vsum_core.evaluation.labels import load_labels

SIZE = 96, 54
_MARGIN_S = 0.7  # labels are not exact to the frame
_SHORTEST, _LONGEST, _MOST_A_VIDEO = 16, 200, 12_000  # frames


def takes_of(video):
    """A video with labels is split by them. One without must be a single shot."""
    with av.open(video) as container:
        frames = container.decode(video=0)
        decoded = [(each.time, each.reformat(*SIZE, "rgb24", interpolation="AREA").to_ndarray()) for each in frames]
    times_s, pictures = map(np.array, zip(*decoded, strict=True))
    is_usable = np.ones(len(times_s), bool)
    if (file := video.with_suffix(".json")).exists():
        labels = load_labels(str(file))[video.name]
        scene_of = {view: number for number, scene in enumerate(labels.scenes) for view in scene.views}
        is_usable = np.array([labels.run_at(time_s)[2] not in ("transition", "blank") for time_s in times_s])
        for (_, view, kind), (start_s, next_view, next_kind) in pairwise(labels.runs):
            # Within a scene, the view changes by a cut, which shows as a jump, or by motion, which is wanted.
            if (scene_of.get(view), kind) != (scene_of.get(next_view), next_kind):
                is_usable &= np.abs(times_s - start_s) > _MARGIN_S
    usable = np.flatnonzero(is_usable)
    places = np.split(usable, 1 + np.flatnonzero(np.diff(usable) > 1))
    takes = [take for own in places if len(own) >= _SHORTEST for take in _between_jumps(pictures[own])]
    every = max(1, sum(map(len, takes)) // _MOST_A_VIDEO)
    return [take.copy() for take in takes[::every] if len(take) >= _SHORTEST]


def _between_jumps(pictures):
    """Labels miss brief shots, and cuts between like views. So whatever may be a cut is one."""
    steps = np.abs(np.diff(pictures[:, ::3, ::3].astype(np.int16), axis=0)).mean(axis=(1, 2, 3))
    around = np.sort(np.lib.stride_tricks.sliding_window_view(np.pad(steps, 4, "reflect"), 9), axis=1)[:, -2]
    for part in np.split(pictures, 1 + np.flatnonzero(steps > 1.6 * around + 2.5)):
        yield from np.array_split(part, len(part) // _LONGEST + 1)
