"""Composed people: visitors to a fixed view, and a speaker."""

import cv2
import numpy as np
from reel import HEIGHT, SIZE, WIDTH, colour, oval


def add_watch(reel, stock, count):
    """A fixed camera in changing light. Visitors come one at a time, or else someone is always there."""
    rng = reel.rng
    room, light, is_busy = stock[0][0], rng.uniform(0, 0.15), rng.random() < 0.3
    height, shape, stir = int(HEIGHT * rng.uniform(0.17, 0.6)), rng.uniform(0.3, 0.8), rng.choice([0, 0, 8])

    wear_black = rng.random() < 0.3

    def figure():
        size = int(height * shape), height
        if not wear_black and rng.random() < 0.5:
            return cv2.resize(stock[rng.integers(1, len(stock))][0], size, interpolation=cv2.INTER_AREA)
        clothes = np.array(
            [[(200, 160, 130)], *[[colour(rng, 0, rng.choice([70, 256]))]] * 2, *[[colour(rng, 0, 120)]] * 2], np.uint8
        )
        clothes[1:] //= 6 if wear_black else 1
        return cv2.resize(clothes, size, interpolation=cv2.INTER_NEAREST)

    def with_figures(walks):
        def shot(time_s):
            picture = room.copy()
            picture[-60:, -60:] = np.clip(picture[-60:, -60:] + stir * rng.normal(size=(60, 60, 1)), 0, 255)
            for body, top, path in walks:
                tall, wide = body.shape[:2]
                left = int(np.interp(time_s, *path) * (WIDTH - wide))
                outline = oval(wide, tall)
                picture[top : top + tall, left : left + wide][outline] = body[outline]
            return cv2.convertScaleAbs(picture, alpha=1 + light * np.sin(time_s / 25))

        return shot

    def walk(seconds, stops):
        places = np.clip(rng.random() + np.cumsum(rng.normal(0, rng.choice([0.03, 0.5]), stops)), 0, 1)
        return figure(), rng.integers(HEIGHT - height), (reel.end_s + np.linspace(0, seconds, stops), places)

    if is_busy:
        reel.add(
            seconds := reel.length(50, 20),
            "busy",
            with_figures([walk(seconds, 12) for _ in range(rng.choice([1, 1, 4]))]),
        )
        return
    reel.optional.add("room")
    for number in range(count):
        reel.add(reel.length(12), "room", with_figures([]))
        reel.add(seconds := reel.length(7, 4), f"visitor{number}", with_figures([walk(seconds, 2)]))
        reel.posters.add(f"visitor{number}")
    reel.add(reel.length(8), "room", with_figures([]))


def add_talk(reel, stock, cutaways):
    """Someone who walks and gestures, whom the camera may follow, between the spans of another reel."""
    rng = reel.rng
    stage, tall = (
        cv2.resize(stock[-1][0], None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC),
        int(HEIGHT * rng.uniform(0.7, 1.3)),
    )
    body = cv2.resize(stock[-2][0], (tall // 2, tall)) // rng.choice([1, 2, 4])
    outline = oval(tall // 2, tall)
    roams, follows, rest_s = rng.choice([0.05, 0.2, 0.6]), rng.choice([0, 0.5, 1]), rng.uniform(3, 12)
    stops = rng.uniform(-1, 1, (3, 400))

    def shot(time_s):
        across, zoom, lean = (np.interp(time_s / rest_s, np.arange(400), each) for each in stops)
        picture, left = stage.copy(), int((1 + roams * across) * (stage.shape[1] - tall // 2) / 2)
        pose = np.roll(body, rng.integers(-4, 5, 2), (0, 1))
        picture[-tall:, left : left + tall // 2][outline] = pose[outline]
        scale = 0.8 + follows * 0.13 * (1 + zoom)
        room = stage.shape[1] - WIDTH / scale, stage.shape[0] - HEIGHT / scale
        corner = room[0] * (1 + follows * min(1, 3 * roams) * across) / 2, room[1] * (1 + follows * lean / 2) / 2
        return cv2.warpAffine(picture, scale * np.array([[1, 0, -corner[0]], [0, 1, -corner[1]]]), SIZE)

    reel.posters.add("speaker")
    ends_s = [span[0] for span in cutaways.spans[1:]] + [cutaways.end_s]
    for (start_s, view, kind, other), end_s in zip(cutaways.spans, ends_s, strict=True):
        if rng.random() < 0.6 or not start_s:
            reel.add(reel.length(14), "speaker", shot)
        reel.add(
            end_s - start_s, view, lambda time_s, other=other, late_s=reel.end_s - start_s: other(time_s - late_s), kind
        )
    reel.add(reel.length(14), "speaker", shot)
