"""One shot: a take, with a camera's moves and the mishaps that look like cuts and are none."""

import cv2
import numpy as np
from stock import SIZE

WIDTH, HEIGHT = 64, 36  # shots are edited at twice the size of a thumbnail


def wander(rng, count, period):
    """A smooth random course from -1 to 1."""
    phases, periods = rng.uniform(0, 7, (2, 1)), period * rng.uniform(0.6, 1.6, (2, 1))
    return np.sin(np.arange(count) * 2 * np.pi / periods + phases).mean(axis=0)


def ramp(rng, count, frames):
    """From 0 to 1 in so many frames, somewhere in the shot."""
    return np.clip((np.arange(count) - rng.integers(count) + 1) / frames, 0, 1)


def spell(rng, count, frames, edge=1):
    """1 for so many frames, somewhere in the shot."""
    since = np.arange(count) - rng.integers(count)
    return np.clip(np.minimum(since + 1, frames - since) / edge, 0, 1)


def played(rng, take, count):
    """To and fro, at its own speed or faster or slower. Slower, frames repeat, as after a change of frame rate."""
    speed = rng.choice([1, 1, 1, 1, 1, 0.8, 0.5, 0.34, 2, 2, 3, 0])
    places = (rng.integers(len(take)) + np.arange(count) * speed).astype(int) % (2 * len(take) - 2)
    return take[np.minimum(places, 2 * len(take) - 2 - places)]


