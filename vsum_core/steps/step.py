"""Declaring a step: what it needs, its parameters, and what it makes."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import pyarrow as pa

from vsum_core.settings.parameters import Parameters
from vsum_core.steps.context import Context
from vsum_core.storage.artifact import Artifact

Stage = Literal["decode", "features", "skim", "describe", "segment", "cluster", "select", "export", "render"]
STAGES: tuple[Stage, ...] = get_args(Stage)

Files = dict[str, bytes]  # by name


@dataclass(frozen=True, eq=False)
class Step:
    id: str
    stage: Stage
    name: str  # by which later steps ask for what it makes
    version: int
    schema: pa.Schema | None
    run: Callable[..., Any]
    needs: tuple[str, ...]
    may_use: tuple[str, ...]  # where the method has them
    parameters: dict[str, type[Parameters]]  # by the name of the argument that takes them
    files: tuple[Path, ...]
    watchdog: bool
    still_holds: Callable[[Context, Artifact], bool] | None


def step(
    id: str,
    *,
    stage: Stage,
    version: int,
    schema: pa.Schema | None,
    name: str | None = None,
    files: Iterable[Path] = (),
    watchdog: bool = False,
    still_holds: Callable[[Context, Artifact], bool] | None = None,
) -> Callable[[Callable], Step]:
    """Declare a step.

    The function takes the context; then what it needs from earlier steps, by their names, with a default of None
    where it can do without; then, keyword-only, arguments whose types are `Parameters` classes. It returns its
    table's columns, or yields them in batches.

    Args:
        id: NAMESPACE.NAME, which no other step has. A package uses its own name as the namespace.
        stage: when it runs, and under which task and heading it is reported.
        version: raise it whenever the output changes.
        schema: that of its table. With None, it may return anything, which is held in memory and never cached.
        name: by which later steps ask for its output, if not the last part of `id`.
        files: those that it reads, such as a model. Their content is part of its key.
        watchdog: whether it can hang, as a decoder can. It is then killed unless it reads or calls `context.beat`.
        still_holds: whether a cached table is still true, where it tells of files outside the cache.
    """
    if not re.fullmatch(r"\w+\.\w+", id, re.ASCII) or not (name or "_").isidentifier():
        raise ValueError(f"a step's id has the form NAMESPACE.NAME, unlike {id!r}, and its name is one word")
    if stage not in STAGES:
        raise ValueError(f"the stage of {id} is none of {', '.join(STAGES)}")

    def declare(function: Callable) -> Step:
        _, *arguments = inspect.signature(function, eval_str=True).parameters.values()
        inputs = [each for each in arguments if each.kind is each.POSITIONAL_OR_KEYWORD]
        parameters = {each.name: each.annotation for each in arguments if each.kind is each.KEYWORD_ONLY}
        for argument, kind in parameters.items():
            if not (isinstance(kind, type) and issubclass(kind, Parameters)):
                raise TypeError(f"the keyword argument {argument} of {id} needs a Parameters class as its type")
        return Step(
            id,
            stage,
            name or id.partition(".")[2],
            version,
            schema,
            function,
            needs=tuple(each.name for each in inputs if each.default is each.empty),
            may_use=tuple(each.name for each in inputs if each.default is None),
            parameters=parameters,
            files=tuple(map(Path, files)),
            watchdog=watchdog,
            still_holds=still_holds,
        )

    return declare


def output(
    id: str, *, version: int, files: Iterable[Path] = ()
) -> Callable[[Callable[..., Mapping[str, bytes | None]]], Step]:
    """Declare an output format or an archive-wide step: a step that returns files by name, which vsum then writes."""
    return step(id, stage="render", version=version, schema=None, name=id.replace(".", "_"), files=files)
