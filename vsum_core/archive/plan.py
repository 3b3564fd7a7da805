"""Deciding, from records and listings alone, what a run has to do."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from vsum_core import config
from vsum_core.archive.audit import damaged_summaries
from vsum_core.archive.catalog import CATALOG, INDEX
from vsum_core.archive.naming import is_same_file, name_videos
from vsum_core.archive.records import History
from vsum_core.archive.sources import find_videos, matches_any
from vsum_core.archive.state import State
from vsum_core.errors import UsageError, printable
from vsum_core.graph import Recipe, Stage, digest
from vsum_core.job import Job, Source
from vsum_core.methods import recipe_for
from vsum_core.outcome import patiently
from vsum_core.settings import Settings
from vsum_core.storage import normalize, open_store
from vsum_core.storage.store import Store


@dataclass(frozen=True)
class Request:
    """What was asked for, on the command line, from Python or through a deployment."""

    sources: tuple[str, ...]
    out: str
    choices: config.Choices = field(default_factory=dict)
    save: bool = False
    refresh: bool = False
    retry_failed: bool = False
    moved: bool = False
    from_stage: Stage | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    shard: str | None = None  # I/N
    time_budget_s: float | None = None


@dataclass
class Plan:
    request: Request
    store: Store
    state: State
    choices: config.Choices  # the saved ones, and the request's over them
    settings: Settings
    todo: list[tuple[Source, str]] = field(default_factory=list)  # each with the reason; new videos come first
    passed_over: list[tuple[Source, str, str | None]] = field(default_factory=list)  # each with its status and reason
    other_files: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    @property
    def recipe(self) -> Recipe:
        return recipe_for(self.settings)

    @property
    def sources(self) -> list[Source]:
        return [each[0] for each in self.todo] + [each[0] for each in self.passed_over]

    def only_source(self) -> Source:
        sources = self.sources
        if len(sources) > 1:
            raise UsageError(f"{self.request.sources[0]} holds {len(sources)} videos; name one, or use vsum run")
        return sources[0]

    def job(self, source: Source, threads: int = 1) -> Job:
        return Job(source, self.store.url, self.settings, self.recipe.used, self.request.from_stage, threads)


def saved_choices(store: Store) -> config.Choices:
    return config.from_toml(store.read(config.SAVED) or b"", store.locate(config.SAVED))


def make_plan(request: Request) -> Plan:
    """This writes nothing and opens no video."""
    return patiently(lambda: _make_plan(request), delays_s=(1, 2))


def _make_plan(request: Request) -> Plan:
    asked, store = config.checked(request.choices), open_store(normalize(request.out))
    is_in_shard = _shard(request.shard)
    saved, state = saved_choices(store), State(store)
    plan = Plan(request, store, state, saved | asked, config.settings_from(saved | asked))
    for name in (INDEX, CATALOG) if not state.files else ():
        if store.stat(name) and not any(store.list("videos")):
            raise UsageError(f"{store.locate(name)} is not vsum's, and would be overwritten; choose another --out")

    findings = find_videos(request.sources, plan.settings.decode.extensions, store.url)
    sources = [
        source
        for source in name_videos(findings.videos, state, store.url, moved=request.moved)
        if (not request.include or matches_any(source.name, request.include))
        and not (request.exclude and matches_any(source.name, request.exclude))
    ]
    if not sources:
        raise UsageError("--include and --exclude leave no videos")
    _sort_out(plan, list(filter(is_in_shard, sources)))
    plan.other_files = findings.other_files
    plan.notes = findings.unreadable + _remarks(plan, asked, saved)
    return plan


def _shard(text: str | None) -> Callable[[Source], bool]:
    """A test of whether a video is in a shard. It depends on the video's name alone, so it never changes."""
    number, _, count = (text or "1/1").partition("/")
    if not (number.isdecimal() and count.isdecimal() and 1 <= int(number) <= int(count)):
        raise UsageError(f"the shard {text!r} is not of the form I/N, with I from 1 to N")
    return lambda source: int(digest(source.name), 16) % int(count) == int(number) - 1


def _sort_out(plan: Plan, sources: list[Source]) -> None:
    request, histories, recipe = plan.request, plan.state.videos, plan.recipe
    published = [
        record for source in sources if source.name in histories and (record := histories[source.name].published)
    ]
    damaged = damaged_summaries(plan.store, plan.state, published)
    for source in sources:
        history = histories.get(source.name)
        verdict = history.verdict(source.fingerprint, recipe.keys["samples"]) if history else None
        reason = _reason(source, history, recipe, request, source.name in damaged)
        if verdict and not request.retry_failed:
            plan.passed_over.append((source, "skipped" if verdict.fault == "no video" else "known_bad", verdict.reason))
        elif reason is None:
            plan.passed_over.append((source, "up_to_date", None))
        elif reason == _NEWER_VSUM and not request.refresh:
            plan.passed_over.append((source, "outdated", None))
        elif source.cold:
            plan.passed_over.append((source, "skipped", "it is in cold storage"))
        else:
            plan.todo.append((source, reason))
    plan.todo.sort(key=lambda item: item[1] != _NEW)


_NEW, _NEWER_VSUM, _OTHER_SETTINGS = "it is new", "a newer vsum has outdated it", "the settings have changed"


def _reason(source: Source, history: History | None, recipe: Recipe, request: Request, is_damaged: bool) -> str | None:
    """Why a video needs work, or None."""
    if history is None or (history.published is None and not history.attempts):
        return _NEW
    if (published := history.published) is None:
        return "it has no summary yet"
    reasons = {
        "the video has changed": published.fingerprint != source.fingerprint,
        _OTHER_SETTINGS: published.key != recipe.key and published.choices != recipe.choices,
        f"--from-stage {request.from_stage} was given": request.from_stage,
        "the video has moved": not is_same_file(published.source, source.url),
        "a file of its summary is missing": is_damaged,
        "an earlier run did not finish it": not history.is_settled,
        _NEWER_VSUM: published.key != recipe.key,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _remarks(plan: Plan, asked: config.Choices, saved: config.Choices) -> list[str]:
    remarks = [
        f"{name} is not used by the {plan.settings.method} method" for name in config.unused(asked, plan.recipe.used)
    ]
    is_unsaved = not plan.request.save and recipe_for(config.settings_from(saved)).key != plan.recipe.key
    if is_unsaved and any(reason == _OTHER_SETTINGS for _, reason in plan.todo):
        remarks.append(
            "these settings are not saved, so the next plain run will change the summaries back; --save keeps them"
        )
    return [printable(remark) for remark in remarks]
