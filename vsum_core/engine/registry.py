"""Everything that is installed: vsum's own methods, features, formats and archive-wide steps, and any plug-in's."""

import re
from collections.abc import Container, Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from pydantic import Field, create_model

from vsum_core.errors import UsageError, reason_for
from vsum_core.settings.config import RESERVED
from vsum_core.settings.general import Count, Finding, Watchdog
from vsum_core.settings.parameters import Choices, Declarations, Parameters
from vsum_core.shots.step import find_shots
from vsum_core.stages.board import assemble_board
from vsum_core.stages.decode import sample_video
from vsum_core.stages.export import export_stills
from vsum_core.stages.locate import locate
from vsum_core.stages.publish import publish
from vsum_core.stages.top_up import top_up
from vsum_core.stages.views import Searchable, embed_views, write_views
from vsum_core.steps.step import STAGES, Step

_SHARED = sample_video, find_shots, top_up, locate, export_stills, assemble_board, embed_views, write_views, publish
_TAKEN = (*RESERVED, "method", "keyframes", "searchable")

Steps = tuple[Step, ...]  # the last is the one that is registered, and the others come with it

# Each group of entry points, with the parameter that chooses among its entries: its name, default and description.
_GROUPS: dict[str, tuple[str, Any, str]] = {
    "vsum.methods": ("method", "story", "How the keyframes are chosen."),
    "vsum.features": ("features.families", (), "Feature families to compute beside those that the method needs."),
    "vsum.formats": ("render.formats", ("sheet", "html"), "What is written beside summary.json."),
    "vsum.archive": (
        "archive.steps",
        ("catalog", "page", "search"),
        "What is made of the whole archive at the end of a run.",
    ),
}


class Registry:
    def __init__(self, points: list[EntryPoint]) -> None:
        self._groups: dict[str, dict[str, Steps]] = {group: {} for group in _GROUPS}
        self._steps = {step.id: step for step in _SHARED}
        self.faults: list[str] = []  # a plug-in that is broken stops only those who ask for it
        own = [point for point in points if point.module.startswith("vsum_core.")]
        for point in own:
            self._add(point.group, point.name, _as_steps(point.load()))
        if not own:
            raise UsageError("vsum's own methods are not registered; install vsum again")
        for point in sorted(set(points) - set(own), key=lambda point: (point.group, point.name, point.value)):
            try:
                self._add(point.group, point.name, self._vetted(point))
            except Exception as error:
                self.faults.append(f"the plug-in {point.name} ({point.value}) is not loaded: {reason_for(error)}")
        self.methods, self.features, self.formats, self.archive_steps = self._groups.values()
        self.parameters = self._declare(self._steps)

    def _add(self, group: str, name: str, steps: Steps) -> None:
        self._groups[group][name] = steps
        self._steps |= {step.id: step for step in steps}

    def _vetted(self, point: EntryPoint) -> Steps:
        steps = _as_steps(point.load())
        if point.name in self._groups[point.group]:
            raise UsageError(f"{point.group} has a {point.name} already")
        known = dict(self._steps)
        for step in steps:
            if known.setdefault(step.id, step) is not step:
                raise UsageError(f"another step has the id {step.id}")
            for model in step.parameters.values():
                if model is not Count and (not re.fullmatch(r"\w+", model.table) or model.table in _TAKEN):
                    raise UsageError(f"{model.table!r} cannot be the name of a table of parameters")
        if point.group == "vsum.features" and (steps[-1].schema is None or steps[-1].name != point.name):
            raise UsageError(f"a feature family is a step that has a schema, and is named {point.name} as its entry is")
        if point.group == "vsum.archive" and (len(steps) > 1 or steps[0].needs):
            raise UsageError("an archive-wide step stands alone, and takes only the archive and its parameters")
        self._declare(known)
        return steps

    def _declare(self, steps: dict[str, Step]) -> Declarations:
        choosers = [_chooser(*_GROUPS[group], tuple(names)) for group, names in self._groups.items()]
        own = [model for step in steps.values() for model in step.parameters.values()]
        return Declarations([choosers[0], Count, Searchable, *own, Watchdog, Finding, *choosers[1:]], STAGES)

    def checked(self, choices: Mapping[str, Any]) -> Choices:
        """As `Declarations.checked`, but a mistake may be that of a plug-in which is not there."""
        try:
            return self.parameters.checked(choices)
        except UsageError as error:
            raise UsageError(". Perhaps the cause: ".join([str(error), *self.faults])) from None

    def unused(self, choices: Choices, used: Container[str]) -> list[str]:
        """The parameters that were moved from their default to no effect."""
        steps = [step for each in self.archive_steps.values() for step in each]
        archive_wide = {model for step in steps for model in step.parameters.values()}
        return [
            name
            for name, value in choices.items()
            if name not in used and value != self.parameters.defaults[name]
            if (model := self.parameters.owners[name]).is_keyed and model not in archive_wide
        ]


def _as_steps(loaded: Any) -> Steps:
    steps = tuple(loaded) if isinstance(loaded, tuple | list) else (loaded,)
    if not steps or not all(isinstance(step, Step) for step in steps):
        raise UsageError("an entry point names a step, or a tuple of steps")
    return steps


def _chooser(dotted: str, default: Any, description: str, names: tuple[str, ...]) -> type[Parameters]:
    table, _, name = dotted.rpartition(".")
    one: Any = Literal[names]
    fields: dict[str, Any] = {
        name: (tuple[one, ...] if isinstance(default, tuple) else one, Field(default, description=description))
    }
    model = create_model(name.title(), __base__=Parameters, **fields)
    model.table, model.is_keyed = table, table != "archive"
    return model


@cache
def registry() -> Registry:
    points = entry_points()
    return Registry([point for group in _GROUPS for point in points.select(group=group)])
