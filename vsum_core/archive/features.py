"""A feature family of a DEST's videos as tables, with a row for each sample."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa

from vsum_core.archive.plan import saved_config
from vsum_core.archive.records import Record
from vsum_core.archive.report import Remark
from vsum_core.archive.state import State, open_archive
from vsum_core.concurrency import single_threaded, thread_map, usable_cores
from vsum_core.engine.job import Job
from vsum_core.engine.outcome import Outcome
from vsum_core.engine.pipeline import Pipeline, Result
from vsum_core.engine.recipe import recipe_for
from vsum_core.engine.registry import registry
from vsum_core.engine.workers import WorkerPool
from vsum_core.errors import UsageError, VsumError, printable
from vsum_core.render.summary import Summary
from vsum_core.settings.parameters import Choices, flatten
from vsum_core.stages.decode import sample_video
from vsum_core.storage.artifact import Artifact
from vsum_core.storage.locations import is_same_file, normalize
from vsum_core.storage.options import NO_OPTIONS, StorageOptions
from vsum_core.storage.retries import retrying


@dataclass
class FeatureExport:
    """A video's rows are those of the samples that its summary was made of, unless `choices` say otherwise."""

    dest: str
    family: str
    videos: Sequence[str] = ()  # names or locations; with none, all
    choices: Choices = field(default_factory=dict)
    source_options: StorageOptions = NO_OPTIONS
    dest_options: StorageOptions = NO_OPTIONS

    def __post_init__(self) -> None:
        if self.family not in (families := registry().features):
            raise UsageError(f"there is no feature family {self.family}; there are {', '.join(families)}")
        self.choices = registry().checked(self.choices)
        self.store, self.state = open_archive(self.dest, self.dest_options)
        self._saved = saved_config(self.store)
        self.records = list(dict.fromkeys(_find(self.state, each) for each in self.videos)) or self.state.published
        own = [(each.name, _widened(each.type)) for each in families[self.family][-1].schema or ()]
        self.schema = pa.schema([("video", pa.string()), ("time_s", pa.float64()), *own])
        self.failures: list[Remark] = []

    def tables(self) -> Iterator[pa.Table]:
        """One for each video that does not fail, in order of name."""
        return (table for _, table in self.each(self._rows, self.records))

    def each[T](self, function: Callable[..., T], records: Sequence[Record]) -> Iterator[tuple[Record, T]]:
        """What a function makes of each record, its samples and the family. What is missing is computed, and cached."""
        at_once = min(usable_cores(), len(records)) or 1
        pool = WorkerPool()
        work = thread_map(partial(self._apply, function, pool, usable_cores() // at_once), records, at_once)
        with single_threaded(), closing(work), pool:  # the pool ends first: the threads cannot while their workers live
            for record, made in zip(records, work, strict=True):
                if isinstance(made, Outcome):
                    video, reason = printable(record.video), made.reason or ""
                    self.failures.append(Remark(video=video, stage=made.stage, reason=reason, traceback=made.traceback))
                else:
                    yield record, made

    def _apply[T](self, function: Callable[..., T], pool: WorkerPool, threads: int, record: Record) -> T | Outcome:
        try:
            job = retrying()(self._job, record, threads)
            if (pipeline := Pipeline(job)).needs_watchdog:
                if (outcome := pool.attempt(job)).fault:
                    return outcome
                pipeline = Pipeline(job)
            return retrying()(pipeline.apply, partial(function, record), (sample_video.name, self.family))
        except VsumError as error:
            return Outcome.of(error, "features", Result())

    def _job(self, record: Record, threads: int) -> Job:
        summary, known = Summary.load(self.store, record.video), registry().parameters.defaults
        used = {name: value for name, value in flatten(summary.settings if summary else {}).items() if name in known}
        recipe = recipe_for(self._saved.of(record.video) | used | self.choices, self.family)
        source = record.as_source(self.source_options)
        return Job.of(source, self.store.url, self.dest_options, recipe, threads=threads)

    def _rows(self, record: Record, **artifacts: Artifact) -> pa.Table:
        times_s, own = artifacts[sample_video.name]["time_s"], artifacts[self.family].table()
        if len(own) != len(times_s):
            raise UsageError(
                f"{self.family} has {len(own)} rows for {len(times_s)} samples, and must have one for each"
            )
        columns = [pa.repeat(printable(record.video), len(own)), times_s, *own.columns]
        return pa.table(columns, self.schema.names).cast(self.schema)


def _find(state: State, video: str) -> Record:
    if video in state.videos and (record := state.videos[video].published):
        return record
    location = normalize(video)
    if record := next((each for each in state.published if is_same_file(each.source, location)), None):
        return record
    raise UsageError(f"{video} has no summary in this DEST; give a video's name in the catalog, or its path")


def _widened(kind: pa.DataType) -> pa.DataType:
    """Few programs read Parquet's 16-bit floats."""
    if pa.types.is_list(kind):
        return pa.list_(_widened(kind.value_type))
    return pa.float32() if kind == pa.float16() else kind
