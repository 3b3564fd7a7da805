"""Deciding, from records and listings alone, what a run has to do."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from vsum_core.archive.audit import damaged_summaries
from vsum_core.archive.clutter import is_housekeeping
from vsum_core.archive.moves import find_moves
from vsum_core.archive.naming import name_videos
from vsum_core.archive.ownership import check_apart, check_replaceable
from vsum_core.archive.records import History
from vsum_core.archive.request import Request
from vsum_core.archive.sources import Findings, find_videos
from vsum_core.archive.state import State
from vsum_core.engine.job import Job
from vsum_core.engine.recipe import Recipe, Recipes
from vsum_core.engine.registry import registry
from vsum_core.errors import UsageError
from vsum_core.features.embedding import Model, fetch
from vsum_core.settings import toml
from vsum_core.settings.config import EVERYTHING, Config
from vsum_core.settings.general import Finding
from vsum_core.stages.decode import sample_video
from vsum_core.stages.views import embed_views
from vsum_core.steps.keys import digest
from vsum_core.steps.source import Former, Source
from vsum_core.storage import layout, open_dest
from vsum_core.storage.locations import inside, is_same_file
from vsum_core.storage.retries import PLANNING_DELAYS_S, retrying
from vsum_core.storage.store import Store

_NEW, _NEWER_VSUM, _OTHER_SETTINGS = "it is new", "a newer vsum has outdated it", "the settings have changed"
_MOVED = "the video has moved"


@dataclass
class Plan:
    request: Request
    store: Store
    state: State
    recipes: Recipes  # from the saved settings, and the request's over them
    started: float  # by the monotonic clock
    todo: list[tuple[Source, str]] = field(default_factory=list)  # each with the reason; new videos come first
    passed_over: list[tuple[Source, str, str | None]] = field(default_factory=list)  # each with its status and reason
    formers: dict[str, Former] = field(default_factory=dict)  # of the videos to do that were moved, by name
    files: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of the summaries that are to be replaced
    gone: list[str] = field(default_factory=list)  # videos with a summary that are not where they were
    clutter: list[str] = field(default_factory=list)  # files that once failed, and are now known to be no videos
    bad_lines: list[tuple[str, str]] = field(default_factory=list)  # of a list, each with the reason
    other_files: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    @property
    def sources(self) -> list[Source]:
        return [each[0] for each in self.todo] + [each[0] for each in self.passed_over]

    def only_source(self) -> Source:
        sources = self.sources
        if len(sources) > 1:
            raise UsageError(f"{self.request.sources[0]} holds {len(sources)} videos; name one, or use vsum run")
        return sources[0]

    def fetch_models(self, tell: Callable[[str], None]) -> None:
        """Before any video, so that one message says what is missing, and one process downloads."""
        for recipe in self.recipes.so_far() if self.todo else ():
            if embed_views.name in recipe.steps:
                fetch(Model.chosen(recipe.choices), tell)

    def job(self, source: Source, threads: int = 1) -> Job:
        request, recipe = self.request, self.recipes.of(source.name)
        source = replace(source, files=self.files.get(source.name, ()), former=self.formers.get(source.name))
        return Job.of(source, self.store.url, request.dest_options, recipe, request.from_stage, threads)


def saved_config(store: Store) -> Config:
    return toml.parse(store.read(layout.SETTINGS) or b"", store.locate(layout.SETTINGS), registry().checked)


def make_plan(request: Request) -> Plan:
    """This writes nothing. It reads a little of a new file only if that may be a moved video, or no video."""
    return retrying(PLANNING_DELAYS_S)(_make_plan, request, time.monotonic())


def _make_plan(request: Request, started: float) -> Plan:
    asked, store = request.config.checked(registry().checked), open_dest(request.out, request.dest_options)
    is_in_shard = _shard(request.shard)
    saved, state = saved_config(store), State(store)
    config = (
        saved.updated(asked, request.scope).checked(registry().checked) if request.save else saved.overridden(asked)
    )
    plan = Plan(request, store, state, Recipes(config), started)
    findings = find_videos(request, Finding.chosen(config.choices), store, {each.source for each in state.published})
    check_apart(store, findings)
    for step in (registry().parameters.defaults | config.choices)["archive.steps"]:
        for name in {"page": (layout.INDEX, layout.REMARKS), "catalog": (layout.CATALOG,)}.get(step, ()):
            check_replaceable(store, name)  # now, and not after a night's work
    found = {each.name: each for each in name_videos(findings.videos, state, store, request)}
    if not (sources := [each for each in found.values() if each.name in request.scope]):
        raise UsageError("--include and --exclude leave no videos")
    _sort_out(plan, [each for each in sources if is_in_shard(each.name)])
    _check_settings_are_whole(plan)
    _trace_the_missing(plan, findings, found, lambda name: name in request.scope and is_in_shard(name))
    known = [state.videos[source.name].published for source, _ in plan.todo if source.name in state.videos]
    plan.files = {record.video: tuple(files) for record, files in state.values([*filter(None, known)], "files")}
    plan.other_files, plan.bad_lines = findings.other_files, findings.bad_lines
    plan.notes = [*registry().faults, *findings.unreadable, *state.notes, *_remarks(plan, asked, saved)]
    return plan


def _trace_the_missing(plan: Plan, findings: Findings, found: dict[str, Source], is_own: Callable[[str], bool]) -> None:
    """What the records know and the listing lacks has moved, is gone, or never was a video."""
    state, finding = plan.state, Finding.chosen(plan.recipes.config.choices)
    listed, gone = tuple(map(inside, findings.listed)), []
    for name, history in state.videos.items():
        if name in found or not (source := history.latest.source).startswith(listed):
            continue
        path = source.removeprefix(max(filter(source.startswith, listed), key=len))
        if source in findings.namesakes or any(map(is_housekeeping, path.split("/"))):
            plan.clutter += [name] if history.published is None else []
        elif history.published and finding.takes(path):  # any other was named outright, and may well be there
            gone.append(history.published)
    arrivals = [source for source, _ in plan.todo if not _is_published(source, state)]
    plan.formers = find_moves(arrivals, found, gone, state, plan.store.meter)
    plan.todo = [(source, _MOVED if source.name in plan.formers else reason) for source, reason in plan.todo]
    left = {former.name for former in plan.formers.values()}
    plan.gone = [each.video for each in gone if each.video not in left and is_own(each.video)]


def _is_published(source: Source, state: State) -> bool:
    published = state.videos[source.name].published if source.name in state.videos else None
    return published is not None and published.fingerprint == source.fingerprint


def _check_settings_are_whole(plan: Plan) -> None:
    """An emptied file must not pass for a wish to have every default back."""
    if plan.request.save or (entry := plan.store.stat(layout.SETTINGS)) is None or entry.size:
        return
    for record in plan.state.published:
        if record.choices != plan.recipes.of(record.video).choices_key:
            summary = plan.store.locate(layout.video_file(record.video, layout.SUMMARY))
            raise UsageError(
                f"{plan.store.locate(layout.SETTINGS)} is empty, but {summary} lists other settings than these. "
                "Give the settings again with --save, or delete the empty file to go back to the defaults"
            )


def _shard(text: str | None) -> Callable[[str], bool]:
    """A test of whether a video is in a shard. It depends on the video's name alone, so it never changes."""
    number, _, count = (text or "1/1").partition("/")
    if not (number.isdecimal() and count.isdecimal() and 1 <= int(number) <= int(count)):
        raise UsageError(f"the shard {text!r} is not of the form I/N, with I from 1 to N")
    return lambda name: int(digest(name), 16) % int(count) == int(number) - 1


