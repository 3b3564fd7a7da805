"""Opening a video safely, and finding the stream that a player would show."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any

import av
import av.format
from av.container import Flags, InputContainer
from av.stream import Discard, Disposition

from vsum_core.errors import BadVideo, NoVideo, VsumError
from vsum_core.media.boxes import Retagged, codec_tags
from vsum_core.media.encryption import ENCRYPTED, is_encrypted_file, is_encrypted_stream
from vsum_core.media.memory import check_memory
from vsum_core.storage.store import SourceFile

MAX_PIXELS = 8192 * 8192

# Only formats that hold their own media: a playlist or a concat script would open other files.
_FORMATS = (
    "asf,av1,avi,dhav,dnxhd,dv,flv,gxf,h261,h263,h264,hevc,ivf,live_flv,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,"
    "mpjpeg,mxf,nsv,nut,nuv,obu,ogg,rm,swf,vc1,vvc,wtv,yuv4mpegpipe,"
    "apng,gif,bmp_pipe,jpeg_pipe,png_pipe,tiff_pipe,webp_pipe,"
    "aac,ac3,aiff,amr,ape,caf,eac3,flac,mp3,wav,wv"
)
_COVER_ART = Disposition.attached_pic | Disposition.timed_thumbnails


class Video:
    """An open container and its main video stream."""

    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.declared_size = declared_size(file)
        self.is_cut_short = self.declared_size > file.size
        self._tags = codec_tags(file)
        if is_encrypted_file(file, self._tags):
            raise BadVideo(ENCRYPTED)
        self._open()

    def _open(self) -> None:
        self.container = _open_container(self.file, self._tags)
        try:
            self.stream = _main_stream(self.container)
        except VsumError:
            self.container.close()
            raise

    def close(self) -> None:
        self.container.close()

    def rewind(self) -> None:
        """Go back to the first packet, which seeking cannot promise."""
        self.container.close()
        self._open()

    @property
    def is_mp4(self) -> bool:
        return self.container.format.name.startswith("mov")

    @property
    def is_broadcast(self) -> bool:
        """Whether this is a transport or program stream, which may start, break off and resume anywhere."""
        return self.container.format.name in ("mpegts", "mpeg")

    @property
    def seeks_by_byte(self) -> bool:
        """Whether it lacks an index, and times that one could search."""
        is_raw = self.container.format.flags & av.format.Flags.no_timestamps.value
        return self.is_broadcast or bool(is_raw)

    @property
    def frame_s(self) -> float:
        return 1 / float(self.stream.guessed_rate or self.stream.average_rate or 25)


@contextmanager
def open_video(file: SourceFile) -> Iterator[Video]:
    """Open the main video stream. A storage fault during the block is raised as such, whatever FFmpeg made of it."""
    try:
        with _signals_as_faults(file), closing(Video(file)) as video:
            yield video
    except av.FFmpegError as error:
        check_memory(0, error)
        raise file.fault or BadVideo(f"it cannot be read: {error.strerror}") from None
    finally:
        file.raise_fault()


@contextmanager
def _signals_as_faults(file: SourceFile) -> Iterator[None]:
    """PyAV swallows a KeyboardInterrupt that is raised while it reads, and then ends as if the video were complete.

    So what a signal's handler raises is kept as the file's fault, which the reader and the decoders look for.
    """

    def keeping(handler: Callable, *arguments: Any) -> None:
        try:
            handler(*arguments)
        except BaseException as interruption:
            file.fault = interruption

    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ():
            if callable(handler := signal.getsignal(number)):
                signal.signal(number, partial(keeping, handler))
                stack.callback(signal.signal, number, handler)
        yield


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise BadVideo(f"its picture of {width}x{height} is past the limit of 8192x8192 pixels")


def declared_size(file: SourceFile) -> int:
    """How long a Matroska, AVI or ASF file says that it is, or 0. Cut short, these end without any error."""
    file.seek(0)
    head = file.read(4096)
    file.seek(0)
    if head.startswith(b"RIFF") and head[4:8] != b"\xff" * 4:
        return 8 + int.from_bytes(head[4:8], "little")
    if head.startswith(b"\x30\x26\xb2\x75") and (at := head.find(b"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11")) > 0:
        return int.from_bytes(head[at + 40 : at + 48], "little")  # in the File Properties object
    if head.startswith(b"\x1a\x45\xdf\xa3") and 0 < (at := head.find(b"\x18\x53\x80\x67") + 4) - 4 < len(head) - 12:
        width = 9 - head[at].bit_length()  # of the Segment's size; all ones means that it is unknown
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(head[at : at + width]) & unknown
        return 0 if size == unknown else at + width + size
    return 0


def _open_container(file: SourceFile, tags: dict[bytes, int]) -> InputContainer:
    file.seek(0)
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "none", "max_pixels": str(MAX_PIXELS)}
    # FFmpeg does not know the tag that Dolby Vision gives to AV1.
    seen: Any = Retagged(file, tags[b"dav1"], b"av01") if b"dav1" in tags else file
    try:
        container = av.open(seen, "r", options=options)
    except (av.FFmpegError, OSError) as error:
        check_memory(0)
        file.seek(0)
        raise BadVideo(_why_unreadable(file.read(512), error)) from None
    # FFmpeg's guesses at missing timestamps are wrong wherever frames are reordered.
    container.flags &= ~Flags.gen_pts.value
    return container


def _why_unreadable(head: bytes, error: Exception) -> str:
    if not head:
        return "the file is empty"
    if head[4:8] == b"ftyp":
        return "its MP4 index (the moov atom) is missing or damaged, as when a recording or a copy is cut short"
    if head.lstrip().startswith((b"ffconcat", b"#EXTM3U")):
        return "it is a playlist, not a video; vsum does not follow links to other files"
    if head.lstrip().startswith(b"<"):
        return "it is a web page or XML, not a video"
    return f"it is in no video format that vsum reads ({getattr(error, 'strerror', error)})"


def _main_stream(container: InputContainer) -> av.VideoStream:
    moving = [stream for stream in container.streams.video if not stream.disposition & _COVER_ART]
    if not moving:
        if not len(container.streams):
            raise BadVideo("it holds no streams")
        raise NoVideo("it has no video stream")
    best = container.streams.best("video")
    stream = next((stream for stream in moving if best and stream.index == best.index), moving[0])
    if is_encrypted_stream(stream):
        raise BadVideo(ENCRYPTED)
    if stream.cctx is None:
        raise BadVideo("there is no decoder for its video codec")
    check_size(stream.cctx.width, stream.cctx.height)
    for other in container.streams:
        if other.index != stream.index:
            other.discard = Discard.all
    return stream
