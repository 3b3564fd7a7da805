"""Archive-wide steps, such as the catalog. Each runs only if something has changed, and is told what has."""

from collections.abc import Container
from dataclasses import dataclass

from pydantic import BaseModel, ValidationError

from vsum_core.archive.ownership import write_own
from vsum_core.archive.state import State
from vsum_core.engine.pipeline import blaming
from vsum_core.engine.recipe import step_key
from vsum_core.engine.registry import registry
from vsum_core.errors import StepFailed
from vsum_core.render.summary import Summary
from vsum_core.settings.parameters import Choices
from vsum_core.steps.keys import digest
from vsum_core.steps.step import Step
from vsum_core.storage import layout
from vsum_core.storage.store import Store


@dataclass(frozen=True)
class Archive:
    """What an archive-wide step is handed."""

    store: Store
    state: State
    videos: list[str]  # those that have a summary, in order of name
    unchanged: set[str]  # those of them for which the files that the step last wrote are still right

    def summary(self, video: str) -> Summary | None:
        return Summary.load(self.store, video)


class _Receipt(BaseModel):
    """What a step last saw and wrote. It is in the cache: without it, the step starts afresh."""

    key: str = ""
    problems: str = ""
    videos: dict[str, float] = {}  # each name in ASCII, and when it was summarized
    files: dict[str, str | None] = {}  # each with its state


def run_archive_steps(
    store: Store, state: State, choices: Choices, *, only: Container[str] | None = None, is_forced: bool = False
) -> list[StepFailed]:
    """They run again while other runs add records, so that whichever run ends last leaves their files whole."""
    names = (registry().parameters.defaults | choices)["archive.steps"]
    steps = [registry().archive_steps[name][-1] for name in names if only is None or name in only]
    failures, written = [], set()
    state.refresh()
    while True:
        for step in list(steps):
            try:
                if _update(step, store, state, choices, is_forced=is_forced or step in written):
                    written.add(step)
            except StepFailed as failure:
                failures.append(failure)
                steps.remove(step)
        if not state.refresh():
            return failures


def _update(step: Step, store: Store, state: State, choices: Choices, *, is_forced: bool) -> bool:
    """Whether it had to run. Once it has, the receipt is no guide: another run may have written meanwhile."""
    arguments = {name: model.chosen(choices) for name, model in step.parameters.items()}
    ids = {record.video: ascii(record.video) for record in state.published}
    now = _Receipt(
        key=step_key(step, arguments, []),
        problems=digest([(name, trouble) for name, each in state.videos.items() if (trouble := each.trouble)]),
        videos={ids[record.video]: record.at for record in state.published},
    )
    try:
        last = _Receipt.model_validate_json(store.read(layout.receipt(step.id)) or b"")
    except ValidationError:
        last = _Receipt()
    if is_forced or last.key != now.key or last.files != _states(store, list(last.files)):
        last = _Receipt()
    if (last.key, last.problems, last.videos) == (now.key, now.problems, now.videos):
        return False
    unchanged = {video for video, id in ids.items() if last.videos.get(id) == now.videos[id]}
    with blaming(step):
        files = step.run(Archive(store, state, list(ids), unchanged), **arguments)
        for name in files:
            if layout.is_reserved(name) or {"", ".", ".."} & set(name.split("/")):
                raise ValueError(f"it cannot write {name!r}")
    # For a file that it has written itself, or keeps as it is, a step gives None.
    write_own(store, {name: content for name, content in files.items() if content is not None})
    now.files = _states(store, list(files))
    store.write(layout.receipt(step.id), now.model_dump_json().encode())
    return True


def _states(store: Store, names: list[str]) -> dict[str, str | None]:
    return {name: (entry := store.stat(name)) and f"{entry.size} {entry.token}" for name in names}
