"""A composed video: spans of pictures with their labels, and what they are drawn with.

It is made as samples, with no encoder, at times such as the sampler would choose.
"""

import string
from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = SIZE = 256, 144
Shot = Callable[[float], np.ndarray]  # the picture at some seconds into the video


@dataclass
class Clip:
    """Labelled samples."""

    name: str
    origins: set[str]  # the real videos that it shows anything of
    times_s: np.ndarray
    seconds: np.ndarray
    jpegs: list[bytes]
    labels: dict


@dataclass
class Reel:
    rng: np.random.Generator
    spans: list[tuple[float, str, str, Shot]] = field(default_factory=list)
    end_s: float = 0.0
    optional: set[str] = field(default_factory=set)
    posters: set[str] = field(default_factory=set)

    def add(self, seconds, view, shot, kind="clean"):
        self.spans.append((self.end_s, view, kind, shot))
        self.end_s += seconds

    def length(self, usual_s, least_s=3.0):
        return float(np.clip(self.rng.lognormal(np.log(usual_s), 0.7), least_s, 6 * usual_s))

    def film(self, name, origins, treat=lambda picture: picture):
        rng, starts = self.rng, np.array([span[0] for span in self.spans])
        times_s = np.arange(rng.random() * 0.3, self.end_s, rng.choice([1, 1, 1, 0.5]) if self.end_s < 70 else 1)
        if name.startswith("deck") and rng.random() < 0.3:  # a recorder that stores a frame only on change
            times_s = starts
        elif gap := rng.choice([0, 3, 3, 10]):  # it looks closely only near a change
            is_near = np.abs(times_s[:, None] - starts).min(axis=1) < rng.choice([0.6, 1.5, 2.5])
            times_s = times_s[is_near | (np.arange(len(times_s)) % gap == 0)]
        noise, quality, jpegs = (
            rng.choice([0, 0, 0.7] + [1.5, 3] * name.startswith(("shots", "watch"))),
            [cv2.IMWRITE_JPEG_QUALITY, 78],
            [],
        )
        grain = (noise * rng.normal(size=(HEIGHT + 32, WIDTH + 32, 1))).astype(np.float32)
        for time_s in times_s:
            picture = treat(self.spans[np.searchsorted(starts, time_s + 0.005, "right") - 1][3](time_s))
            top, left = rng.integers(0, 32, 2)
            picture = np.clip(picture + grain[top : top + HEIGHT, left : left + WIDTH], 0, 255).astype(np.uint8)
            jpegs.append(cv2.imencode(".jpg", picture[..., ::-1], quality)[1].tobytes())
        views = dict.fromkeys(view for _, view, kind, _ in self.spans if kind == "clean")
        labels = {
            "video": name,
            "runs": [span[:3] for span in self.spans],
            "scenes": [{"views": [view], "needed": view not in self.optional, "most": 1} for view in views],
            "posters": sorted(self.posters & set(views)),
        }
        return Clip(name, origins, times_s, np.diff(times_s, append=self.end_s), jpegs, labels)


def colour(rng, low=0, high=256):
    return tuple(map(int, rng.integers(low, high, 3)))


def plain(rgb):
    return np.full((HEIGHT, WIDTH, 3), rgb, np.uint8)


def oval(width, height):
    return cv2.ellipse(np.zeros((height, width), np.uint8), ((width / 2, height / 2), (width, height), 0), 1, -1) > 0


def still(picture):
    return lambda time_s: picture


def words(rng, count):
    return " ".join("".join(rng.choice(list(string.ascii_lowercase), rng.integers(2, 10))) for _ in range(count))


def written(paper, lines, height=HEIGHT):
    """A page, drawn large and then shrunk. Each line has a place and a size in the small picture's pixels."""
    page = Image.fromarray(cv2.resize(paper, (3 * WIDTH, 3 * height), interpolation=cv2.INTER_NEAREST))
    for (x, y), size, ink, text, anchor in lines:
        ImageDraw.Draw(page).text((3 * x, 3 * y), text, ink, ImageFont.load_default(round(3 * size)), anchor)
    return cv2.resize(np.array(page), (WIDTH, height), interpolation=cv2.INTER_AREA)
