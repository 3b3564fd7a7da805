"""A recipe: steps with their parameters and keys. It is everything about a piece of work except the video."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from vsum_core.engine.registry import registry
from vsum_core.errors import UsageError
from vsum_core.render import page
from vsum_core.settings.config import Config
from vsum_core.settings.parameters import Choices, Parameters
from vsum_core.shots.step import find_shots
from vsum_core.stages.board import assemble_board
from vsum_core.stages.decode import sample_video
from vsum_core.stages.export import export_stills
from vsum_core.stages.locate import locate
from vsum_core.stages.publish import publish
from vsum_core.stages.top_up import top_up
from vsum_core.stages.views import embed_views, write_views
from vsum_core.steps.keys import content_digest, digest
from vsum_core.steps.step import STAGES, Step
from vsum_core.storage import layout


class Recipe:
    """An artifact's key is its step's key here together with the video's fingerprint, so it is known before any work.

    The targets are the steps that were asked for and that no other step needs, and any that are named as such.
    """

    def __init__(
        self, asked: Iterable[Step], choices: Choices, *, targets: Iterable[str] = (), family: str | None = None
    ) -> None:
        self.choices, self.family = choices, family
        asked = tuple(dict.fromkeys(asked))
        self.steps, self._asked = _in_order(asked), {step.name for step in asked}
        self.stages = tuple(stage for stage in STAGES if any(step.stage == stage for step in self.steps.values()))
        needed = {name for step in self.steps.values() for name in self.inputs(step)}
        self.targets = tuple(sorted({*targets, *self.steps.keys() - needed}))

        models = dict.fromkeys(model for step in self.steps.values() for model in step.parameters.values())
        self._values = {model: model.chosen(choices) for model in models}
        self.keys: dict[str, str] = {}
        for name, step in self.steps.items():
            self.keys[name] = self._key(step)
        self.key = digest([self.keys[name] for name in self.targets])

        keyed = [values for values in self._values.values() if values.is_keyed]
        self.used: Choices = {name: value for values in keyed for name, value in values.flat().items()}
        self._contents = {each.dotted(name): value for each in keyed for name, value in _contents(each).items()}

    def inputs(self, step: Step) -> tuple[str, ...]:
        return step.needs + tuple(name for name in step.may_use if name in self._asked)

    def arguments(self, step: Step) -> dict[str, Parameters]:
        return {argument: self._values[model] for argument, model in step.parameters.items()}

    def file(self, name: str) -> str:
        """The name of a step's artifact within a video's cache folder."""
        return layout.artifact_file(self.steps[name].stage, name, self.keys[name])

    def keys_so_far(self, name: str) -> list[str]:
        """The keys that a step with these parameters has had, in each of its versions."""
        step = self.steps[name]
        return [self._key(replace(step, version=version)) for version in range(1, step.version + 1)]

    @cached_property
    def choices_key(self) -> str:
        """A digest of what the user asked for. While it stays the same, a new key can only come from an upgrade."""
        changed = (name for name, value in self.used.items() if value != registry().parameters.defaults[name])
        return digest({name: self._contents.get(name, self.used[name]) for name in changed})

    def _key(self, step: Step) -> str:
        return step_key(step, self.arguments(step), [self.keys[name] for name in self.inputs(step)])


class Recipes:
    """The recipe of each video of an archive. Videos that the same rules apply to share one."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._made: dict[tuple[bool, ...], Recipe] = {}

    def of(self, video: str) -> Recipe:
        if (rules := tuple(video in rule.scope for rule in self.config.rules)) not in self._made:
            self._made[rules] = recipe_for(self.config.of(video))
        return self._made[rules]

    def so_far(self) -> list[Recipe]:
        return list(self._made.values())


def step_key(step: Step, arguments: dict[str, Parameters], upstream: list[str]) -> str:
    """The samples' key is in the records of bad videos, so the way that it is made must stay as it is."""
    values = [_contents(each) for each in arguments.values() if each.is_keyed]
    return digest(*step.id.split("."), step.version, *values, [*upstream, *map(content_digest, step.files)])


def _contents(values: Parameters) -> dict[str, Any]:
    """Parameters' values, with a digest in place of each path."""
    paths = {name: content_digest(value) for name, value in values if isinstance(value, Path)}
    return values.model_dump(mode="json") | paths


def _in_order(asked: tuple[Step, ...]) -> dict[str, Step]:
    """The steps, and the feature families and shots that they need, by name, each after its inputs."""
    own: dict[str, Step] = {}
    for step in asked:
        if own.setdefault(step.name, step) is not step:
            raise UsageError(f"the steps {own[step.name].id} and {step.id} both make {step.name}")
    families = (step for steps in registry().features.values() for step in steps)
    known = {step.name: step for step in (*families, sample_video, find_shots)} | own
    ordered: dict[str, Step] = {}

    def add(step: Step, waiting: tuple[Step, ...]) -> None:
        for name in (*step.needs, *(name for name in step.may_use if name in own)) if step.name not in ordered else ():
            if name not in known:
                raise UsageError(f"the step {step.id} needs {name}, which no step of this method makes")
            if known[name] in (*waiting, step) or STAGES.index(known[name].stage) > STAGES.index(step.stage):
                raise UsageError(f"the step {step.id} needs {name}, which comes after it")
            add(known[name], (*waiting, step))
        ordered[step.name] = step

    for step in asked:
        add(step, ())
    return dict(sorted(ordered.items(), key=lambda item: STAGES.index(item[1].stage)))


def recipe_for(choices: Choices, family: str | None = None) -> Recipe:
    """The recipe of a summary, or of one feature family alone."""
    known = registry()
    choices = known.checked(choices)
    if family:
        return Recipe(known.features[family], choices, family=family)
    values = known.parameters.defaults | choices
    method, families, formats = (values[name] for name in ("method", "features.families", "render.formats"))
    writers = tuple(dict.fromkeys(known.formats[name][-1].name for name in formats))
    views = (embed_views, write_views) if values["searchable"] else ()

    def told_of_the_formats(step: Step, *others: Step) -> Step:
        return replace(
            step, needs=(*step.needs, *(name for name in writers if name != step.name), *(each.name for each in others))
        )

    steps = [
        sample_video,
        *known.methods[method],
        *(step for name in families for step in known.features[name]),
        *[top_up] * bool(values["keyframes"]),
        *[locate] * values["render.location"],
        export_stills,
        assemble_board,
        *(
            told_of_the_formats(step) if step is page.write else step
            for name in dict.fromkeys(formats)
            for step in known.formats[name]
        ),
        *views,
        told_of_the_formats(publish, *views[-1:]),
    ]
    recipe = Recipe(steps, choices, targets=families)
    recipe.used |= {"method": method, "render.formats": formats} | ({"features.families": families} if families else {})
    recipe.used |= {"searchable": True} if views else {}
    return recipe
