"""Seeded videos in which small things come and go, each in full view for three seconds. docs/sampling.md has more."""

import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import av
import cv2
import numpy as np

from support.runs import plan
from support.videos import PICTURES, encode, scene
from vsum_core.engine.pipeline import Pipeline
from vsum_core.media.sampling import decisions

EVENT_S = 3.0
SIZE = WIDTH, HEIGHT = 320, 180
CODECS = "libx264", "libx265", "libvpx-vp9", "libx264", "libsvtav1", "mpeg4", "libx264", "mpeg2video", "libvpx"
_MARGIN = 40  # pixels of backdrop around the frame, for the camera to drift over
_KEPT_NOISE = 31  # frames of noise to draw from, since making each anew costs more than encoding it


class Event(NamedTuple):
    start_s: float  # from here it is in full view
    entry: str
    entry_s: float  # it takes as long to leave
    height: float  # as a share of the frame's; it is half as wide
    picture: int
    across: float
    down: float


class Case(NamedTuple):
    name: str
    codec: str
    container: str
    fps: int
    group_s: float
    rate: str
    quality: float  # from 0, coarse, to 1, fine
    b_frames: bool
    scene_cuts: bool
    noise: int  # grey levels
    leaves: bool
    camera: str
    backdrop: int
    length_s: float
    events: list[Event]


def draw_case(seed, number, events=6):
    rng = np.random.default_rng([seed, number])

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    codec, group_s, backdrop = CODECS[number % len(CODECS)], one_of(1, 2, 4, 5, 8, 10, 10, 20), one_of(*range(6))
    drawn, free_s = [], 0.0
    for _ in range(events):
        entry = one_of("abrupt", "sliding", "fading")
        entry_s = 0.0 if entry == "abrupt" else one_of(0.5, 1.5, 3.0)
        # Most events have a group to themselves, or the look that one earns would find the others for nothing.
        start_s = free_s + group_s / 2 + rng.uniform(2, 2 + group_s) + entry_s
        picture = (backdrop + rng.integers(1, len(PICTURES))) % len(PICTURES)
        drawn.append(Event(start_s, entry, entry_s, one_of(0.1, 0.1, 0.2, 0.4), int(picture), *rng.random(2)))
        free_s = start_s + EVENT_S + entry_s
    return Case(
        name=f"{seed}-{number}-{events}",
        codec=codec,
        container=one_of("mp4", "mkv") if "vpx" in codec or "av1" in codec else one_of("mp4", "mkv", "ts"),
        fps=one_of(10, 10, 15, 25),
        group_s=group_s,
        rate=one_of("constant quality", "constant quality", "constant bit rate"),
        quality=rng.random(),
        b_frames=one_of(False, True),
        scene_cuts=one_of(False, True),
        noise=one_of(0, 0, 2, 5),
        leaves=one_of(False, False, True),
        camera=one_of("still", "still", "drifting"),
        backdrop=backdrop,
        length_s=free_s + group_s + 2,
        events=drawn,
    )


def write_case(case, folder):
    """Encodes the video, unless the folder already has it."""
    path = folder / f"{case.name}.{'mkv' if case.codec == 'libvpx' else case.container}"
    if not path.exists():
        encode(path.with_stem("partial"), _frames(case), case.codec, _options(case), fps=case.fps).rename(path)
    return path


def sample_times(video, *, as_large):
    """The sampler spares effort on large pictures. `as_large` makes it do so on small ones, which encode quickly."""
    cheap_pixels = 0 if as_large else decisions._CHEAP_PIXELS
    with tempfile.TemporaryDirectory() as out, mock.patch.object(decisions, "_CHEAP_PIXELS", cheap_pixels):
        planned = plan(video, Path(out), {})
        pipeline = Pipeline(planned.job(planned.only_source(), 1))
        return pipeline.apply(lambda samples: samples["time_s"].tolist(), ("samples",))


def is_sampled(event, times_s):
    return any(0 <= time_s - event.start_s <= EVENT_S for time_s in times_s)