def _sort_out(plan: Plan, sources: list[Source]) -> None:
    request, histories = plan.request, plan.state.videos
    published = [
        record for source in sources if source.name in histories and (record := histories[source.name].published)
    ]
    damaged = damaged_summaries(plan.store, plan.state, published)
    for source in sources:
        history, recipe, verdict = histories.get(source.name), plan.recipes.of(source.name), None
        if history and history.problem and not request.retry_failed:
            # A newer decoder may read a bad file, but like all that an upgrade would change, that waits for --refresh.
            decode_keys = recipe.keys_so_far(sample_video.name)
            verdict = history.verdict(source.fingerprint, decode_keys[-1:] if request.refresh else decode_keys)
        reason = _reason(source, history, recipe, request, source.name in damaged)
        if verdict:
            plan.passed_over.append((source, "skipped" if verdict.fault == "no video" else "known_bad", verdict.reason))
        elif reason is None:
            plan.passed_over.append((source, "up_to_date", None))
        elif reason == _NEWER_VSUM and not request.refresh:
            plan.passed_over.append((source, "outdated", None))
        elif source.cold:
            plan.passed_over.append((source, "skipped", "it is in cold storage"))
        else:
            plan.todo.append((source, reason))

    def turn(item: tuple[Source, str]) -> tuple[float, bool]:
        """What failed last time comes last, the longest ago first, so that it never holds up the rest."""
        problem = histories[item[0].name].problem if item[0].name in histories else None
        return problem.at if problem else 0, item[1] != _NEW

    plan.todo.sort(key=turn)


def _reason(source: Source, history: History | None, recipe: Recipe, request: Request, is_damaged: bool) -> str | None:
    """Why a video needs work, or None."""
    if history is None or (history.published is None and not history.attempts):
        return _NEW
    if (published := history.published) is None:
        return "it has no summary yet"
    reasons = {
        "the video has changed": published.fingerprint != source.fingerprint,
        _OTHER_SETTINGS: published.key != recipe.key and published.choices != recipe.choices_key,
        f"--from-stage {request.from_stage} was given": request.from_stage,
        _MOVED: not is_same_file(published.source, source.url),
        "a file of its summary is missing or empty": is_damaged,
        "an earlier run did not finish it": not history.is_settled,
        _NEWER_VSUM: published.key != recipe.key,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _remarks(plan: Plan, asked: Config, saved: Config) -> list[str]:
    recipes = plan.recipes.so_far()
    used = {name for recipe in recipes for name in recipe.used}
    methods = " or ".join(sorted({recipe.used["method"] for recipe in recipes}))
    remarks = [f"{name} is not used by the {methods} method" for name in registry().unused(asked.choices, used) if used]
    if not plan.request.save:
        plain, redone = Recipes(saved), (source.name for source, reason in plan.todo if reason == _OTHER_SETTINGS)
        if any(plain.of(name).key != plan.recipes.of(name).key for name in redone):
            remarks.append(
                "these settings are not saved, so the next plain run will change the summaries back; --save keeps them"
            )
    elif plan.request.scope == EVERYTHING:
        remarks += [
            f"{rule.scope} keeps its own {name}; to change that, add --include"
            for rule in saved.rules
            for name, value in rule.choices.items()
            if asked.choices.get(name, value) != value and rule not in asked.rules
        ]
    return remarks
