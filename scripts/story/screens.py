"""Composed slides and pages."""

import cv2
import numpy as np
from reel import HEIGHT, WIDTH, colour, plain, words, written
from shots import filmed


def add_deck(reel, stock, count):
    """Slides on one template, which may build up, return, or have the speaker inset."""
    rng = reel.rng
    is_dark, size = rng.random() < 0.25, rng.choice([rng.uniform(2, 4), rng.uniform(4, 9)])
    paper, ink = (
        (plain(colour(rng, 0, 50)), colour(rng, 190)) if is_dark else (plain(colour(rng, 235)), colour(rng, 0, 70))
    )
    if has_band := rng.random() < 0.5:
        paper[:22] = colour(rng, 20, 140)
    speaker, inset = filmed(rng, stock[0], 1), rng.choice([0, 0, 6, 5, 4])
    pitch, builds, usual_s, fixed_lines = (
        size * rng.uniform(1.4, 2.2),
        rng.choice([0, 0, 0.5]),
        rng.choice([7, 15]),
        rng.choice([0, 5]),
    )
    title_size, heading = size * rng.uniform(1.2, 1.8), rng.choice(["", words(rng, 1)])

    def showing(page):
        def shot(time_s):
            picture = page.copy()
            if inset:
                picture[-(HEIGHT // inset) :, -(WIDTH // inset) :] = cv2.resize(
                    speaker(time_s), (WIDTH // inset, HEIGHT // inset), interpolation=cv2.INTER_AREA
                )
            return picture

        return shot

    shown = []
    for number in range(count):
        title = f"{heading} {number}" if heading else words(rng, rng.integers(1, 4))
        lines = [((10, 5), title_size, (255,) * 3 if has_band else ink, title.title(), "la")]
        lines += [
            ((14, 30 + row * pitch), size, ink, words(rng, rng.integers(2, 8)), "la")
            for row in range(fixed_lines or rng.integers(2, 8))
        ]
        page = paper.copy()
        if rng.random() < 0.25:
            page[36:96, 156:246] = cv2.resize(
                stock[rng.integers(len(stock))][0], (90, 60), interpolation=cv2.INTER_AREA
            )
        for part in range(2, len(lines)) if rng.random() < builds else ():
            reel.add(rng.uniform(2, 5), f"slide{number}", showing(written(page, lines[:part])))
        shown.append((f"slide{number}", showing(written(page, lines))))
        reel.add(reel.length(usual_s), *shown[-1])
        if number > 1 and rng.random() < 0.2:
            reel.add(reel.length(usual_s), *shown[rng.integers(number)])


def add_pages(reel, stock, count):
    """Documents that are scrolled up and down in a window, by less than a screen in all."""
    rng = reel.rng
    top, bottom = rng.integers(6, 20), HEIGHT - rng.choice([0, 5, 9])
    buttons = [((2, y), 4, colour(rng, 0, 90), words(rng, 22), "la") for y in range(0, HEIGHT, 6)]
    window = written(plain(colour(rng, 150, 230)), buttons)
    for number in range(count):
        size, margin, start_s = rng.uniform(3, 10), rng.uniform(5, 60), reel.end_s
        paper = cv2.resize(plain((rng.choice([245, 255]),) * 3), (WIDTH, 260))
        for y in rng.integers(0, 200, rng.integers(0, 3)):
            paper[y : y + 45, 150:230] = cv2.resize(
                stock[rng.integers(len(stock))][0], (80, 45), interpolation=cv2.INTER_AREA
            )
        lines = [
            ((margin, y), size, colour(rng, 0, 60), words(rng, rng.integers(2, 12)), "la")
            for y in np.arange(4, 260, 1.6 * size)
            if rng.random() < 0.8
        ]
        page, stops, rest_s = written(paper, lines, 260), rng.uniform(0, 60, 40), rng.uniform(2, 6)

        def shot(time_s, page=page, stops=stops, start_s=start_s, rest_s=rest_s):
            moved = np.array([[1, 0, 0], [0, 1, -stops[int((time_s - start_s) / rest_s) % 40]]])
            return np.vstack([window[:top], cv2.warpAffine(page, moved, (WIDTH, bottom - top)), window[bottom:]])

        reel.add(reel.length(15, 6), f"page{number}", shot)
