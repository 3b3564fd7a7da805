"""One video's work, as it is sent to a worker."""

from dataclasses import dataclass
from typing import Self

from vsum_core.engine.recipe import Recipe
from vsum_core.settings.parameters import Choices
from vsum_core.steps.source import Source
from vsum_core.steps.step import Stage
from vsum_core.storage.options import StorageOptions


@dataclass(frozen=True)
class Job:
    source: Source
    dest: str
    dest_options: StorageOptions
    choices: Choices
    key: str  # the recipe's, as it was planned
    stages: tuple[Stage, ...]
    from_stage: Stage | None = None  # recompute from here on
    threads: int = 1
    family: str | None = None  # only this feature family is wanted, and no summary

    @classmethod
    def of(
        cls,
        source: Source,
        dest: str,
        dest_options: StorageOptions,
        recipe: Recipe,
        from_stage: Stage | None = None,
        threads: int = 1,
    ) -> Self:
        """A recipe holds functions, so a worker is sent only what it needs to make the same one."""
        return cls(
            source, dest, dest_options, recipe.choices, recipe.key, recipe.stages, from_stage, threads, recipe.family
        )
