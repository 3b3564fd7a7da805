"""WebVTT for web players: seek previews with their sprite, and chapters. Their times are the file's own."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np

from vsum_core.render.board import Board
from vsum_core.render.shot_list import Shot, list_shots
from vsum_core.render.sprite import make_sprite
from vsum_core.render.summary import timecode
from vsum_core.steps.context import Context
from vsum_core.steps.step import Files, output
from vsum_core.storage.artifact import Artifact

_TILE_PX, _MOST_TILES = 240, 500
_BRIEF_S = 5  # a return to an earlier view that is briefer than this starts no chapter
_LONG_TAKE_S = 15  # this far from any cut, a change of view starts a chapter by itself


@output("formats.vtt", version=2)
def thumbnails(context: Context, board: Board, samples: Artifact) -> Files:
    """A cue for each sample; in a long video, for each few, with the picture of the middle one."""
    times_s = samples["time_s"]
    slots = times_s * _MOST_TILES // board.summary.duration_s if len(samples) > _MOST_TILES else times_s
    _, firsts, counts = np.unique(slots, return_index=True, return_counts=True)
    sprite = make_sprite(samples, firsts + (counts - 1) // 2, _TILE_PX)
    texts = [f"thumbnails.jpg#xywh={x},{y},{sprite.width},{sprite.height}" for x, y in sprite.corners.values()]
    return {"thumbnails.vtt": _cues(board, times_s[firsts].tolist(), texts), "thumbnails.jpg": sprite.jpeg}


@output("formats.chapters", version=2)
def chapters(context: Context, board: Board, shots: Artifact) -> Files:
    starts_s = list(_chapter_starts_s(board, list_shots(board, shots)))
    return {"chapters.vtt": _cues(board, starts_s, [f"Scene {number + 1}" for number in range(len(starts_s))])}


def _chapter_starts_s(board: Board, shots: list[Shot]) -> Iterator[float]:
    """Shots in a row that one keyframe stands for are one chapter."""
    views_s, current = np.array([span.start_s for span, _ in board.cues()]), None
    for keyframe, same in groupby(shots, lambda shot: shot.keyframe):
        run = list(same)
        counts = any(shot.own for shot in run) or run[-1].end_s - run[0].start_s >= _BRIEF_S
        if current is None or (counts and keyframe != current):
            current = keyframe
            yield run[0].start_s
        for shot in run:
            is_clear = (shot.start_s + _LONG_TAKE_S < views_s) & (views_s < shot.end_s - _LONG_TAKE_S)
            yield from views_s[is_clear].tolist() if len(shot.own) > 1 else ()


def _cues(board: Board, starts_s: list[float], texts: list[str]) -> bytes:
    """Each lasts until the next, and the first starts with the video."""
    offset_s = board.summary.stream.start_s or 0
    edges = [timecode(offset_s + time_s) for time_s in (0, *starts_s[1:], board.summary.duration_s)]
    timed = zip(pairwise(edges), texts, strict=True)
    cues = [f"{start} --> {end}\n{text}\n" for (start, end), text in timed if start != end]
    return "\n".join(["WEBVTT\n", *cues]).encode()
