"""The shots, as the formats for editors show them."""

from typing import NamedTuple

import numpy as np

from vsum_core.render.board import Board
from vsum_core.render.timecode import Counter
from vsum_core.storage.artifact import Artifact


class Shot(NamedTuple):
    start_s: float
    end_s: float
    frames: range
    transition: str | None  # that leads to it
    transition_s: tuple[float, float] | None  # when its first and last frame are shown
    keyframe: int  # the place of the one that stands for it
    own: list[int]  # the places of those that lie in it


def list_shots(board: Board, shots: Artifact) -> list[Shot]:
    summary, counter, whole_s = board.summary, Counter.of(board), float(shots["end_s"][-1])
    # At a varying rate, two shots can start on one nominal frame.
    firsts, rows = np.unique([counter.frame_at(start_s) for start_s in shots["start_s"].tolist()], return_index=True)
    frames = [*firsts.tolist(), max(counter.frame_at(whole_s), int(firsts[-1]) + 1)]
    edges_s = [*shots["start_s"][rows].tolist(), whole_s]
    keyframes_s = np.array([keyframe.time_s for keyframe in summary.keyframes])
    starts_s, ends_s, places = np.array([(span.start_s, span.end_s, place) for span, place in board.cues()]).T
    found = []
    for number, row in enumerate(rows):
        start_s, end_s = edges_s[number : number + 2]
        own = np.flatnonzero((start_s <= keyframes_s) & (keyframes_s < end_s)).tolist()
        shared_s = np.bincount(places.astype(int), (ends_s.clip(max=end_s) - starts_s.clip(min=start_s)).clip(0))
        kind = shots["transition"][row]
        change_s = (float(shots["from_s"][row]), float(shots["until_s"][row])) if kind else None
        keyframe = max(own, key=lambda place: shared_s[place]) if own else int(shared_s.argmax())
        found.append(Shot(start_s, end_s, range(*frames[number : number + 2]), kind, change_s, keyframe, own))
    return found
