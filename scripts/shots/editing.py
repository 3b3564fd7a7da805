"""Edited videos whose transitions are known because they were composed, at random, of real takes."""

import cv2
import numpy as np
from filming import HEIGHT, WIDTH, film, over_time, slide

from vsum_core.shots import cues
from vsum_core.shots.detector import Transition

_KINDS = {"cut": 0.6, "dissolve": 0.16, "fade": 0.08, "wipe": 0.09, "whip": 0.07}


def progress(rng, count, jumpy=0.2):
    """Even or eased. Some effects begin and end with a jump."""
    even = (np.arange(count) + 1) / (count + 1)
    jump = rng.uniform(0.1, 0.3) * (rng.random() < jumpy and count > 10)
    course = [even, even, even**2 * (3 - 2 * even), even ** rng.uniform(0.6, 1.7)][rng.integers(4)]
    return over_time(jump + (1 - 2 * jump) * course)


def dissolve(rng, old, new):
    share, power = progress(rng, len(old)), rng.choice([1, 1, 1, 2.2])  # some editors mix light, and not levels
    mixed = ((1 - share) * old.clip(0) ** power + share * new.clip(0) ** power) ** (1 / power)
    return mixed + (rng.random() < 0.1) * 4 * share * (1 - share) * np.minimum(old, new)


def fade(rng, old, new):
    """Through black or white. One half may be a cut."""
    colour, share = rng.choice([0, 0, 0, 255]), progress(rng, len(old))
    turn, hold = (
        rng.choice([0.5, 0.5, 0.5, rng.uniform(0.2, 0.8), 0.02, 0.98]),
        min(rng.choice([0, 0, 0.2, 0.4]), 8 / len(old)),
    )
    left = np.where(share < turn, 1 - share / turn, (share - turn) / (1 - turn)) * rng.choice([1, 1, 1, 0.5])
    return colour + (np.where(share < turn, old, new) - colour) * np.clip((left - hold) / (1 - hold), 0, 1)