def framed(rng, pictures, zoom):
    count, (width, height) = len(pictures), SIZE
    x, y, turn, zoom = np.zeros(count), np.zeros(count), np.zeros(count), np.full(count, zoom)
    if rng.random() < 0.35:  # hand-held, or panning
        sway, period = rng.choice([0.02, 0.06, 0.15, 0.3]), rng.choice([25, 60, 150, 300])
        x, y, turn = (share * sway * wander(rng, count, period) for share in (1, 0.7, 40))
        zoom = zoom * (1 + sway) * np.exp(sway * (1 + wander(rng, count, 1.5 * period)))
        x = x + rng.normal(0, rng.choice([0, 0, 0.004, 0.012]), count)
    if rng.random() < 0.12:  # a whip pan
        x = x + rng.uniform(-1.5, 1.5) * ramp(rng, count, rng.integers(6, 30))
    if rng.random() < 0.06:  # a crash zoom
        zoom = zoom * 2 ** ramp(rng, count, rng.integers(6, 40))
    if rng.random() < 0.06:  # a knock
        turn = turn + rng.uniform(-25, 25) * spell(rng, count, rng.integers(10, 80), rng.integers(1, 5))
    centre = np.array([width, height]) * (0.5 + (1 - 1 / zoom.min()) * rng.uniform(-0.4, 0.4, 2))
    smear = np.abs(np.diff(x, prepend=x[0])) * WIDTH * rng.uniform(0, 1)
    frames = []
    for n, picture in enumerate(pictures):
        matrix = cv2.getRotationMatrix2D(tuple(centre), turn[n], zoom[n] * WIDTH / width)
        matrix[:, 2] += np.array([WIDTH * (0.5 + x[n]), HEIGHT * (0.5 + y[n])]) - centre
        frame = cv2.warpAffine(picture, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
        frames.append(cv2.blur(frame, (int(smear[n]), 1)) if smear[n] >= 2 else frame)
    return np.array(frames, np.float32)


def patch(rng, largest):
    """A soft oval somewhere, from 0 to 1."""
    y, x = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
    radius = rng.uniform(0.2, 1) * largest * WIDTH
    return np.exp(-((x - rng.integers(WIDTH)) ** 2 + (y - rng.integers(HEIGHT)) ** 2) / radius**2)[..., None]


def over_time(values):
    return values.astype(np.float32)[:, None, None, None]


def relit(rng, frames):
    count = len(frames)
    if rng.random() < 0.15:  # flashes
        light, decay = patch(rng, 3), rng.choice([0, 0, 0.5, 0.75])
        if rng.random() < 0.2:  # a rolling shutter catches part of one
            light = light * (np.arange(HEIGHT)[:, None, None] < rng.integers(8, HEIGHT))
        pulses = sum(spell(rng, count, rng.integers(1, 5)) for _ in range(rng.choice([1, 1, 2, 5])))
        strength = over_time(np.minimum(np.convolve(pulses, decay ** np.arange(10))[:count], 1))
        frames += strength * light * (frames * rng.uniform(0, 2) + rng.uniform(20, 220))
    if rng.random() < 0.12:  # a light is switched, or the exposure follows one
        amount = over_time(spell(rng, count, rng.integers(10, 200), rng.choice([1, 1, 3, 10, 30])))
        gain, glare = [(rng.uniform(0.3, 2), 0), (rng.uniform(0.1, 0.4), 0), (1, rng.uniform(40, 190))][rng.integers(3)]
        is_sudden = np.abs(np.diff(amount, axis=0)).max(initial=0) > 0.3  # or else it could not be told from a fade
        frames += amount * (frames * (gain - 1) + glare) * (1 if is_sudden else 0.5)
    if rng.random() < 0.08:  # clouds pass, or the sun sets
        for _ in range(2):
            frames *= 1 + over_time(wander(rng, count, rng.choice([60, 200]))) * patch(rng, 2) * rng.uniform(0, 0.6, 3)
    if rng.random() < 0.08:  # the focus is lost
        for n, blur in enumerate(rng.uniform(0.7, 2) * spell(rng, count, rng.integers(10, 99), rng.choice([1, 12]))):
            frames[n] = cv2.GaussianBlur(frames[n], (0, 0), blur) if blur else frames[n]
    return np.clip(frames, 0, 255, out=frames)


def overlaid(rng, frames, other):
    count = len(frames)
    if rng.random() < 0.12:  # a caption
        top, left = rng.integers(HEIGHT - 4), rng.integers(WIDTH // 2)
        box = frames[:, top : top + rng.integers(2, 9), left : left + rng.integers(10, WIDTH)]
        ink = rng.uniform(0, 255, 3) + rng.normal(0, 30, (*box.shape[1:3], 1))
        box += over_time(spell(rng, count, rng.integers(20, 120), rng.choice([1, 10]))) * (ink - box)
    if rng.random() < 0.06:  # a title
        ink = cv2.resize(np.float32(rng.random((9, 32)) < 0.5), (WIDTH, HEIGHT))[..., None] * (patch(rng, 0.6) > 0.4)
        shown = over_time(spell(rng, count, rng.integers(40, 150), rng.choice([1, 12, 25])))
        frames += shown * ink * (rng.choice([0, 255, 255]) - frames)
    if rng.random() < 0.2:  # something large moves in front, in fits and starts
        thing = framed(rng, played(rng, other, count), 1.5)
        y, x = np.mgrid[:HEIGHT, :WIDTH]
        fits = [np.tanh(rng.uniform(1, 6) * wander(rng, count, rng.choice([50, 150]))) for _ in range(3)]
        across, down, size = (
            rng.uniform(0, 20) * fits[0],
            rng.uniform(0, 10) * fits[1],
            14 + rng.uniform(0, 7) * fits[2],
        )
        for n in range(count):
            is_hidden = np.hypot(x - WIDTH / 2 - across[n], (y - HEIGHT / 2 - down[n]) / 1.4) < size[n]
            frames[n][is_hidden] = np.roll(thing[n], (int(down[n]), int(across[n])), (0, 1))[is_hidden]
    if rng.random() < 0.1:  # someone passes close by
        y, x = np.mgrid[:HEIGHT, :WIDTH]
        speed, wide = rng.choice([-1, 1]) * rng.uniform(0.7, 7), rng.uniform(5, 26)
        figure, waist, tall = cv2.resize(other[0], (WIDTH, HEIGHT)) * rng.uniform(0.1, 1), *rng.uniform(15, 45, 2)
        for n, place in enumerate((np.arange(count) - rng.integers(count)) * speed + WIDTH / 2):
            if -wide < place < WIDTH + wide:
                is_hidden = ((x - place) / wide) ** 2 + ((y - waist) / tall) ** 2 < 1
                frames[n][is_hidden] = np.roll(figure, int(place), axis=1)[is_hidden]
    return frames


def film(rng, take, count, other, zoom=1.0):
    frames = framed(rng, played(rng, take, count), zoom)
    return overlaid(rng, relit(rng, frames), other) if count > 12 else frames


def slide(rng, count, paper, ink):
    """Lines of writing on a template, too small to read. The last line may come late."""
    frames = np.repeat(paper[None], count, axis=0)
    for row in range(rng.integers(3, 8)):
        line = frames[:, 9 + round(3.4 * row) :][:, :2, 4 : rng.integers(20, WIDTH - 2)]
        written = ink * rng.random((2, line.shape[2], 1)) * (rng.random((line.shape[2], 1)) < 0.85)
        line += written * (over_time(ramp(rng, count, 1)) if row > 4 else 1)
    return frames
