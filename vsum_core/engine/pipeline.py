"""Running one video's steps against the cache."""

import io
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any, cast

import pyarrow as pa

from vsum_core.concurrency import single_threaded
from vsum_core.engine.job import Job
from vsum_core.engine.moving import fetch_work, retire
from vsum_core.engine.recipe import Recipe, recipe_for
from vsum_core.errors import OutOfMemory, PassingStorageError, StepFailed, UsageError, VsumError
from vsum_core.media.memory import is_lack_of_memory
from vsum_core.media.shelf import Shelf
from vsum_core.render.summary import Summary
from vsum_core.stages.publish import publish
from vsum_core.steps.context import Context
from vsum_core.steps.step import STAGES, Stage, Step
from vsum_core.storage import layout, open_store
from vsum_core.storage.artifact import Artifact, Unreadable, as_parquet
from vsum_core.storage.meter import Meter


@dataclass
class Result:
    """What one or more stages did."""

    seconds: Counter[str] = field(default_factory=Counter)  # for each stage that was computed
    traffic: Counter[tuple[str, str]] = field(default_factory=Counter)  # for each stage and measure
    notes: list[str] = field(default_factory=list)
    summary: Summary | None = None

    def add(self, other: Result) -> None:
        self.seconds.update(other.seconds)
        self.traffic.update(other.traffic)
        self.notes += other.notes
        self.summary = other.summary or self.summary


@contextmanager
def blaming(step: Step) -> Iterator[None]:
    """Whatever a step raises that vsum has no word for is the step's own fault."""
    try:
        yield
    except VsumError, Unreadable:
        raise
    except Exception as error:
        raise (OutOfMemory() if is_lack_of_memory(error) else StepFailed.of(error, step.id)) from error


class Pipeline:
    """Computes only what is missing and wanted: an artifact that no target needs is not made again."""

    def __init__(self, job: Job) -> None:
        self.job, self.recipe, self.meter = job, _planned_recipe(job), Meter()
        self.running: Step | None = None
        self._store = open_store(job.dest, job.dest_options, self.meter)
        self._folder = layout.cache_folder(job.source.fingerprint)
        self._made: dict[str, Any] = {}  # open artifacts, and the outputs of steps that are not cached
        self._result, self._shelf = Result(), Shelf()

    @property
    def context(self) -> Context:
        job = self.job
        return Context(
            job.source,
            self._store,
            self._shelf,
            job.threads,
            note=self._result.notes.append,
            settings=self.recipe.used,
            is_forced=job.from_stage is not None,
            is_on_one_server=job.source.options.endpoint == job.dest_options.endpoint,
        )

    def run(self, stage: Stage) -> Result:
        self._result, before = Result(), self.meter.traffic.copy()
        source = self.job.source
        try:
            if source.former and stage == self.job.stages[0]:
                fetch_work(self._store, source, source.former)
            with single_threaded():
                for step in self.recipe.steps.values():
                    if step.stage == stage and step.name in self.missing:
                        self._compute(step)
            if source.former and publish.name in self._made:
                retire(self._store, source, source.former)
        except PassingStorageError:
            self._made.clear()  # an open artifact remembers a read that failed
            raise
        self._result.traffic.update({(stage, name): amount for name, amount in (self.meter.traffic - before).items()})
        self._result.summary = self._made.get(publish.name)
        return self._result

    @cached_property
    def missing(self) -> set[str]:
        """The steps that have to be computed."""
        forced = STAGES[STAGES.index(self.job.from_stage) :] if self.job.from_stage else ()
        wanted, missing = set(self.recipe.targets), set()
        for step in reversed(self.recipe.steps.values()):
            if step.stage in forced or (step.name in wanted and not self._is_cached(step)):
                missing.add(step.name)
                wanted.update(self.recipe.inputs(step))
        return missing

    @property
    def needs_watchdog(self) -> bool:
        return any(self.recipe.steps[name].watchdog for name in self.missing)

    def apply[T](self, function: Callable[..., T], names: tuple[str, ...]) -> T:
        """Call a function on what some steps make. What turns out to be unreadable is a miss, and is made again."""
        for _ in range(len(self.recipe.steps) + 2):  # enough for every input to be found damaged in turn
            try:
                return function(**{name: self._read(name) for name in names})
            except Unreadable as miss:
                with single_threaded():
                    self._compute(self.recipe.steps[miss.step])
        raise PassingStorageError("what vsum writes to DEST keeps vanishing")

    def _read(self, name: str) -> Any:
        if name not in self._made:
            path = f"{self._folder}/{self.recipe.file(name)}"
            try:
                file = io.BufferedReader(self._store.open(path, self._listing[path]))
            except KeyError, FileNotFoundError:
                raise Unreadable(name) from None
            self._made[name] = Artifact(name, self.recipe.steps[name].schema, cast(IO[bytes], file))
        return self._made[name]

    @cached_property
    def _listing(self) -> dict[str, int]:
        return {entry.name: entry.size for entry in self._store.list(self._folder)}

    def _is_cached(self, step: Step) -> bool:
        try:
            artifact = self._read(step.name)
            return step.still_holds is None or step.still_holds(self.context, artifact)
        except Unreadable:
            return False

    def _compute(self, step: Step) -> None:
        def make(**inputs: Any) -> None:
            started, self.running = time.perf_counter(), step
            try:
                with blaming(step):
                    made = step.run(self.context, **inputs, **self.recipe.arguments(step))
                    self._made[step.name] = made if step.schema is None else self._cache(step, made)
            finally:
                self.running = None
            self._result.seconds.update({step.stage: time.perf_counter() - started})

        self._forget(step.name)
        self.apply(make, self.recipe.inputs(step))
        self.missing.discard(step.name)

    def _cache(self, step: Step, made: Any) -> Artifact:
        file = as_parquet(step.schema, [made] if isinstance(made, Mapping | pa.Table) else made)
        path = f"{self._folder}/{self.recipe.file(step.name)}"
        self._listing[path] = file.seek(0, io.SEEK_END)
        file.seek(0)
        self._store.write(path, file)
        try:
            return Artifact(step.name, step.schema, file)
        except Unreadable:
            raise TypeError("Parquet does not keep the types of its schema") from None

    def _forget(self, name: str) -> None:
        """Drop what a step made, and what is held in memory that was made of that."""
        self._made.pop(name, None)
        for step in self.recipe.steps.values():
            if step.schema is None and step.name in self._made and name in self.recipe.inputs(step):
                self._forget(step.name)


def _planned_recipe(job: Job) -> Recipe:
    advice = "every worker needs the same vsum, plug-ins and model files as the run"
    try:
        recipe = recipe_for(job.choices, job.family)
    except UsageError as error:
        raise UsageError(f"{advice}: {error}") from None
    if recipe.key != job.key:
        raise UsageError(f"{advice}, and this one's differ")
    return recipe
