"""Make the example videos from photographs. README.md credits them.

./dev python examples/make_videos.py FOLDER   # that holds the pictures of Debian's lomiri-wallpapers-16.04
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from skimage import data

FPS, WIDTH, HEIGHT = 20, 640, 360
FOLDER = Path(__file__).parent / "videos"


def shot(picture: np.ndarray, seconds: float, height_share: float = 0.5) -> list[np.ndarray]:
    """A slow push in on a picture, centred that far down it."""
    rgb = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture
    frames = []
    for zoom in np.linspace(1.02, 1.02 + 0.012 * seconds, round(seconds * FPS)) * WIDTH / rgb.shape[1]:
        shift = WIDTH / 2 - zoom * rgb.shape[1] / 2, HEIGHT / 2 - zoom * rgb.shape[0] * height_share
        matrix = np.array([[zoom, 0, shift[0]], [0, zoom, shift[1]]])
        frames.append(
            cv2.warpAffine(rgb, matrix, (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        )
    return frames


def dissolve(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    return [cv2.addWeighted(first, 1 - share, second, share, 0) for share in np.linspace(0, 1, 3 * FPS // 2)]


def gallery() -> Iterator[np.ndarray]:
    """Six scenes, with a fade from black, dissolves, a lapse of focus, and two returns."""
    rocket, astronaut = shot(data.rocket(), 6), shot(data.astronaut(), 6, 0.3)
    stars, cat = shot(data.hubble_deep_field(), 5), shot(data.chelsea(), 7)
    yield from dissolve(np.zeros_like(rocket[0]), rocket[0]) + rocket + astronaut + rocket[: 3 * FPS]
    yield from dissolve(rocket[3 * FPS], stars[0]) + stars + shot(data.camera(), 5, 0.36)
    yield from [cv2.GaussianBlur(frame, (0, 0), 9) for frame in cat[: 3 * FPS]] + cat[3 * FPS :]
    coffee = shot(data.coffee(), 5)
    yield from dissolve(cat[-1], coffee[0]) + coffee + astronaut[: 4 * FPS]


def hike(folder: Path) -> Iterator[np.ndarray]:
    """Six scenes, with fades, a dissolve, a lapse of focus, and a return."""

    def filmed(name: str, height_share: float = 0.5) -> list[np.ndarray]:
        picture = cv2.imread(str(next(folder.glob(f"{name}_by_*.jpg"))), cv2.IMREAD_COLOR_RGB)
        scale = 1.2 * WIDTH / picture.shape[1]
        return shot(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), 6, height_share)

    dogs, ridge, brook = filmed("friends", 0.42), filmed("aitzgorri", 0.45), filmed("life")
    meadow, path, sunset = filmed("seeding"), filmed("picosdeeuropa"), filmed("sunset")
    black = np.zeros_like(dogs[0])
    yield from dissolve(black, dogs[0]) + dogs + ridge + brook
    yield from [cv2.GaussianBlur(frame, (0, 0), 9) for frame in meadow[: 2 * FPS]] + meadow[2 * FPS :]
    yield from ridge[: 3 * FPS] + path + dissolve(path[-1], sunset[0]) + sunset + dissolve(sunset[-1], black)


def lecture() -> Iterator[np.ndarray]:
    """Four slides on one template; the second is shown twice."""
    slides = [
        ("What is in this video?", "An archive holds thousands of hours", "Nobody can watch it all"),
        ("Sample", "Start from the keyframes", "Look closer where things change", "Skip what nothing refers to"),
        ("Group", "Set flawed frames aside", "Merge what shows the same thing"),
        ("Select", "One frame a group", "Sharp, level and typical", "Export it at full size"),
    ]
    for number in (0, 1, 2, 1, 3):
        page = np.full((HEIGHT, WIDTH, 3), 246, np.uint8)
        page[:70] = 30, 60, 120
        title, *points = slides[number]
        cv2.putText(page, title, (30, 48), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (255, 255, 255), 2, cv2.LINE_AA)
        for row, point in enumerate(points):
            cv2.putText(
                page, f"- {point}", (40, 135 + 60 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (35, 35, 35), 2, cv2.LINE_AA
            )
        yield from [page] * (8 * FPS)


def write(name: str, frames: Iterable[np.ndarray]) -> None:
    with av.open(FOLDER / name, "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", FPS, options={"crf": "25", "preset": "slow"})
        stream.cctx.width, stream.cctx.height = WIDTH, HEIGHT
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())


if __name__ == "__main__":
    write("gallery.mp4", gallery())
    write("hike.mp4", hike(Path(sys.argv[1])))
    write("lecture.mp4", lecture())
