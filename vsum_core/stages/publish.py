"""Publishing summary.json and the formats' files, so that no reader ever meets a missing still."""

from vsum_core.render.board import Board
from vsum_core.render.summary import Summary
from vsum_core.stages.export import export_stills, files_in_folder
from vsum_core.steps.context import Context
from vsum_core.steps.step import Files, step
from vsum_core.storage import layout
from vsum_core.storage.artifact import Unreadable


@step("render.summary", stage="render", version=1, schema=None)
def publish(context: Context, board: Board, **formats: Files) -> Summary:
    files: Files = {}
    for step_name, own in formats.items():
        for name in own:
            if name in (*files, layout.SUMMARY, layout.STILLS, "", ".", "..") or "/" in name:
                raise ValueError(f"{step_name} cannot write {name!r}: a format's file needs a plain name of its own")
        files |= own
    summary = board.summary.model_copy(update={"files": sorted(files)})
    _swap(context, summary, files)
    return summary


def _swap(context: Context, summary: Summary, files: Files) -> None:
    """With the new stills in place, replace summary.json, and only then delete what it no longer lists."""
    store, video, stills = context.store, context.source.name, {keyframe.image for keyframe in summary.keyframes}
    with store.hold(layout.video_folder(video)) as is_alone:
        present = files_in_folder(context)
        if not stills <= present:  # a run with other settings has published since they were exported
            raise Unreadable(export_stills.name)
        old = Summary.load(store, video) if layout.SUMMARY in present else None
        store.write_all({layout.video_file(video, name): content for name, content in files.items()})
        store.write(layout.video_file(video, layout.SUMMARY), summary.model_dump_json(indent=1).encode() + b"\n")
        stale = listed_by(old) if old else set()
        if is_alone:  # so any other still is a killed run's, or one that its run will find missing and export again
            stale |= set(filter(layout.STILL.fullmatch, present))
        stale = (stale & present) - listed_by(summary)
        if stale and not is_alone:  # spare what a run beside this one has published meanwhile
            stale -= listed_by(Summary.load(store, video) or summary)
        store.delete(layout.video_file(video, name) for name in stale)
        if old and not is_alone and not stills <= files_in_folder(context):
            raise Unreadable(export_stills.name)


def listed_by(summary: Summary) -> set[str]:
    """Every file of a summary, relative to its folder."""
    return {layout.SUMMARY, *summary.files, *(keyframe.image for keyframe in summary.keyframes)}