def wipe(rng, old, new):
    """Each point has its moment to change: along a line, from a centre, round a clock, in bars or in tiles."""
    if rng.random() < 0.2 and len(old) < 35:
        return push(rng, old, new)
    y, x = np.mgrid[:HEIGHT, :WIDTH] - np.array([HEIGHT, WIDTH])[:, None, None] * rng.uniform(0.35, 0.65, (2, 1, 1))
    angle = rng.choice([0, 0, np.pi / 2, rng.uniform(0, np.pi)])
    along = x * np.cos(angle) + y * np.sin(angle)
    tiles = cv2.resize(rng.random(rng.integers(3, 8, 2)), (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
    box = np.maximum(abs(x) / WIDTH, abs(y) / HEIGHT)
    shapes = along, along, along, abs(along), np.hypot(x, y), box, np.arctan2(x, y), along % 12, tiles, box + tiles / 4
    moments = shapes[rng.integers(len(shapes))] * rng.choice([-1, 1])
    moments = ((moments - moments.min()) / np.ptp(moments)).astype(np.float32)[..., None]
    softness, share = rng.choice([0.02, 0.02, 0.15, 0.5]), progress(rng, len(old))
    if rng.random() < 0.2:  # the new picture grows from afar, or the old one rushes past
        grows = rng.random() < 0.5
        for frame, part in zip(new if grows else old, share.ravel().tolist(), strict=True):
            scale = 0.3 + 0.7 * part if grows else 1 + 1.5 * part
            matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0, scale)
            frame[:] = cv2.warpAffine(frame, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
    return old + np.clip((share * (1 + softness) - moments) / softness, 0, 1) * (new - old)


def push(rng, old, new):
    """A wipe in which the new picture slides in, over the old one or pushing it out."""
    axis, sign, is_over = rng.choice([1, 1, 1, 0]), rng.choice([-1, 1]), rng.random() < 0.5
    size, frames = old.shape[axis + 1], []
    for first, second, share in zip(old, new, progress(rng, len(old), 0).ravel(), strict=True):
        shift = sign * int(share * size)
        first = np.roll(first, -shift, axis) if is_over else first
        frames.append(np.roll(np.concatenate([first, second], axis), shift, axis).take(range(size), axis))
    return np.array(frames)


def whip(rng, old, new):
    """No transition: the camera swings from one view to the next, and smears what lies between."""
    axis, smear, sign = rng.choice([1, 1, 1, 0]), int(rng.integers(6, 12)), rng.choice([-1, 1])
    size, frames = old.shape[axis + 1], []
    for first, second, share in zip(old, new, progress(rng, len(old), 0.5).ravel(), strict=True):
        both = np.roll(np.concatenate([first, second], axis), sign * int(share * size), axis)
        frames.append(cv2.blur(both.take(range(size), axis), (smear, 1) if axis else (1, smear)))
    return np.array(frames)


_EFFECTS = {each.__name__: each for each in (dissolve, fade, wipe, whip)}


def finished(rng, frames):
    """What may be done to a whole video: no colour, less light, bars, a logo or a ticker, noise."""
    if rng.random() < 0.15:
        frames[:] = frames.mean(axis=3, keepdims=True)
    frames = frames.clip(0, 255) * rng.choice([1, 1, 1, 0.6, 0.35]).astype(np.float32)
    if rng.random() < 0.3:
        bar = rng.choice([8, 8, 21])
        for part in (
            (np.s_[:, :4], np.s_[:, -4:]) if rng.random() < 0.5 else (np.s_[..., :bar, :], np.s_[..., -bar:, :])
        ):
            frames[part] = 0
    if rng.random() < 0.3:
        mark = frames[:, -rng.integers(3, 12) :, : rng.integers(6, WIDTH + 20)]
        mark[:] = rng.uniform(0, 255, 3) + rng.normal(0, 40, (*mark.shape[1:3], 1))
    small = cv2.resize(frames.reshape(-1, WIDTH, 3), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    small = small.reshape(-1, cues.HEIGHT, cues.WIDTH, 3)
    if rng.random() < 0.4:  # a decoder's errors grow until the next keyframe
        errors = rng.normal(0, rng.uniform(0.3, 2), small.shape[1:3])[..., None] + rng.normal(0, 1, 3)
        small += errors * over_time(np.arange(len(small)) / rng.integers(12, 150) % 1)
    small += rng.choice([0, 0.3, 1]) * rng.standard_normal((*small.shape[:3], 1), np.float32)
    return small.round().clip(0, 255).astype(np.uint8)


def any_video(rng, stock):
    """One of many takes is drawn more often."""
    weights = np.sqrt([len(takes) for takes in stock])
    return stock[rng.choice(len(stock), p=weights / weights.sum())]


def any_take(rng, stock):
    takes = any_video(rng, stock)
    return takes[rng.integers(len(takes))]


def compose_deck(rng, count):
    paper = np.full((HEIGHT, WIDTH, 3), level := rng.choice([245, 245, 30]), np.float32)
    paper[: rng.integers(7)] = rng.uniform(0, 255, 3)
    ink, starts = rng.uniform(0.3, 0.8) * (255 - 2 * level), np.cumsum(rng.integers(40, 200, count // 40))
    starts = starts[starts < count].tolist()
    frames = np.concatenate([slide(rng, length, paper, ink) for length in np.diff([0, *starts, count])])
    return finished(rng, frames), [Transition("cut", start, start) for start in starts]


def compose(rng, stock, count):
    """So many thumbnails, and their transitions. `stock` has each real video's takes, in order."""
    if rng.random() < 0.04:
        return compose_deck(rng, count)
    usual, frames, transitions = rng.choice([5, 15, 40, 70, 120, 300]), np.zeros((0, HEIGHT, WIDTH, 3), np.float32), []
    takes, place, overlap, kind, was_blank = None, 0, 0, None, True
    while len(frames) - overlap < count + 40:
        relation = rng.choice(["other", "next", "closer", "blank"], p=[0.45, 0.4, 0.08, 0.07])
        if relation == "other" or was_blank or len(takes) < 3:
            relation, takes = "other", any_video(rng, [each for each in stock if each is not takes])
            place = max(rng.integers(len(takes), size=2), key=lambda n: _changed(takes[n][0], takes[n][-1]))
        place = (place + (relation == "next") * rng.integers(1, 3)) % len(takes)
        following = rng.choice(list(_KINDS), p=list(_KINDS.values()))
        tail = 0 if following == "cut" else int(np.clip(rng.lognormal(3, 0.8), 4 + 4 * (following == "whip"), 90))
        length = overlap + max(2, int(rng.lognormal(np.log(usual), 0.7))) + 16 * (relation == "blank") + tail
        zoom = rng.uniform(1.7, 2.5) if relation == "closer" else rng.choice([1, 1, 1.15])
        shot = film(rng, takes[place], min(length, 2 * count), any_take(rng, stock), zoom)
        if was_blank := relation == "blank":
            shot[:] = rng.choice([0, 0, 0, 10, 255])
        # Two takes of one still view make no transition that anyone could see.
        if kind and _changed(frames[-overlap - 1], shot[overlap]) < (0.12 if kind == "cut" else 0.35):
            was_blank = True
            continue
        if kind == "cut" and rng.random() < 0.12:  # a frame that mixes both, as interlacing or resampling leaves
            mixed, other = (shot[0], frames[-1]) if rng.random() < 0.5 else (frames[-1], shot[0])
            share = rng.uniform(0.1, 0.4)
            mixed += (other - mixed) * (share if rng.random() < 0.7 else np.arange(WIDTH)[:, None] < share * WIDTH)
        if overlap:
            is_one_sided = min(frames[-overlap - 1].std(), shot[overlap].std()) < 1
            kind = "dissolve" if is_one_sided and kind != "wipe" else kind
            frames[-overlap:] = _EFFECTS[kind](rng, frames[-overlap:], shot[:overlap])
            kind = "fade" if is_one_sided and kind != "wipe" else kind
        if kind and kind != "whip":
            transitions.append(Transition(kind, len(frames) - overlap, len(frames) - bool(overlap)))
        frames, kind, overlap = np.concatenate([frames, shot[overlap:]]), following, tail
    return finished(rng, frames[:count]), [each for each in transitions if each.first < count]


def _changed(first, second):
    """The share of the picture that differs."""
    return np.mean(cv2.absdiff(first, second) > 12)
