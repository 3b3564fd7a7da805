"""Which take stands best for its scene."""

import numpy as np

from vsum_core.algorithms.distances import best_in_each, centres
from vsum_core.algorithms.views import layouts
from vsum_core.methods.story.groups import Limits, Scenes, Takes
from vsum_core.methods.story.pictures import Table, cells_of, log

_LARGEST_SUBJECT = 1.5  # times its usual size: whoever brushes past the lens is no better seen
_EARLY = 0.2  # in merit: of takes that are about as good, the first keeps the storyboard in the story's order


def make_up(measures: Table, rows: np.ndarray) -> np.ndarray:
    """Some samples as rows whose mean is a typical picture."""
    return np.hstack([measures["colours"][rows], measures["texture"][rows], layouts(cells_of(measures)[rows])])


def merit(takes: Takes, found: Scenes, limits: Limits) -> np.ndarray:
    """How well each take that is shown would stand for its scene: fit, typical of it, and with its subject in view."""
    own, scenes = takes.only(found.takes), found.scenes
    off_centre = np.linalg.norm(own.make_up - centres(own.make_up, scenes, own.seconds)[scenes], axis=1)
    usual = own.presence[best_in_each(scenes, off_centre)][scenes]
    in_view = log(np.minimum(own.presence, _LARGEST_SUBJECT * usual), 0.002)
    lateness = (np.cumsum(own.seconds) - own.seconds) / own.seconds.sum()
    subject = limits["in_view"] * in_view + limits["centre"] * log(own.centre, 0.004)
    return log(own.fitness, 0.01) - limits["typical"] * off_centre + subject - _EARLY * lateness
