import cv2
import numpy as np
import pytest

import vsum
from support.videos import scene, scene_of, write_video
from vsum_core.features.quality import measure
from vsum_core.features.scspm import scspm, sketch
from vsum_core.methods.sparse import Coding, Matching, match_graph
from vsum_core.steps import tables


def scenes_of(video, settings=None, **options):
    settings = {"decode.sampling": "even", **(settings or {})}
    summary = vsum.summarize(video, method="sparse", settings=settings, **options)
    return [scene_of(frame) for frame in summary.frames()]


@pytest.fixture(scope="module")
def glimpse(tmp_path_factory):
    """Two long stays, with two seconds of another scene and ten of a covered lens between them."""
    scenes = [(0, 85), (1, 2), (np.zeros_like(scene(0)), 10), (2, 85)]
    return write_video(tmp_path_factory.mktemp("glimpse") / "v.mp4", scenes, fps=2)


def test_neither_a_transient_scene_nor_a_covered_lens_gives_a_keyframe(glimpse):
    assert set(scenes_of(glimpse)) == {0, 2}
    assert set(scenes_of(glimpse, {"skim.transient_s": 0})) == {0, 1, 2}


@pytest.mark.parametrize("count", [171, 175])
def test_what_the_skim_drops_comes_back_to_make_up_a_count(glimpse, count):
    assert len(scenes_of(glimpse, keyframes=count)) == count


def test_a_video_of_nothing_but_transients_gives_its_longest(tmp_path):
    video = write_video(tmp_path / "v.mp4", [(0, 2), (1, 4), (2, 2)])
    assert scenes_of(video, {"skim.transient_s": 1000}) == [1]


def test_at_the_default_weight_neither_term_of_the_programme_decides_alone(monkeypatch):
    """Each of 21 groups is one view from a camera that drifts, and whose focus and exposure waver."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(21), 10)

    def film(group):
        left, top = np.array([96, 40]) * (group // 7) + rng.integers(0, 24, 2)
        picture = cv2.GaussianBlur(scene(group % 7)[top : top + 72, left : left + 96], (0, 0), rng.uniform(0.3, 0.8))
        return cv2.convertScaleAbs(picture, alpha=rng.uniform(0.8, 1))

    pictures, rows = [film(group) for group in groups], np.arange(len(groups))
    vectors = np.array([sketch(scspm(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), Coding().ridge)) for each in pictures])
    inputs = {
        "samples": rows,
        "quality": {name: np.array([measure(each)[name] for each in pictures]) for name in ("contrast", "blur")},
        "skim": tables.skim_rows(rows),
        "describe": {"vector": vectors, "skew_rad": np.zeros(len(rows))},
        "cluster": tables.cluster_rows(tables.skim_rows(rows), groups),
    }
    monkeypatch.setattr(tables, "seconds_of", lambda samples: np.ones(len(samples)))
    default, cheapest, most_typical = (
        match_graph.run(None, **inputs, matching=matching)["sample"]
        for matching in (Matching(), Matching(quality_weight=1e9), Matching(quality_weight=0))
    )
    assert (default != cheapest).sum() >= 2
    assert (default != most_typical).sum() >= 2
