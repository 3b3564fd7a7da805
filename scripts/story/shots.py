"""Composed footage from a camera, with its flaws, transitions, leaders, titles and credits."""

from functools import partial

import cv2
import numpy as np
from reel import HEIGHT, SIZE, WIDTH, colour, oval, plain, still, words, written


def filmed(rng, pictures, shake):
    """Some pictures in turn, and back again, through a camera that drifts, zooms and re-exposes."""
    phases, rates = rng.uniform(0, 7, 5), rng.uniform(0.08, 0.4, 5)

    def shot(time_s, turn_deg=0.0):
        place = int(time_s) % max(1, 2 * len(pictures) - 2)
        picture = pictures[min(place, 2 * len(pictures) - 2 - place)]
        if not shake and not turn_deg:
            return picture
        right, down, zoom, turn, light = shake * np.sin(phases + rates * time_s)
        matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), turn_deg + 2 * turn, 1 + 0.16 * shake + 0.07 * zoom)
        matrix[:, 2] += 0.07 * WIDTH * right, 0.06 * HEIGHT * down
        moved = cv2.warpAffine(picture, matrix, SIZE, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        return cv2.convertScaleAbs(moved, alpha=1 + 0.14 * light)

    return shot


def drawing(rng):
    """Flat shapes, as in a cartoon or a chart. They are not a test pattern."""
    picture = plain(colour(rng))
    for _ in range(rng.integers(8, 40)):
        corner, size = rng.integers(-20, SIZE), rng.integers(15, 90, 2)
        if rng.random() < 0.7:
            cv2.rectangle(picture, corner.tolist(), (corner + size).tolist(), colour(rng), -1)
        else:
            cv2.ellipse(picture, (corner.tolist(), size.tolist(), 0), colour(rng), -1)
    return picture


def spoiled(rng, shot):
    """A spell in which a shot is of no use, with the kind of flaw."""
    kind, amount = rng.choice(["dark", "dark", "washed out", "blurred", "blurred", "tilted"]), rng.random()
    turn_deg, is_smear = rng.choice([-1, 1]) * (15 + 12 * amount), rng.random() < 0.4
    spoil = {
        "dark": lambda picture: cv2.convertScaleAbs(picture, alpha=0.04 + 0.11 * amount),
        "washed out": lambda picture: cv2.convertScaleAbs(picture, beta=150 + 70 * amount),
        "blurred": lambda picture: (
            cv2.blur(picture, (int(14 + 30 * amount), 1))
            if is_smear
            else cv2.GaussianBlur(picture, (0, 0), 1.7 + 3 * amount)
        ),
    }
    return kind, partial(shot, turn_deg=turn_deg) if kind == "tilted" else lambda time_s: spoil[kind](shot(time_s))


def add_transition(reel, before, after):
    style, start_s, length_s = (
        reel.rng.choice(["dissolve", "fade", "wipe", "whip"]),
        reel.end_s,
        reel.rng.uniform(0.7, 2.5),
    )

    def shot(time_s):
        first, second, part = before(time_s), after(time_s), 0.22 + 0.56 * (time_s - start_s) / length_s
        edge = int(part * WIDTH)
        if style == "dissolve":
            return cv2.addWeighted(first, 1 - part, second, part, 0)
        if style == "fade":
            return cv2.convertScaleAbs(first if part < 0.5 else second, alpha=abs(part - 0.5))
        if style == "wipe":
            return np.hstack([second[:, :edge], first[:, edge:]])
        return cv2.blur(np.hstack([first[:, edge:], second[:, :edge]]), (30, 1))

    reel.add(length_s, "", shot, "blurred" if style == "whip" else "in transition")


def add_leader(reel):
    """What a tape or a recorder shows when there is no picture."""
    rng = reel.rng
    style = rng.choice(["black", "black", "colour", "snow", "bars"])
    if style == "snow":
        level, spread, size = (
            rng.uniform(70, 160),
            rng.uniform(8, 70),
            (HEIGHT // rng.choice([1, 2]), WIDTH // rng.choice([1, 2])),
        )

        def shot(time_s):
            grey = cv2.resize(np.clip(rng.normal(level, spread, size), 0, 255).astype(np.uint8), SIZE)
            return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)

    elif style == "bars":
        hues = np.array([[(1, 1, 1), (1, 1, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1), (1, 0, 0), (0, 0, 1), (0, 0, 0)]])
        bars = cv2.resize(
            (hues[:, : rng.integers(7, 9)] * rng.choice([191, 255])).astype(np.uint8),
            SIZE,
            interpolation=cv2.INTER_NEAREST,
        )
        if rng.random() < 0.7:
            top = int(HEIGHT * rng.uniform(0.58, 0.7))
            bars[top : top + 12] = bars[top : top + 12, ::-1] * (np.arange(WIDTH) * 7 // WIDTH % 2 == 0)[:, None]
            greys = rng.choice([0, 10, 20, 60, 255], (1, 6, 1)).repeat(3, axis=2).astype(np.uint8)
            bars[top + 12 :] = cv2.resize(greys, (WIDTH, HEIGHT - top - 12), interpolation=cv2.INTER_NEAREST)
        shot = still(bars)
    else:
        choices = [(0, 0, 255), (10, 20, 200), (255,) * 3, colour(rng)]
        shot = still(plain((rng.integers(0, 14),) * 3 if style == "black" else choices[rng.integers(4)]))
    reel.add(reel.length(4, 1), "", shot, {"snow": "no signal", "bars": "no signal"}.get(style, "blank"))


def add_captions(reel):
    """A name, a subtitle or a player's bar comes and goes over what the reel has so far."""
    rng = reel.rng
    height, width, period_s = rng.integers(6, 28), rng.integers(70, 220), rng.uniform(8, 30)
    top, left = HEIGHT - height - rng.integers(4, 16), rng.integers(WIDTH - width)
    line = (left + 3, top + height / 2), min(0.7 * height, 9), colour(rng, 170), words(rng, 6), "lm"
    box, opacity = np.s_[top : top + height, left : left + width], rng.uniform(0.6, 1)
    caption = written(plain(colour(rng, 0, 110)), [line])[box]

    def captioned(shot, time_s):
        picture = shot(time_s).copy()
        if time_s % period_s < 0.35 * period_s:
            picture[box] = cv2.addWeighted(caption, opacity, picture[box], 1 - opacity, 0)
        return picture

    reel.spans = [(*span[:3], partial(captioned, span[3])) for span in reel.spans]


def add_credits(reel, stock):
    rng, start_s = reel.rng, reel.end_s
    is_lit = rng.random() < 0.6
    tint = (
        np.float32(colour(rng, 0, 60)) * rng.integers(2) + rng.uniform(20, 100)
        if is_lit
        else np.float32(colour(rng, 0, 15))
    )
    ground = cv2.resize(rng.integers(0, 50, (3, 3, 1)) * is_lit + tint, SIZE).astype(np.uint8)
    if rng.random() < 0.5:
        paper, ink = ground, colour(rng, 180)
        for _ in range(rng.integers(1, 5)):
            size, count = rng.uniform(6, 11), rng.integers(1, 6)
            lines = [
                ((WIDTH / 2, 72 + 1.4 * size * (row - count / 2)), size, ink, words(rng, rng.integers(2, 4)), "mm")
                for row in range(count)
            ]
            reel.add(reel.length(4, 2), "", still(written(paper, lines)), "credits")
        return
    size, speed, ink = rng.uniform(3.5, 9), rng.uniform(6, 22), colour(rng, 170)
    columns = [[(WIDTH / 2, "mm")], [(WIDTH / 2 - 6, "rm"), (WIDTH / 2 + 6, "lm")]][rng.integers(2)]
    most_words = rng.choice([3, 4, 14]) if len(columns) == 1 else 3
    rows = [y for y in np.arange(40, 1100, rng.uniform(1.2, 2) * size) if rng.random() < 0.85]
    lines = [
        ((x, y), size, ink, words(rng, rng.integers(most_words // 2, most_words + 1)), anchor)
        for y in rows
        for x, anchor in columns
    ]
    roll = written(plain(0), lines, 1100)
    for _ in range(rng.choice([0, 0, 6, 12])):  # ornaments
        top, left = rng.integers(1050), rng.choice([15, WIDTH - 60])
        is_inside = oval(45, 45)
        roll[top : top + 45, left : left + 45][is_inside] = cv2.resize(stock[rng.integers(len(stock))][0], (45, 45))[
            is_inside
        ]
    reel.add(
        rng.uniform(8, 40),
        "",
        lambda time_s: np.maximum(ground, roll[int(speed * (time_s - start_s)) :][:HEIGHT]),
        "credits",
    )


def add_title(reel, view):
    rng = reel.rng
    paper, ink = (
        (colour(rng, 0, 70), colour(rng, 190)) if rng.random() < 0.6 else (colour(rng, 190), colour(rng, 0, 80))
    )
    for number in range(rng.choice([1, 2])):
        lines = [
            ((WIDTH / 2, y), rng.uniform(15, 26), ink, words(rng, 2).title(), "mm")
            for y in (58, 88)[: rng.integers(1, 3)]
        ]
        reel.add(reel.length(4), f"{view}{number}", still(written(plain(paper), lines)))


def add_shots(reel, stock, count, prefix="shot"):
    """Scenes that follow each other and return, with transitions and spoiled spells."""
    rng = reel.rng
    shake, usual_s = rng.choice([0, 0, 0.3, 0.6, 1, 1.2]), rng.choice([1.5, 4, 6, 12])
    returns, transitions, spells, dusk = (rng.choice([0, each]) for each in (0.35, 0.6, 0.9, 0.5))
    shots, last, is_drawn = [], None, rng.random() < 0.12
    for pictures in stock[:count]:
        pictures = [drawing(rng)] if is_drawn else pictures
        pictures = pictures if rng.random() < 0.6 else pictures[:1]
        light = rng.uniform(0.22, 0.45) if rng.random() < dusk and pictures[0].max() > 200 else 1
        if is_hazy := light == 1 and rng.random() < 0.2:  # as mist, tarmac, water or an evening sky is
            haze = plain((pictures[0].mean() / 2 + 60,) * 3 if rng.random() < 0.5 else colour(rng, 30, 130))
            pictures = [cv2.addWeighted(each, 0.35, haze, 0.65, 0) for each in pictures]
        shots.append(
            (filmed(rng, [cv2.convertScaleAbs(each, alpha=light) for each in pictures], shake), light < 1 or is_hazy)
        )
    order = list(range(len(shots)))
    for place in sorted(rng.integers(2, len(shots) + 2, rng.binomial(2 * len(shots), returns / 1.5)), reverse=True):
        order.insert(place, rng.integers(min(place, len(shots) + 1) - 1))
    for number in order:
        (shot, is_faint), stay_s = shots[number], reel.length(usual_s, min(3, usual_s / 1.5))
        if last and rng.random() < transitions:
            add_transition(reel, last, shot)
        view, first_s = f"{prefix}{number}", stay_s * rng.choice([0, 0.5, 1])
        reel.posters.add(view)
        if stay_s > 4 and not is_faint and rng.random() < spells:
            kind, bad = spoiled(rng, shot)
            for seconds, own, own_kind in (
                (first_s, shot, "clean"),
                (reel.length(5, 2), bad, kind),
                (stay_s - first_s, shot, "clean"),
            ):
                if seconds:
                    reel.add(seconds, view, own, own_kind)
        else:
            reel.add(stay_s, view, shot)
        last = shot
