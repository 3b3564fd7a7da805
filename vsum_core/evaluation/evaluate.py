"""Scoring a set of summaries: a DEST of vsum's, or any tool's folders of images."""

import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from pydantic import BaseModel

from vsum_core.archive.plan import make_plan
from vsum_core.archive.request import Request
from vsum_core.archive.state import State
from vsum_core.concurrency import usable_cores
from vsum_core.engine.pipeline import Pipeline
from vsum_core.errors import BadVideo, NoVideo, UsageError, printable
from vsum_core.evaluation.cus import Agreement, agreement, hue_histogram
from vsum_core.evaluation.fidelity import Yardstick
from vsum_core.evaluation.labels import Labels, load_labels, match_labels
from vsum_core.evaluation.scores import mean_of
from vsum_core.features.moments import scaled_features
from vsum_core.media.picture import sample_scale
from vsum_core.render.summary import Summary, decode_picture
from vsum_core.storage import layout, open_dest
from vsum_core.storage.options import NO_OPTIONS, StorageOptions
from vsum_core.storage.store import Store

_IMAGE = re.compile(r"(?:(?P<folder>.*)/)?(?!\._)[^/]+\.(jpe?g|png|webp|bmp)", re.IGNORECASE | re.DOTALL)


class Scores(BaseModel):
    videos: dict[str, dict[str, float]]
    mean: dict[str, float]
    notes: list[str]


@dataclass
class Pictures:
    store: Store
    names: list[str]
    source: str | None = None  # the video, where it is known

    def __iter__(self) -> Iterator[np.ndarray]:
        for name, content in zip(self.names, self.store.read_all(self.names), strict=True):
            try:
                yield decode_picture(content or b"")
            except ValueError:
                raise UsageError(f"{self.store.locate(name)} is missing, or is not a picture") from None


def evaluate(
    summaries: str,
    *,
    labels: str | None = None,
    users: str | None = None,
    videos: str | None = None,
    subfolder: str | None = None,
    source_options: StorageOptions = NO_OPTIONS,
    dest_options: StorageOptions = NO_OPTIONS,
) -> Scores:
    """By `labels` or by people's picks; by fidelity and ratio if neither is given, or if `videos` is given too."""
    if labels and users:
        raise UsageError("--labels and --users each give a precision, a recall and an F; choose one")
    store = open_dest(summaries, dest_options)
    state = State(store)
    found = _published(store, state) if state.files else _image_folders(store, subfolder)
    if not found:
        raise UsageError(f"{store.url} holds neither summaries nor folders of images")
    rows: dict[str, dict[str, float]] = defaultdict(dict)
    notes = []
    if labels:
        if not state.files:
            raise UsageError(f"--labels scores by time, so it needs a DEST; {store.url} holds only folders of images")
        known = load_labels(labels, options=source_options)
        matched = match_labels(known, {record.video: record.source for record in state.published})
        rows |= {name: _by_labels(store, name, matched[name]) for name in found if name in matched}
        unused = known.keys() - {each.video for each in matched.values()}
        notes += [f"{name} has labels, but no summary" for name in sorted(unused)]
    if users:
        picks = _picks(open_dest(users, source_options))
        for name, pictures in found.items():
            if people := next((picks[alias] for alias in _aliases(name) if alias in picks), None):
                automatic = list(map(hue_histogram, pictures))
                each = [agreement(automatic, list(map(hue_histogram, person))) for person in people]
                rows[name] |= dict(zip(Agreement._fields, np.mean(each, axis=0), strict=True))
    if videos or not (users or labels):
        if not videos and not state.files:
            raise UsageError("folders of images need --users or --videos to be scored against")
        sources = (videos,) if videos else tuple(filter(None, (pictures.source for pictures in found.values())))
        request = Request(sources, store.url, moved=True, source_options=source_options, dest_options=dest_options)
        for name, scores in _fidelity(found, request, has_cache=bool(state.files)):
            rows[name] |= scores
    if not rows:
        raise UsageError(f"no name in {store.url} matches one in {users or videos}; the first is {next(iter(found))}")
    rows = {name: {"keyframes": len(found[name].names), **row} for name, row in rows.items()}
    notes += [f"{name} has nothing to be scored against" for name in found if name not in rows]
    return Scores(
        videos={printable(name): row for name, row in rows.items()},
        mean=mean_of(rows.values()),
        notes=list(map(printable, notes)),
    )


def _by_labels(store: Store, video: str, labels: Labels) -> dict[str, float]:
    if (summary := Summary.load(store, video)) is None:
        file = store.locate(layout.video_file(video, layout.SUMMARY))
        raise UsageError(f"{file} is missing or damaged; vsum run writes it again")
    poster = summary.poster
    return labels.score([keyframe.time_s for keyframe in summary.keyframes], poster.time_s if poster else None)


def _aliases(name: str) -> tuple[str, ...]:
    """What a folder for the video a/v21.mpg may be called."""
    return name, os.path.splitext(name)[0], os.path.basename(name), os.path.splitext(os.path.basename(name))[0]


def _published(store: Store, state: State) -> dict[str, Pictures]:
    return {
        record.video: Pictures(
            store, [layout.video_file(record.video, each["image"]) for each in keyframes], record.source
        )
        for record, keyframes in state.values(state.published, "keyframes")
    }


def _image_folders(store: Store, subfolder: str | None = None) -> dict[str, Pictures]:
    """Each folder's images, in the order of the numbers in their names."""
    folders: dict[str, list[str]] = defaultdict(list)
    for name in sorted(
        (entry.name for entry in store.list()), key=lambda n: re.sub(r"\d+", lambda m: m[0].zfill(12), n)
    ):
        if found := _IMAGE.fullmatch(name):
            folders[found["folder"] or os.path.basename(store.url)].append(name)
    ending = f"/{subfolder}" if subfolder else ""
    return {
        name.removesuffix(ending): Pictures(store, names) for name, names in folders.items() if name.endswith(ending)
    }


def _picks(store: Store) -> dict[str, list[Pictures]]:
    """The VSUMM layout: VIDEO/user1/Frame31.jpeg."""
    picks: dict[str, list[Pictures]] = defaultdict(list)
    for folder, pictures in _image_folders(store).items():
        video, _, person = folder.rpartition("/")
        if person.lower().startswith("user"):
            picks[video or os.path.basename(store.url)].append(pictures)
    if not picks:
        raise UsageError(f"{store.url} holds no picks; they belong in VIDEO/user1, VIDEO/user2 and so on")
    return picks


def _fidelity(
    found: dict[str, Pictures], request: Request, *, has_cache: bool
) -> Iterator[tuple[str, dict[str, float]]]:
    """A DEST's own cache has the samples. For other tools' images they are decoded into a temporary folder."""
    with tempfile.TemporaryDirectory() as scratch:
        plan = make_plan(request if has_cache else replace(request, out=scratch))
        for source in plan.sources:
            if name := next((alias for alias in _aliases(source.name) if alias in found), None):
                pipeline = Pipeline(plan.job(source, usable_cores()))
                try:
                    yardstick = pipeline.apply(partial(Yardstick, pipeline.context), ("samples",))
                except BadVideo, NoVideo:
                    continue
                yield name, yardstick.scores(np.array([scaled_features(_as_sample(each)) for each in found[name]]))


def _as_sample(rgb: np.ndarray) -> np.ndarray:
    scale = sample_scale(rgb.shape[1], rgb.shape[0])
    return cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