def _options(case):
    group, is_mpeg, is_vpx = round(case.group_s * case.fps), "mpeg" in case.codec, "vpx" in case.codec
    is_constant, b_frames = case.rate == "constant bit rate", 3 * case.b_frames
    options = {"g": group}
    if is_constant:
        bits = round(40_000 * (1 + is_mpeg) * 8**case.quality)
        options |= {"b": bits, "maxrate": bits, "minrate": bits, "bufsize": bits}
    elif is_mpeg:
        options |= dict.fromkeys(("qmin", "qmax"), round(12 - 9 * case.quality))
    else:
        coarsest = 32 if "x26" in case.codec else 48
        options |= {"crf": round(coarsest * (1 - 0.45 * case.quality)), "b": 2_000_000 * (case.codec == "libvpx")}
    if is_mpeg:
        options |= {"bf": min(b_frames, 2), "sc_threshold": 0 if case.scene_cuts else 10**9}
    elif is_vpx:
        options |= {"deadline": "realtime", "cpu-used": 8, "keyint_min": 0 if case.scene_cuts else group}
    elif case.codec == "libsvtav1":  # it takes a constant bit rate only without reordering, and sets its own limits
        own = f"lp=1:scd={int(case.scene_cuts)}:pred-struct={2 if case.b_frames and not is_constant else 1}"
        options = {name: value for name, value in options.items() if name in ("g", "b", "crf")}
        options |= {"preset": 11, "svtav1-params": own + ":rc=2" * is_constant}
    else:
        own = f"bframes={b_frames}:scenecut={40 * case.scene_cuts}"
        if case.codec == "libx264":
            options["x264-params"] = own + ":nal-hrd=cbr" * is_constant
        else:
            options |= {"preset": "ultrafast", "x265-params": own + ":log-level=none:pools=none:frame-threads=1"}
    return {name: str(value) for name, value in options.items()}


def _frames(case):
    rng = np.random.default_rng(list(case.name.encode()))
    backdrop = scene(case.backdrop, (WIDTH + 2 * _MARGIN, HEIGHT + 2 * _MARGIN))
    noise = rng.normal(0, case.noise, (_KEPT_NOISE, HEIGHT, WIDTH))
    if case.leaves:
        for each in noise:
            each[-60:, -60:] += cv2.resize(rng.normal(0, 7, (30, 30)), (60, 60))
    noise = noise.round().astype(np.int16)
    for time_s in np.arange(round(case.length_s * case.fps)) / case.fps:
        if case.camera == "still":
            picture = backdrop[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN].copy()
        else:
            x, y = _MARGIN * (1 + 0.9 * np.sin(time_s / np.array([5, 8])) + 0.03 * np.sin(time_s * np.array([3, 4])))
            picture = cv2.getRectSubPix(backdrop, SIZE, (x + WIDTH / 2, y + HEIGHT / 2))
        for event in case.events:
            _paint(picture, event, time_s)
        planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
        planes[:HEIGHT] = cv2.add(planes[:HEIGHT], noise[rng.integers(_KEPT_NOISE)], dtype=cv2.CV_8U)
        yield av.VideoFrame.from_ndarray(planes, "yuv420p")


def _paint(picture, event, time_s):
    away_s = max(event.start_s - time_s, time_s - event.start_s - EVENT_S, 0)
    if away_s > event.entry_s:
        return
    share = 1 - away_s / event.entry_s if away_s else 1.0
    height = round(event.height * HEIGHT)
    thing = scene(event.picture, (height // 2, height))
    top, right = round(event.down * (HEIGHT - height)), height // 2 + round(event.across * (WIDTH - height // 2))
    if event.entry == "sliding":  # from the left edge, and only a short way, so that it is slow
        right, share = round(share * (height // 2 + event.across * WIDTH / 8)), 1.0
    if right:
        place = picture[top : top + height, max(right - height // 2, 0) : right]
        place[:] = cv2.addWeighted(place, 1 - share, thing[:, -place.shape[1] :], share, 0)
