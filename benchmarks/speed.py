"""Measure whole commands, with a cold cache, and write the tables of docs/speed.md, which describes the inputs.

./dev python benchmarks/speed.py FOOTAGE CAMERA LONG_GOP FILM --work FOLDER [--only TABLE ...]
"""

import argparse
import os
import shutil
from pathlib import Path

from inputs import Inputs, minutes_in
from measure import peer, s3, timed, videos_in, vsum
from support.runs import VSUM, upload
from support.servers import BUCKET, Proxy
from tables import against, mebibytes, table

from vsum_core.engine.registry import registry

_MEMORY_CAP = 2 << 30
# In the last two, PySceneDetect decodes from the start for each still that it saves, which would flatter vsum.
_ONLY_LISTED = "real footage", "one group of pictures", "MPEG-TS"


def peers(inputs, out):
    columns = "Input", "Minutes", "vsum", "PySceneDetect", "Decoding", "Stills", "Largest process"
    with table("peers", *columns) as row:
        for name, make in inputs.kinds().items():
            own = vsum("run", source := make(), out=out)
            theirs_s = peer("PySceneDetect, listing" if name in _ONLY_LISTED else "PySceneDetect", source, out)
            seconds = {stage: each["seconds"] for stage, each in own.report["stages"].items()}
            shares = (f"{seconds[stage] / sum(seconds.values()):.0%}" for stage in ("decode", "export"))
            times = f"{own.seconds:.1f}", against(theirs_s, own.seconds)
            row(name, f"{minutes_in(source):.0f}", *times, *shares, mebibytes(own.peak_bytes))


def others(inputs, out):
    names = "ffmpeg scene filter", "ffmpeg keyframes + thumbnail"
    with table("others", "Input", "vsum", *names) as row:
        for name, source in {"real footage": inputs.footage, "one camera video": videos_in(inputs.camera)[-1]}.items():
            own_s = vsum("run", source, out=out).seconds
            row(name, f"{own_s:.1f}", *(against(peer(each, source, out), own_s) for each in names))


def methods(inputs, out):
    with table("methods", "Method", "Film", "1 hour", "4 hours", "Largest process", "Cache an hour") as row:
        for method in registry().methods:
            sources = inputs.film, inputs.small(1), inputs.small(4)
            film, one, four = (vsum("summarize", each, "--method", method, out=out) for each in sources)
            cache = sum(file.stat().st_size for file in out.glob("cache/*/*")) * 60 / minutes_in(sources[-1])
            times = f"{film.seconds:.1f}", f"{one.seconds:.1f}", against(four.seconds, one.seconds)
            row(method, *times, mebibytes(four.peak_bytes), f"{cache / 1e6:.0f} MB")


def tuning(inputs, out):
    changes = "segment.penalty=2", "select.quality_weight=10"
    with table("tuning", "Input", "From nothing", *(f"`{each}`" for each in changes)) as row:
        for name, source in {"camera": videos_in(inputs.camera)[-1], "film": inputs.film}.items():
            hour = inputs.lengthened(f"{name}-1h.mp4", source, 60)
            cold_s = vsum("summarize", hour, out=out).seconds
            warm_s = [vsum("summarize", hour, "--set", change, out=out, cold=False).seconds for change in changes]
            row(name, f"{cold_s:.1f}", *(f"{seconds:.1f} ({seconds / cold_s:.0%})" for seconds in warm_s))


def many(inputs, out):
    clips = inputs.clips(1000)
    (new := clips / "new.mp4").unlink(missing_ok=True)
    with table("many", "Work", "Seconds") as row:
        row("1,000 three-second clips", f"{vsum('run', clips, out=out).seconds:.1f}")
        shutil.copy(clips / "000.mp4", new)
        row("those again, and one new", f"{vsum('run', clips, out=out, cold=False).seconds:.1f}")
        row("that one alone", f"{vsum('run', new, out=out).seconds:.1f}")


def cloud(inputs, out):
    size, hours = sum(video.stat().st_size for video in videos_in(inputs.camera)), minutes_in(inputs.camera) / 60
    columns = "Storage", "Seconds", "Read", "Reads an hour", "Other requests an hour", "Written an hour"
    with table("cloud", *columns) as row, s3(inputs.work) as url, Proxy(url, delay_s=0.03) as distant:
        source = upload(inputs.camera, f"s3://{BUCKET}/in")
        os.sync()
        local_s = vsum("run", inputs.camera, out=out).seconds
        row("disk", f"{local_s:.1f}", *[""] * 4)
        for name, endpoint in {"S3": url, "S3, 30 ms a request": distant.url}.items():
            result = vsum("run", source, out=f"s3://{BUCKET}/{len(name)}", env={"AWS_ENDPOINT_URL": endpoint})
            traffic = result.report["s3"]
            read, requests, written = (
                sum(each[what] for each in traffic.values()) for what in ("bytes_read", "requests", "bytes_written")
            )
            decoding = traffic["decode"]["requests"]
            counts = (f"{count / hours:,.0f}" for count in (decoding, requests - decoding))
            row(
                name, against(result.seconds, local_s), f"{read / size:.1%}", *counts, f"{written / hours / 1e6:.0f} MB"
            )


def limits(inputs, out):
    """RLIMIT_DATA caps what each process may allocate."""
    with table("limits", "Input", "Seconds", "Keyframes", "Largest process") as row:
        for name, source in {"8K HEVC, 10 bits, one minute": inputs.huge(), "48 hours at 180p": inputs.long()}.items():
            shutil.rmtree(out, ignore_errors=True)
            result = timed("prlimit", f"--data={_MEMORY_CAP}", *VSUM, "run", source, "--out", out, "--json")
            keyframes = len(list(out.glob("videos/*/keyframes/*")))
            row(name, f"{result.seconds:.1f}", keyframes, mebibytes(result.peak_bytes))


if __name__ == "__main__":
    by_name = {each.__name__: each for each in (peers, others, methods, tuning, many, cloud, limits)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("footage", "camera", "long_gop", "film"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--work", type=Path, required=True, help="for derived inputs, which take about 20 GB")
    parser.add_argument("--only", nargs="+", choices=by_name, default=by_name)
    only = (arguments := vars(parser.parse_args())).pop("only")
    arguments["work"].mkdir(exist_ok=True)
    for name in only:
        by_name[name](Inputs(**arguments), arguments["work"] / "out")
