"""The stage graph: steps, what each needs, and the keys that follow from that."""

import hashlib
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, get_args

import pyarrow as pa

from vsum_core.settings import DEFAULTS, Settings

Stage = Literal["decode", "features", "skim", "describe", "segment", "cluster", "select", "export", "render"]
STAGES: tuple[Stage, ...] = get_args(Stage)


@dataclass(frozen=True)
class Step:
    """What one method does in one stage."""

    stage: Stage
    name: str  # by which later steps ask for its artifact
    version: int
    schema: pa.Schema | None  # None for a step that leaves nothing in the cache
    run: Callable[..., Any]
    needs: tuple[str, ...]
    may_use: tuple[str, ...]  # where the method has them
    parameters: tuple[str, ...]  # dotted


def step(stage: Stage, *, version: int, schema: pa.Schema | None, name: str = "") -> Callable[[Callable], Step]:
    """Declare a step. Raise `version` whenever its output changes.

    The function takes the job; then the artifacts that it needs, by name; then, keyword-only, the settings that it
    uses, from its stage's table or the top level. It is handed nothing else, so its key covers all that it sees.
    It returns its table's columns, or yields them in batches.
    """

    def declare(function: Callable) -> Step:
        _, *arguments = inspect.signature(function).parameters.values()
        inputs = [each for each in arguments if each.kind is not each.KEYWORD_ONLY]
        own = [each.name for each in arguments if each.kind is each.KEYWORD_ONLY]
        return Step(
            stage,
            name or stage,
            version,
            schema,
            function,
            needs=tuple(each.name for each in inputs if each.default is each.empty),
            may_use=tuple(each.name for each in inputs if each.default is None),
            parameters=tuple(each if each in DEFAULTS else f"{stage}.{each}" for each in own),
        )

    return declare


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


class Recipe:
    """A method's steps with their settings: everything about a summary except the video.

    An artifact's key is its step's key here together with the video's fingerprint, so keys are known before any work.
    """

    def __init__(self, steps: tuple[Step, ...], settings: Settings) -> None:
        self.steps = {step.name: step for step in steps}
        self.stages = tuple(stage for stage in STAGES if any(step.stage == stage for step in steps))
        values = settings.flat()
        self.used = {name: values[name] for step in steps for name in step.parameters}
        self.keys: dict[str, str] = {}
        for step in steps:
            upstream = [self.keys[name] for name in self.inputs(step)]
            self.keys[step.name] = digest(step.stage, step.run.__name__, step.version, self.arguments(step), upstream)
        self.key = self.keys[steps[-1].name]
        # What the user asked for. While this stays the same, a new key can only come from a newer vsum.
        self.choices = digest({name: value for name, value in self.used.items() if value != DEFAULTS[name]})

    def inputs(self, step: Step) -> tuple[str, ...]:
        return step.needs + tuple(name for name in step.may_use if name in self.steps)

    def arguments(self, step: Step) -> dict[str, Any]:
        return {name.rpartition(".")[2]: self.used[name] for name in step.parameters}
