"""Videos whose labels are known because they were composed, at random, of the scenes of real ones."""

import cv2
import numpy as np
from people import add_talk, add_watch
from reel import HEIGHT, SIZE, WIDTH, Reel, colour, plain, words, written
from screens import add_deck, add_pages
from shots import add_captions, add_credits, add_leader, add_shots, add_title

from vsum_core.render.summary import decode_picture

KINDS = "shots", "deck", "shots", "watch", "talk", "mixed", "shots", "pages", "watch", "deck", "talk", "shots"


def treatment(rng, is_filmed):
    """What may be done to a whole video: no colour, less light, softness, a surround, a watermark, a ticker."""
    is_cropped = is_filmed and rng.random() < 0.5
    is_grey, light = rng.random() < 0.2, rng.uniform(0.3, 0.7) if rng.random() < 0.15 else 1
    size = [SIZE, SIZE, SIZE, SIZE, (WIDTH, 108), (192, HEIGHT), (82, HEIGHT), (140, 80)][rng.integers(8)]
    mount, mark = plain([(0,) * 3, (0,) * 3, (255,) * 3, colour(rng)][rng.integers(4)]), None
    if rng.random() < 0.25:
        place = rng.choice([40, WIDTH - 40]), rng.choice([12, HEIGHT - 12])
        mark = written(plain(0), [(place, rng.uniform(7, 14), colour(rng, 200), words(rng, 2)[:11], "mm")])
    softness = rng.uniform(0.8, 3.5) if is_filmed and rng.random() < 0.25 else 0
    strip, tones = rng.integers(4, 9) * (rng.random() < 0.2), np.array([colour(rng), colour(rng)], np.uint8)
    rows = [slice(strip), slice(HEIGHT - strip, HEIGHT)][rng.integers(2)]

    def treat(picture):
        if softness:
            picture = cv2.GaussianBlur(picture, (0, 0), softness)
        if is_grey:
            picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        top, left, framed = (HEIGHT - size[1]) // 2, (WIDTH - size[0]) // 2, mount.copy()
        picture = picture[top : top + size[1], left : left + size[0]] if is_cropped else picture
        picture = cv2.resize(cv2.convertScaleAbs(picture, alpha=light), size, interpolation=cv2.INTER_AREA)
        framed[top : top + size[1], left : left + size[0]] = picture
        framed[rows] = tones[rng.integers(2, size=WIDTH // 8).repeat(8)]
        return framed if mark is None else np.maximum(framed, mark)

    return treat


def compose(seed, stock):
    """`stock` has, for each real video, its scenes: each some pictures in a row."""
    rng = np.random.default_rng(seed)
    origins = rng.choice(sorted(stock), 3, replace=False).tolist()
    scenes = [scene for origin in origins for scene in stock[origin]]
    scenes = [scenes[place] for place in rng.permutation(len(scenes))]
    reel, kind = Reel(rng), KINDS[seed[-1] % len(KINDS)]
    if rng.random() < 0.5:
        add_leader(reel)
    if kind in ("shots", "mixed") and rng.random() < 0.3:
        add_title(reel, "title")
    if kind in ("shots", "mixed"):
        add_shots(reel, scenes, rng.choice([1, 2, 4, 6, 9, 12, 16]))
    if kind in ("deck", "mixed"):
        add_deck(reel, scenes, rng.integers(4, 10))
    if kind == "pages":
        add_pages(reel, scenes, rng.integers(2, 6))
    if kind == "talk":
        [add_deck, add_pages, add_shots][rng.integers(3)](cutaways := Reel(rng), scenes[:-2], rng.integers(1, 6))
        add_talk(reel, scenes, cutaways)
    if kind == "watch":
        add_watch(reel, scenes, rng.integers(1, 7))
    if kind != "watch" and rng.random() < 0.35:
        add_captions(reel)
    if rng.random() < 0.25:
        add_leader(reel)
    if kind == "shots" and rng.random() < 0.3:
        add_credits(reel, scenes)
    return reel.film(f"{kind}-{seed[-1]}", set(origins), treatment(rng, is_filmed=kind == "shots"))


def scenes_of(clip, labels):
    """Some pictures in a row of each scene of a real video that is a photograph, and unlike the scenes before it."""
    runs, scenes, layouts = [labels.run_at(time_s) for time_s in clip.times_s], [], []
    for scene in labels.scenes:
        own = (run for run in labels.runs if run[2] == "clean" and run[1] in scene.views)
        rows = max(([row for row, each in enumerate(runs) if each == run] for run in own), key=len, default=[])
        pictures = [
            cv2.resize(decode_picture(clip.jpegs[row]), SIZE, interpolation=cv2.INTER_CUBIC) for row in rows[:4]
        ]
        if not pictures:
            continue
        small = cv2.resize(pictures[0], (16, 9), interpolation=cv2.INTER_AREA).astype(float).ravel()
        layout = (small - small.mean()) / (np.linalg.norm(small - small.mean()) + 1e-9)
        flat = (np.abs(np.diff(pictures[0][..., 1].astype(int), axis=1)) < 2).mean()
        if flat < 0.62 and small.mean() > 40 and all(layout @ other < 0.6 for other in layouts):
            scenes.append(pictures)
            layouts.append(layout)
    return scenes
