"""The methods. Each is a choice of steps between the same first and last stages."""

from functools import lru_cache

from vsum_core.decode import sample_video
from vsum_core.export import export_stills
from vsum_core.graph import Recipe, Step
from vsum_core.methods import density, silhouette, sparse, story, uniform
from vsum_core.render import publish
from vsum_core.settings import MethodName, Settings

METHODS: dict[MethodName, tuple[Step, ...]] = {
    "story": story.STEPS,
    "sparse": sparse.STEPS,
    "silhouette": silhouette.STEPS,
    "density": density.STEPS,
    "uniform": uniform.STEPS,
}


@lru_cache
def recipe_for(settings: Settings) -> Recipe:
    return Recipe((sample_video, *METHODS[settings.method], export_stills, publish), settings)
