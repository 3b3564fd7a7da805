"""Publishing summary.json and the formats' files, so that no reader ever meets a missing still."""

from collections.abc import Collection

from vsum_core.errors import NotOurs
from vsum_core.render.board import Board
from vsum_core.render.summary import Summary
from vsum_core.stages.announcements import announced, announcing
from vsum_core.stages.export import export_stills, files_in_folder
from vsum_core.steps.context import Context
from vsum_core.steps.step import Files, step
from vsum_core.storage import layout
from vsum_core.storage.artifact import Unreadable
from vsum_core.storage.store import Store


@step("render.summary", stage="render", version=1, schema=None)
def publish(context: Context, board: Board, **formats: Files) -> Summary:
    files: Files = {}
    for step_name, own in formats.items():
        for name in own:
            if name in (*files, layout.SUMMARY, layout.STILLS, layout.VIEWS, "", ".", "..") or (
                "/" in name and not layout.VIEW.fullmatch(name)
            ):
                raise ValueError(f"{step_name} cannot write {name!r}: a format's file needs a plain name of its own")
        files |= {name: content for name, content in own.items() if content}  # an empty file would pass for lost
    summary = board.summary.model_copy(update={"files": sorted(files)})
    _swap(context, summary, files)
    return summary


def _swap(context: Context, summary: Summary, files: Files) -> None:
    """With the new stills in place, replace summary.json, and only then delete what it no longer lists."""
    store, video, stills = context.store, context.source.name, {keyframe.image for keyframe in summary.keyframes}
    with store.hold(layout.video_folder(video)) as is_alone:
        present = files_in_folder(context, even_empty=True)
        if not stills <= present:  # a run with other settings has published since they were exported
            raise Unreadable(export_stills.name)
        old = Summary.load(store, video) if layout.SUMMARY in present else None
        record, kept = summary.model_dump_json(indent=1).encode() + b"\n", listed_by(summary)
        ours = listed_by(old) if old else set(context.source.files)
        unknown = {name for name in present - ours if not layout.STILL.fullmatch(name)}
        left_over = announced(store, video) & unknown if unknown else set()
        for name, content in (files | {layout.SUMMARY: record}).items():
            if name in unknown - left_over:
                _check_replaceable(store, video, name, content)
        with announcing(store, video, ours ^ kept | left_over):
            store.write_all({layout.video_file(video, name): content for name, content in files.items()})
            store.write(layout.video_file(video, layout.SUMMARY), record)
            stale = ours | left_over
            if is_alone:  # so any other still is a killed run's, or one that its run will find missing and export again
                stale |= set(filter(layout.STILL.fullmatch, present))
            stale = (stale & present) - kept
            if stale and not is_alone:  # spare what a run beside this one has published meanwhile
                stale -= listed_by(Summary.load(store, video) or summary)
            store.delete(layout.video_file(video, name) for name in stale)
        if old and not is_alone and not stills <= files_in_folder(context):
            raise Unreadable(export_stills.name)


def _check_replaceable(store: Store, video: str, name: str, new_content: bytes) -> None:
    """A file that nothing shows to be vsum's may be replaced only if that loses nothing."""
    content = store.read(path := layout.video_file(video, name)) or b""
    if content.strip(b"\0") and content != new_content:
        meanwhile = Summary.load(store, video)  # from a run beside this one, where the store has no locks
        if not (meanwhile and name in listed_by(meanwhile)):
            raise NotOurs(store.locate(path))


def delete_files(store: Store, video: str, names: Collection[str]) -> None:
    """Some of vsum's files of a video: summary.json first, so that it never points to a missing still."""
    with announcing(store, video, names):
        store.delete([layout.video_file(video, layout.SUMMARY)] if layout.SUMMARY in names else [])
        store.delete(layout.video_file(video, name) for name in names)


def listed_by(summary: Summary) -> set[str]:
    """Every file of a summary, relative to its folder."""
    return {layout.SUMMARY, *summary.files, *(keyframe.image for keyframe in summary.keyframes)}
