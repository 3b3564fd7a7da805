"""Scoring keyframes by their times, against labels that say what a video shows when. See docs/labels.md."""

import json
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from vsum_core.errors import UsageError
from vsum_core.storage import open_dest, read_file
from vsum_core.storage.options import NO_OPTIONS, StorageOptions

CLEAN = "clean"
_ROUNDING_S = 0.005  # a run's start may be rounded up, past the time of its own first frame
_JSON = re.compile(r"(.*/)?(?!\._)[^/]*\.json", re.IGNORECASE | re.DOTALL)


class Scene(BaseModel):
    views: list[str]
    needed: bool  # a storyboard without it has missed something
    most: int = Field(ge=0)  # how many of its views are worth a keyframe


class Labels(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    video: str = Field(min_length=1)
    runs: list[tuple[float, str, str]] = Field(min_length=1)  # start_s, view and kind
    scenes: list[Scene] = Field(min_length=1)
    posters: list[str] = Field(default_factory=list)

    @field_validator("runs")
    @classmethod
    def _in_order(cls, runs: list[tuple[float, str, str]]) -> list[tuple[float, str, str]]:
        return sorted(runs)

    def run_at(self, time_s: float) -> tuple[float, str, str]:
        """The first run also covers the time before it."""
        begun = bisect_right(self.runs, time_s + _ROUNDING_S, key=lambda run: run[0])
        return self.runs[max(begun - 1, 0)]

    def view_at(self, time_s: float) -> str | None:
        """None where a frame is unusable."""
        _, view, kind = self.run_at(time_s)
        return view if kind == CLEAN else None

    def score(self, times_s: Iterable[float], poster_s: float | None = None) -> dict[str, float]:
        """Each keyframe is useful, junk or a repeat, and `precision`, `junk` and `repeats` are their shares."""
        shown = [self.view_at(time_s) for time_s in times_s]
        useful = needed = found = 0
        for scene in self.scenes:
            views = len({view for view in shown if view in scene.views})
            useful += min(views, scene.most)
            needed += scene.needed
            found += scene.needed and views > 0
        junk, whole = shown.count(None), len(shown) or 1
        precision, recall = useful / whole, found / needed if needed else 1.0
        scores = {
            "f": 2 * precision * recall / (precision + recall) if useful else 0.0,
            "precision": precision,
            "recall": recall,
            "junk": junk / whole,
            "repeats": max(len(shown) - useful - junk, 0) / whole,
            "keyframes": len(shown),
        }
        if poster_s is not None and self.posters:
            scores["poster"] = float(self.view_at(poster_s) in self.posters)
        return scores


def load_labels(location: str, *, options: StorageOptions = NO_OPTIONS) -> dict[str, Labels]:
    """The labels in a folder and below it, or in one file, by the video that each names."""
    found: dict[str, Labels] = {}
    files: dict[str, str] = {}
    for file, content in _json_files(location, options):
        if labels := _parse(file, content):
            if files.setdefault(labels.video, file) != file:
                raise UsageError(f"{files[labels.video]} and {file} both label {labels.video}")
            found[labels.video] = labels
    if not found:
        raise UsageError(f'{location} holds no labels, which are JSON files with "video", "runs" and "scenes"')
    return found


def match_labels(labels: Mapping[str, Labels], sources: Mapping[str, str]) -> dict[str, Labels]:
    """Each video's labels, given its name and its location.

    Labels that name no video outright go to the one whose path ends in their name, with or without its extension.
    """
    matched = {name: labels[name] for name in sources if name in labels}
    for ending in sorted(labels.keys() - sources.keys(), key=lambda ending: (-len(ending), ending)):
        fitting = [
            name
            for name, location in sources.items()
            if name not in matched
            and any(path.endswith(f"/{ending}") for path in (location, os.path.splitext(location)[0]))
        ]
        if len(fitting) > 1:
            raise UsageError(f'the labels of {ending} fit both {fitting[0]} and {fitting[1]}; give one as "video"')
        matched |= dict.fromkeys(fitting, labels[ending])
    if not matched:
        raise UsageError(f"no labels name any of these videos: the first are for {min(labels)}, not {min(sources)}")
    return matched


def _json_files(location: str, options: StorageOptions) -> Iterator[tuple[str, bytes]]:
    if _JSON.fullmatch(location) and not os.path.isdir(location) and (content := read_file(location, options)):
        yield location, content
        return
    if not (store := open_dest(location, options)).exists():
        raise UsageError(f"{store.url} does not exist")
    names = sorted(entry.name for entry in store.list() if _JSON.fullmatch(entry.name))
    for name, content in zip(names, store.read_all(names), strict=True):
        yield store.locate(name), content or b""


def _parse(file: str, content: bytes) -> Labels | None:
    """None for another kind of JSON. What cannot be parsed may be labels, and leaving those out would skew a mean."""
    try:
        values = json.loads(content)  # given bytes, it finds the encoding and drops a BOM
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid JSON: {error}") from None
    # Two keys of three, so that labels which lack one are reported, and a summary.json is not.
    if not isinstance(values, dict) or len(values.keys() & {"video", "runs", "scenes"}) < 2:
        return None
    try:
        return Labels.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
        raise UsageError(f"{file}: {where[1:]}: {first['msg']}") from None
