"""Running one video's stages against the cache."""

import io
import re
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import IO, Any, cast

from threadpoolctl import ThreadpoolController

from vsum_core.errors import PassingStorageError
from vsum_core.export import stills_are_there
from vsum_core.graph import STAGES, Stage, Step
from vsum_core.job import Job
from vsum_core.methods import recipe_for
from vsum_core.storage.artifact import Artifact, Unreadable, as_parquet
from vsum_core.storage.store import TRAFFIC
from vsum_core.summary import Summary

ARTIFACT_NAME = re.compile(r"cache/(?P<fingerprint>[0-9a-f]{24})/(?P<file>(?P<stage>\w+)\.\w+\.[0-9a-f]{24}\.parquet)")

_ATTEMPTS = 12  # enough for every input to be found damaged in turn


@dataclass
class Work:
    """What one or more stages did."""

    seconds: Counter[str] = field(default_factory=Counter)  # for each stage that was computed
    traffic: Counter[tuple[str, str]] = field(default_factory=Counter)  # for each stage and measure
    notes: list[str] = field(default_factory=list)
    summary: Summary | None = None

    def add(self, other: "Work") -> None:
        self.seconds.update(other.seconds)
        self.traffic.update(other.traffic)
        self.notes += other.notes
        self.summary = other.summary or self.summary


def artifact_file(step: Step, key: str) -> str:
    """An artifact's name within its video's folder, cache/<fingerprint>."""
    return f"{step.stage}.{step.name}.{key}.parquet"


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


class Pipeline:
    """Computes only what is missing and wanted: an artifact that nothing needs is not made again."""

    def __init__(self, job: Job) -> None:
        self.job, self.recipe, self._store = job, recipe_for(job.settings), job.store
        self._open: dict[str, Artifact] = {}
        self._work = Work()

    def run(self, stage: Stage) -> Work:
        self._work, before = Work(), TRAFFIC.copy()
        # One BLAS thread: more would fight the other workers, and would round sums differently.
        with _thread_pools().limit(limits=1):
            for step in self.recipe.steps.values():
                if step.stage == stage and step.name in self.missing:
                    self._compute(step)
        self._work.traffic.update({(stage, measure): amount for measure, amount in (TRAFFIC - before).items()})
        self._work.notes, self.job.notes[:] = self.job.notes.copy(), []
        return self._work

    @cached_property
    def missing(self) -> set[str]:
        """The steps that have to be computed."""
        steps = list(self.recipe.steps.values())
        forced = STAGES[STAGES.index(self.job.from_stage) :] if self.job.from_stage else ()
        wanted, missing = {steps[-1].name}, set()
        for step in reversed(steps):
            if step.stage in forced or (step.name in wanted and not self._is_cached(step)):
                missing.add(step.name)
                wanted.update(self.recipe.inputs(step))
        return missing

    def _read(self, name: str) -> Artifact:
        step = self.recipe.steps[name]
        if name not in self._open:
            path = self._path(step)
            try:
                file = io.BufferedReader(self._store.open(path, self._listing[path]))
            except (KeyError, FileNotFoundError):
                raise Unreadable(name) from None
            self._open[name] = Artifact(name, step.schema, cast(IO[bytes], file))
        return self._open[name]

    def apply(self, function: Any, names: tuple[str, ...]) -> Any:
        """Call a function on some artifacts. One that turns out to be unreadable is a miss, and is made again."""
        for _ in range(_ATTEMPTS):
            try:
                return function(**{name: self._read(name) for name in names})
            except Unreadable as miss:
                self._compute(self.recipe.steps[miss.step])
        raise PassingStorageError("what vsum writes to DEST keeps vanishing")

    @cached_property
    def _listing(self) -> dict[str, int]:
        return {entry.name: entry.size for entry in self._store.list(f"cache/{self.job.source.fingerprint}")}

    def _path(self, step: Step) -> str:
        return f"cache/{self.job.source.fingerprint}/{artifact_file(step, self.recipe.keys[step.name])}"

    def _is_cached(self, step: Step) -> bool:
        try:
            if step.schema is None:
                return False
            artifact = self._read(step.name)
            return step.stage != "export" or stills_are_there(self.job, artifact)
        except Unreadable:
            return False

    def _compute(self, step: Step) -> None:
        def make(**inputs: Artifact) -> None:
            started = time.perf_counter()
            made = step.run(self.job, **inputs, **self.recipe.arguments(step))
            if isinstance(made, Summary):
                self._work.summary = made
            else:
                file = as_parquet(step.schema, [made] if isinstance(made, Mapping) else made)
                self._store.write(self._path(step), file)
                self._open[step.name] = Artifact(step.name, step.schema, file)
            self._work.seconds.update({step.stage: time.perf_counter() - started})

        self._open.pop(step.name, None)
        self.apply(make, self.recipe.inputs(step))
        self.missing.discard(step.name)
