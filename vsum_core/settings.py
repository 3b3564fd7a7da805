"""Every parameter, declared once. The command line, TOML, deployments and the reference derive from this."""

import re
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

MethodName = Literal["story", "sparse", "silhouette", "density", "uniform"]
OutputFormat = Literal["sheet", "html", "vtt", "chapters", "csv", "otio"]

VIDEO_EXTENSIONS = (
    "264 265 3g2 3gp asf avi dav divx dv dvr-ms f4v flv h264 h265 hevc insv ivf m1v m2p m2t m2ts m2v m4v mjpeg mjpg "
    "mk3d mkv mod mov mp4 mpe mpeg mpg mts mxf nut ogm ogv qt rm rmvb tod tp trp ts vob vro webm wmv wtv y4m"
)

# These say how to work, not what to make, so they are in no cache key.
OPERATIONAL = ("decode.device", "decode.stall_s", "decode.extensions")


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    @field_validator("*", mode="before")
    @classmethod
    def _split_words(cls, value: Any, info: Any) -> Any:
        """Let `sheet,html` stand for a list, as people type it after --set."""
        is_list = isinstance(cls.model_fields[info.field_name].default, tuple)
        return re.findall(r"[^][\s,]+", value) if is_list and isinstance(value, str) else value


class Decode(Table):
    sampling: Literal["fast", "even"] = "fast"
    """`fast` looks closely only where something happens; `even` samples every `interval_s`, whatever it costs."""
    interval_s: float = Field(default=1.0, ge=0.01, le=3600)
    """Seconds between samples where vsum looks closely. Raising it is faster, and misses brief shots."""
    max_gap_s: float = Field(default=3.0, ge=0.1, le=3600)
    """Seconds: no scene or event this long is missed. Raising it decodes less."""
    device: Literal["cpu", "cuda"] = "cpu"
    """`cuda` samples with NVDEC, and falls back to the CPU for a stream that the card cannot decode."""
    stall_s: float = Field(default=60.0, ge=1)
    """Seconds without progress after which `vsum run` kills a decoder."""
    extensions: tuple[str, ...] = tuple(VIDEO_EXTENSIONS.split())
    """Files with these extensions, in any letter case, count as videos in a folder."""


class Features(Table):
    hue_bins: int = Field(default=16, ge=2, le=64)
    """Hue bins of the HSV histogram, beside 4 each of saturation and value. Raising it tells closer colours apart."""


class Skim(Table):
    window_s: float = Field(default=210.0, ge=10, le=1800)
    """Seconds of video that are clustered at a time. Raising it keeps fewer repeats, and takes longer."""
    min_eigenvalue: float = Field(default=0.005, gt=0, lt=1)
    """The paper's θa: a window has one cluster for each eigenvalue above it. Raising it keeps fewer frames."""
    keep_share: float = Field(default=0.07, gt=0, le=1)
    """Frames kept for each second that a cluster lasts, and at least one. Raising it gives select more choice."""
    max_samples: int = Field(default=2000, ge=10, le=20_000)
    """The most samples that are clustered; a longer video is thinned evenly. Memory grows with its square."""


class Describe(Table):
    ridge: float = Field(default=0.15, gt=0)
    """The paper's α, the ridge of the ScSPM code. Raising it spreads each patch over more atoms."""


class Segment(Table):
    penalty: float = Field(default=1.0, ge=0)
    """The paper's C, the price of a change point. Raising it gives fewer, longer segments."""


class Cluster(Table):
    distinctness: float = Field(default=1.0, gt=0, le=4)
    """How different two views must be to get a keyframe each, as a multiple of the default. Raising it gives fewer."""
    keep_returns: bool = False
    """Give a scene a new keyframe each time that the video returns to it, as a diary wants."""
    count_scale: float = Field(default=24.0, ge=1)
    """Without `keyframes`, a video gets at most this times the fourth root of its minutes."""
    min_eigenvalue: float = Field(default=0.01, gt=0, lt=1)
    """The paper's θb: a segment has one cluster for each eigenvalue above it. Raising it gives fewer keyframes."""
    linkage: Literal["ward", "average", "complete", "single"] = "ward"
    """How the distance between two clusters is measured while they are merged."""
    count_range: float = Field(default=2.0, ge=1, le=10)
    """K is tried from its first estimate divided by this, to that estimate times this. Raising it takes longer."""


class Select(Table):
    quality_weight: float = Field(default=100.0, ge=0)
    """The paper's λ. Raising it favours sharp, steady, level frames over typical ones."""
    ridge: float = Field(default=0.1, gt=0)
    """The paper's η. Raising it rebuilds each group's centre from more of the others."""


class Export(Table):
    format: Literal["jpeg", "png", "webp"] = "jpeg"
    """The stills' file format."""
    max_side_px: int = Field(default=0, ge=0)
    """Pixels: a still's longer side is scaled down to this. 0 keeps the full size."""
    quality: int = Field(default=90, ge=1, le=100)
    """JPEG or WebP quality. Raising it gives larger, truer files."""


class Render(Table):
    formats: tuple[OutputFormat, ...] = ("sheet", "html")
    """What is written beside summary.json."""
    sheet_width_px: int = Field(default=1600, ge=480, le=8000)
    """Pixels: the most that storyboard.jpg is wide."""


class Settings(Table):
    method: MethodName = "story"
    """How the keyframes are chosen."""
    keyframes: int | None = Field(default=None, ge=1, le=2000)
    """Exactly this many keyframes a video. Unset, or `auto`, lets the content decide."""
    decode: Decode = Decode()
    features: Features = Features()
    skim: Skim = Skim()
    describe: Describe = Describe()
    segment: Segment = Segment()
    cluster: Cluster = Cluster()
    select: Select = Select()
    export: Export = Export()
    render: Render = Render()

    @field_validator("keyframes", mode="before")
    @classmethod
    def _auto(cls, value: Any) -> Any:
        """TOML has no null, so a saved count needs a word that undoes it."""
        return None if value == "auto" else value

    def flat(self) -> dict[str, Any]:
        """Every value under its dotted name."""
        return flatten(self.model_dump(mode="json"))


def flatten(tables: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in tables.items():
        flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def nest(flat: dict[str, Any]) -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for dotted, value in flat.items():
        table, _, name = dotted.rpartition(".")
        (tables.setdefault(table, {}) if table else tables)[name] = value
    return tables


DEFAULTS = Settings().flat()
