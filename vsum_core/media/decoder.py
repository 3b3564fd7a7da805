"""Decoding runs of packets side by side, each from its keyframe, skipping what nothing refers to."""

from collections.abc import Callable, Collection, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple, cast

import av
from av.codec.hwaccel import HWAccel
from av.video.frame import PictureType

from vsum_core.media.container import MAX_PIXELS, Video
from vsum_core.media.memory import BYTES_PER_PIXEL, check_memory
from vsum_core.media.packets import Coded

_COPIED = ("extradata", "width", "height", "bits_per_coded_sample", "reorder_depth", "field_order")
_COPIED_COLOUR = ("pix_fmt", "sample_aspect_ratio", "color_range", "color_primaries", "color_trc", "colorspace")
_BYTES_PER_THREAD = 160 << 20  # enough for 4K; a larger picture gets fewer threads than it is offered
_LONGEST_DELAY = 64  # packets
_WAIT_FOR_A_PICTURE = ("h264", "hevc")  # these hold frames back by themselves
_WITH_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own decoders pass over WebM's alpha
PREDICTED = (PictureType.P, PictureType.B, PictureType.S)


class Shown(NamedTuple):
    frame: av.VideoFrame
    number: int  # of its packet, counted from the keyframe
    time_s: float
    pixel_aspect: float  # as the codec has it


class Decoders:
    """Threads that decode one stream, and the decoders that they reuse."""

    def __init__(self, video: Video, threads: int, options: dict[str, str], gpu: HWAccel | None) -> None:
        source = video.stream.cctx
        self.file, self.frame_s, self.pixels = video.file, video.frame_s, source.width * source.height
        self.threads = max(1, min(threads, threads * _BYTES_PER_THREAD // (BYTES_PER_PIXEL * self.pixels + 1)))
        self.pool = ThreadPoolExecutor(self.threads)
        self.is_exact = not (options or gpu)
        self.reorders = source.has_b_frames
        self._name, self._gpu = source.name, gpu
        if gpu and source.codec.canonical_name == "av1":
            self._name = "av1"  # dav1d, the usual decoder, cannot use a GPU
        if any(key.lower() == "alpha_mode" for key in video.stream.metadata) and source.name in _WITH_ALPHA:
            self._name, self._gpu = _WITH_ALPHA[source.name], None
        self._options = {"max_pixels": str(MAX_PIXELS), **options}
        self._values = {name: getattr(source, name) for name in _COPIED + _COPIED_COLOUR}
        if len(tag := _codec_tag(source)) == 4:
            self._values["codec_tag"] = tag
        self.idle: list[av.VideoCodecContext] = []

    def take(self) -> av.VideoCodecContext:
        try:
            return self.idle.pop()
        except IndexError:
            codec = cast(av.VideoCodecContext, av.CodecContext.create(self._name, "r", hwaccel=self._gpu))
        for name, value in self._values.items():
            if value is not None and not (self._gpu and name == "pix_fmt"):
                setattr(codec, name, value)
        codec.options, codec.thread_count = dict(self._options), 1
        codec.open()
        return codec


def _codec_tag(codec: av.VideoCodecContext) -> str:
    try:
        return codec.codec_tag
    except UnicodeDecodeError:
        return ""


@contextmanager
def decoders_for(
    video: Video, threads: int, *, options: dict[str, str] | None = None, gpu: HWAccel | None = None
) -> Iterator[Decoders]:
    decoders = Decoders(video, threads, options or {}, gpu)
    try:
        yield decoders
    finally:
        decoders.pool.shutdown(cancel_futures=True)


class Playback:
    """One decoder's pass from a keyframe onwards, which may be fed in several pieces."""

    def __init__(self, decoders: Decoders, errors: list[tuple[float, str]]) -> None:
        self._errors = errors  # to which it adds the time and cause of each fault
        self._codec: av.VideoCodecContext | None = None
        self._decoders = decoders
        self._times: dict[int, tuple[float | None, float]] = {}
        self.fed = 0  # packets so far
        self._has_picture = False  # until it has, predicted frames are changes to plain grey
        self._first_s: float | None = None
        self._last_s: float | None = None
        self._last_job: Future | None = None

    def then[T](self, work: Callable[[], T]) -> Future[T]:
        """Do some work on a decoding thread, after the work that this playback was given before."""
        earlier = self._last_job

        def in_turn() -> T:
            if earlier:
                earlier.result()
            return work()

        self._last_job = job = self._decoders.pool.submit(in_turn)
        return job

    def play(self, packets: list[Coded], wanted: Collection[int], *, is_last: bool) -> Generator[Shown]:
        """Frames in the order shown: those of the `wanted` places in `packets`, and those that others refer to.

        After the last piece the decoder is reused, so close this iterator if you leave it early.
        """
        codec = self._codec = self._codec or self._decoders.take()
        # A frame with no timestamp takes its time from the packet that pushes it out, so none may be left out.
        may_skip = all(coded.shown_s is not None for coded in packets)
        self._times = {number: times for number, times in self._times.items() if number > self.fed - _LONGEST_DELAY}
        try:
            for place, coded in enumerate(packets):
                codec.skip_frame = "NONREF" if may_skip and place not in wanted else "DEFAULT"
                if self._first_s is None:
                    self._first_s = coded.time_s
                    self._has_picture = coded.packet.is_discard or codec.name in _WAIT_FOR_A_PICTURE
                self._times[self.fed] = coded.shown_s, coded.decoded_s
                coded.packet.pts = coded.packet.dts = self.fed  # the decoder hands these on to the frames
                self.fed += 1
                yield from self._decode(codec, coded)
            if is_last:
                yield from self._decode(codec, None)
        finally:
            if is_last:
                codec.flush_buffers()
                self._decoders.idle.append(codec)

    def _decode(self, codec: av.VideoCodecContext, coded: Coded | None) -> Iterator[Shown]:
        assert self._first_s is not None
        self._decoders.file.meter.beat()
        self._decoders.file.raise_fault()
        try:
            frames = codec.decode(coded.packet if coded else None)
        except av.FFmpegError as error:
            check_memory(self._decoders.pixels, error)
            if coded and coded.time_s >= self._first_s:  # an open group's first frames lean on the group before
                self._errors.append((coded.time_s, str(error.strerror)))
            return
        for frame in frames:
            if frame.pts not in self._times:
                continue
            shown_s, decoded_s = self._times[frame.pts]
            if shown_s is not None:
                self._last_s = shown_s
            elif frame.dts in self._times:
                self._last_s = self._times[frame.dts][1]
            elif self._last_s is not None:
                self._last_s += self._decoders.frame_s
            else:
                self._last_s = decoded_s + codec.reorder_depth * self._decoders.frame_s
            self._has_picture |= frame.pict_type not in PREDICTED
            if self._last_s < self._first_s or not self._has_picture:
                continue
            if frame.is_corrupt:
                check_memory(self._decoders.pixels)
                self._errors.append((self._last_s, "a frame is corrupt"))
            yield Shown(frame, frame.pts, self._last_s, float(codec.sample_aspect_ratio or 1))
