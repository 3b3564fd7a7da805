"""timeline.edl, in CMX 3600: an event for each shot. All are cuts, since the source holds its transitions already."""

from vsum_core.render.board import Board
from vsum_core.render.shot_list import list_shots
from vsum_core.render.timecode import Counter
from vsum_core.steps.context import Context
from vsum_core.steps.step import Files, output
from vsum_core.storage.artifact import Artifact

_LONGEST_TITLE = 70


@output("formats.edl", version=1)
def write(context: Context, board: Board, shots: Artifact) -> Files:
    summary, counter = board.summary, Counter.of(board)
    name = "".join(each if each.isprintable() else " " for each in summary.video.rpartition("/")[2])
    tracks = "B" if summary.stream.has_audio else "V"
    lines = [f"TITLE: {name[:_LONGEST_TITLE]}", f"FCM: {'DROP FRAME' if counter.drops else 'NON-DROP FRAME'}"]
    for number, shot in enumerate(list_shots(board, shots), 1):
        times = f"{counter.timecode(shot.frames.start)} {counter.timecode(shot.frames.stop)}"
        lines += ["", f"{number:03}  AX       {tracks:5} C        {times} {times}", f"* FROM CLIP NAME: {name}"]
        for place in shot.own:
            at = counter.timecode(counter.frame_at(summary.keyframes[place].time_s))
            lines.append(f"* LOC: {at} RED     Keyframe {place + 1}")
    return {"timeline.edl": "".join(f"{line}\r\n" for line in lines).encode()}
