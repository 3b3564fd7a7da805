"""The decode stage: a video's samples, and the facts of its stream."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from typing import Any, Literal

from av.codec.hwaccel import HWAccel
from pydantic import Field

from vsum_core.errors import BadVideo
from vsum_core.media.container import Video, open_video
from vsum_core.media.decoder import decoders_for
from vsum_core.media.facts import Facts, read_facts
from vsum_core.media.gpu import try_gpu
from vsum_core.media.groups import Group, keyframes_stand_alone, read_groups
from vsum_core.media.memory import check_memory
from vsum_core.media.packets import PacketReader
from vsum_core.media.sampling.decisions import Pace
from vsum_core.media.sampling.picking import Sample
from vsum_core.media.sampling.sampler import Sampler
from vsum_core.media.tags import read_tags
from vsum_core.settings.parameters import Parameters
from vsum_core.steps.context import Context
from vsum_core.steps.samples import SCHEMA, Stream
from vsum_core.steps.source import content_key_of
from vsum_core.steps.step import step
from vsum_core.storage.artifact import START_OVER, Rows

MAX_SAMPLES = 250_000
_BATCH = 512
_SHORT_S = 20  # a video this short is cheap to sample evenly, and each of its brief shots counts
_SHORT_BYTES_PER_PIXEL = 200
_LONG_GROUP_S = 30
_SHORTCUTS = {
    "mjpeg": {"lowres": "1"},  # MPEG-2 and MPEG-4 could do the same, but then no longer report damage
    **{name: {"skip_loop_filter": "all"} for name in ("h264", "hevc", "vc1", "vp8", "wmv3")},
}


class _KeyframesMislead(Exception):
    """Packets that are flagged as keyframes do not decode alone, as with intra refresh or a careless muxer."""


class Sampling(Parameters):
    table = "decode"

    sampling: Literal["fast", "even"] = "fast"
    """`fast` looks closely only where something could hide; `even` samples every `interval_s`, whatever it costs."""
    interval_s: float = Field(default=1.0, ge=0.01, le=3600)
    """Seconds between close samples, and down to a quarter of it amid quick cuts. Raising it misses brief shots."""
    max_gap_s: float = Field(default=3.0, ge=0.1, le=3600)
    """Seconds: vsum looks wherever a scene or event this long could hide. Raising it decodes less."""


class Hardware(Parameters):
    table, is_keyed = "decode", False

    device: Literal["cpu", "cuda"] = "cpu"
    """`cuda` samples with NVDEC, and falls back to the CPU for a stream that the card cannot decode."""


@step("decode.sample_video", stage="decode", name="samples", version=6, schema=SCHEMA, watchdog=True)
def sample_video(context: Context, *, sampling: Sampling, hardware: Hardware) -> Iterator[Rows]:
    with context.open_source() as file, open_video(file) as video:
        reader = PacketReader(video)
        gpu = try_gpu(reader) if hardware.device == "cuda" else None
        if isinstance(gpu, str):
            context.note(f"decoding on the CPU: {gpu}")
            gpu = None
        facts, pace = read_facts(reader), _pace(video, sampling)
        _refuse_early(video, pace)
        try:
            yield from sample_batches(context, reader, facts, pace, gpu, trust_keyframes=keyframes_stand_alone(reader))
        except _KeyframesMislead:
            yield START_OVER
            context.shelf.clear()
            video.rewind()
            yield from sample_batches(context, PacketReader(video), facts, pace, gpu, trust_keyframes=False)


def _pace(video: Video, sampling: Sampling) -> Pace:
    interval_s, max_gap_s = sampling.interval_s, sampling.max_gap_s
    if sampling.sampling == "even":
        return Pace(interval_s, interval_s, even=True, follows_cuts=False)
    interval_s = min(interval_s, max_gap_s)
    # A header's duration may be false, so the file's size must agree that the video is short.
    length_s, pixels = (video.container.duration or 0) / 1e6, video.stream.cctx.width * video.stream.cctx.height
    if 0 < length_s <= _SHORT_S and video.file.size < _SHORT_BYTES_PER_PIXEL * pixels:
        interval_s = min(interval_s, max(length_s / 3, 0.25))
        return Pace(interval_s, interval_s, even=True)
    return Pace(interval_s, max_gap_s, even=False)


def sample_batches(
    context: Context,
    reader: PacketReader,
    facts: Facts,
    pace: Pace,
    gpu: HWAccel | None = None,
    *,
    trust_keyframes: bool,
) -> Iterator[Rows]:
    video, groups = reader.video, read_groups(reader, trust_keyframes=trust_keyframes)
    first = next(groups, None)
    with decoders_for(video, context.threads, options=_shortcuts(video, first), gpu=gpu) as decoders:
        sampler = Sampler(reader, decoders, facts, pace, context.shelf)
        samples = sampler.samples(first, groups) if first else iter(())
        batch, count = list(islice(samples, _BATCH)), 0
        while following := list(islice(samples, _BATCH)):
            _check_count((count := count + len(batch)) + len(following))
            yield _rows(batch)
            batch = following
    if not batch or sampler.keyframes_lost:
        check_memory(facts.pixels)
    if trust_keyframes and (not batch or sampler.keyframes_lost > sampler.keyframes_tried / 4):
        raise _KeyframesMislead
    damage = sorted(reader.damage)
    if sampler.errors:
        time_s, cause = min(sampler.errors)
        damage.append(f"frames do not decode, first at {max(time_s, 0):.1f} s ({cause})")
    if not batch:
        raise BadVideo("no frame decodes: " + ("; ".join(damage) or "its video stream is empty"))
    duration_s = max(sampler.end_s, batch[-1].time_s + video.frame_s)
    found: dict[str, Any] = {
        "duration_s": round(duration_s, 6),
        "damage": "; ".join(damage) or None,
        "content_key": content_key_of(video.file),
        "trusts_keyframes": trust_keyframes,
    }
    yield _rows(batch, Stream(**asdict(facts) | asdict(read_tags(video)) | found))


def _shortcuts(video: Video, first: Group | None) -> dict[str, str]:
    """Decoder options that save time, and whose loss does not show in a sample several times smaller.

    With them, a keyframe of the summary has to be decoded again, which in a very long group costs more than they save.
    """
    codec = video.stream.cctx
    if min(codec.width, codec.height) < 700 or (first and first.length_s > _LONG_GROUP_S):
        return {}
    return _SHORTCUTS.get(codec.name, {})


def _refuse_early(video: Video, pace: Pace) -> None:
    """An index tells how many samples there would be at the least, without any decoding."""
    if video.is_mp4 and len(entries := video.stream.index_entries) > MAX_SAMPLES:
        step_ticks = pace.gap_s / float(video.stream.time_base or 1)
        _check_count(len({entry.timestamp // step_ticks for entry in entries}))


def _check_count(samples: int) -> None:
    if samples > MAX_SAMPLES:
        raise BadVideo(
            f"it needs more than the limit of {MAX_SAMPLES:,} samples; raise decode.interval_s and max_gap_s"
        )


def _rows(samples: list[Sample], stream: Stream | None = None) -> Rows:
    seek_to, position, checksum = zip(*(sample.address.anchor for sample in samples), strict=True)
    return {
        "time_s": [round(max(sample.time_s, 0.0), 6) for sample in samples],
        "seek_to": seek_to,
        "position": position,
        "checksum": checksum,
        "number": [sample.address.number for sample in samples],
        "end_byte": [sample.address.end_byte for sample in samples],
        "jpeg": [sample.jpeg for sample in samples],
        "stream": [None] * (len(samples) - 1) + [stream and stream.to_json()],
    }
