"""The parameters that belong to no one step."""

from functools import cached_property

from pydantic import Field

from vsum_core.settings.parameters import Parameters

_VIDEO_EXTENSIONS = (
    "264 265 3g2 3gp asf avi dav divx dv dvr-ms f4v flv h264 h265 hevc insv ivf m1v m2p m2t m2ts m2v m4v mjpeg mjpg "
    "mk3d mkv mod mov mp4 mpe mpeg mpg mts mxf nut ogm ogv qt rm rmvb tod tp trp ts vob vro webm wmv wtv y4m"
)


class Count(Parameters):
    table = ""

    keyframes: int | None = Field(default=None, ge=1, le=2000)
    """Exactly this many keyframes a video. Unset, or `auto`, lets the content decide."""


class Watchdog(Parameters):
    table, is_keyed = "decode", False

    stall_s: float = Field(default=60.0, ge=1)
    """Seconds without progress after which `vsum run` kills a decoder."""


class Finding(Parameters):
    table, is_keyed = "decode", False

    extensions: tuple[str, ...] = tuple(_VIDEO_EXTENSIONS.split())
    """Files with these extensions, in any letter case, count as videos in a folder."""

    @cached_property
    def _endings(self) -> tuple[str, ...]:
        return tuple("." + each.lower().lstrip(".") for each in self.extensions)

    def takes(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        return name.lower().endswith(self._endings, 1) and not name.startswith("._")
