"""Videos whose every frame says what it is: a known scene, with its frame number in bars along the top."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from skimage import data

FPS, SIZE = 10, (320, 180)
PICTURES = ["astronaut", "coffee", "rocket", "chelsea", "camera", "immunohistochemistry", "coins"]
_BITS, _BAR_SHARE = 16, 1 / 30


@cache
def scene(number, size=SIZE):
    picture = getattr(data, PICTURES[number])()
    picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def numbered(picture, number):
    if picture.max() < 60:  # bars would light it up
        return picture
    picture = picture.copy()
    bits = (number >> np.arange(picture.shape[1]) * _BITS // picture.shape[1]) & 1
    picture[: round(len(picture) * _BAR_SHARE)] = (100 + 50 * bits)[:, None]
    return picture


def number_of(rgb):
    bars = cv2.resize(rgb[1 : round(len(rgb) * _BAR_SHARE) - 1].mean(axis=2), (_BITS, 1), interpolation=cv2.INTER_AREA)
    return int(((bars[0] > 125) << np.arange(_BITS)).sum())


def scene_of(rgb, tolerance=6):
    """Which scene a picture shows, the right way up and in its own colours, or None."""
    small = cv2.resize(rgb, (32, 18), interpolation=cv2.INTER_AREA).astype(float)
    errors = [np.abs(small - scene(number, (32, 18)))[1:].mean() for number in range(len(PICTURES))]
    return int(np.argmin(errors)) if min(errors) < tolerance else None


def frames_of(scenes, size=SIZE, fps=FPS):
    pictures = [
        scene(what, size) if isinstance(what, int) else what for what, s in scenes for _ in range(round(s * fps))
    ]
    return (numbered(picture, number) for number, picture in enumerate(pictures))


def encode(path, frames, codec="libx264", options=None, *, fps=FPS, format=None, muxing=None, ticks=None, prepare=None):
    """Frames are RGB arrays or ready `VideoFrame`s. `ticks` gives a frame number's timestamp, in frames."""
    path.parent.mkdir(parents=True, exist_ok=True)
    quick = {"preset": "veryfast"} if codec in ("libx264", "libx265") else {"b": "1500k"}
    with av.open(path, "w", format=format, options=muxing or {}) as container:
        stream = container.add_stream(codec, fps, options=quick | (options or {}))
        stream.cctx.thread_count = 1
        for number, picture in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24") if isinstance(picture, np.ndarray) else picture
            if number == 0:
                stream.cctx.width, stream.cctx.height = frame.width, frame.height
                if prepare:
                    prepare(stream)
            frame.pts, frame.time_base = ticks(number) if ticks else number, 1 / Fraction(fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_video(path, scenes, *arguments, size=SIZE, fps=FPS, **options):
    """Each scene is its number, or a picture, with its seconds."""
    return encode(path, frames_of(scenes, size, fps), *arguments, fps=fps, **options)


def _silence(stream):
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
    frame.sample_rate = 8000
    return stream.encode(frame) + stream.encode()


def write_sound(path):
    with av.open(path, "w") as container:
        container.mux(_silence(container.add_stream("aac", 8000, layout="mono")))
    return path


def with_tags(source, path, tags, sound=False):
    """A copy of a video, perhaps with a second of sound."""
    with av.open(source) as reading, av.open(path, "w", options={"movflags": "use_metadata_tags"}) as writing:
        writing.metadata.update(tags)
        stream = writing.add_stream_from_template(reading.streams.video[0])
        stream.cctx.framerate = reading.streams.video[0].guessed_rate
        writing.mux(_silence(writing.add_stream("aac", 8000, layout="mono")) if sound else [])
        for packet in reading.demux(video=0):
            packet.stream = stream
            writing.mux([packet] if packet.size else [])
    return path


def repeat(source, path, times):
    """A video many times over, without encoding it again."""
    with av.open(source) as reading, av.open(path, "w") as writing:
        stream = writing.add_stream_from_template(reading.streams.video[0], opaque=True)
        packets = [(bytes(p), p.pts, p.dts, p.duration, p.is_keyframe) for p in reading.demux(video=0) if p.size]
        length, time_base = sum(each[3] for each in packets), reading.streams.video[0].time_base
        for offset in range(0, times * length, length):
            for content, pts, dts, duration, is_key in packets:
                packet = av.Packet(content)
                packet.stream, packet.time_base, packet.is_keyframe = stream, time_base, is_key
                packet.pts, packet.dts, packet.duration = pts + offset, dts + offset, duration
                writing.mux(packet)
    return path
