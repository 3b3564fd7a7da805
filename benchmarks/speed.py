"""Print the speed tables: whole commands, with a cold cache. docs/speed.md describes the inputs.

./dev python benchmarks/speed.py CAMERA LONG_GOP FILM --work FOLDER [--only SECTION ...]
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

import av
from measure import PEERS, peer, row, s3, table, timed, videos_in, vsum
from simulate import simulate_archive

from support.runs import upload
from support.servers import BUCKET, Proxy
from support.videos import repeat
from vsum_core.steps.step import STAGES
from vsum_core.engine.registry import registry

X264 = "-c:v", "libx264", "-preset", "ultrafast", "-coder", "cabac"
CODECS = {
    "HEVC, 1080p": (
        "hevc.mp4",
        "-c:v",
        "libx265",
        "-preset",
        "ultrafast",
        "-b:v",
        "5M",
        "-x265-params",
        "log-level=none",
    ),
    "VP9, 1080p": ("vp9.webm", "-c:v", "libvpx-vp9", "-deadline", "realtime", "-cpu-used", "8", "-b:v", "4M"),
    "H.264, 4K": ("4k.mp4", *X264, "-s", "3840x2160", "-g", "25", "-b:v", "40M"),
}


def hours_in(source):
    return sum(av.open(video).duration for video in videos_in(source)) / 3.6e9


class Bench:
    def __init__(self, camera, long_gop, film, work):
        self.camera, self.long_gop, self.film, self.work, self.out = camera, long_gop, film, work, work / "out"

    def made(self, name, source, *options):
        """An input that is derived once, and kept."""
        if not (self.work / name).exists():
            subprocess.run(["ffmpeg", "-v", "error", "-i", source, "-an", *options, self.work / name], check=True)
        return self.work / name

    def lengthened(self, name, source, hours):
        path = self.work / name
        return path if path.exists() else repeat(source, path, round(hours / hours_in(source)))

    def clips(self):
        if not (folder := self.work / "clips").exists():
            folder.mkdir()
            cutting = "-s", "640x360", "-preset", "veryfast", "-force_key_frames", "expr:gte(t,n_forced*3)"
            self.made(
                "clips/%03d.mp4", self.film, *cutting, "-f", "segment", "-segment_time", "3", "-reset_timestamps", "1"
            )
            cut = videos_in(folder)
            for number in range(len(cut), 1000):
                shutil.copy(cut[number % len(cut)], folder / f"{number:03}.mp4")
        return folder

    def peers(self):
        works = {"camera": ("run", self.camera), "long-gop": ("run", self.long_gop), "film": ("summarize", self.film)}
        for name, (file, *options) in CODECS.items():
            works[name] = "summarize", self.made(file, videos_in(self.camera)[-1], "-t", "60", *options)
        peers = [name for name in PEERS if "listing" not in name]
        table("Seconds, and how many times vsum's that is", "Input", "vsum", *peers)
        results = {}
        for name, (command, source) in works.items():
            results[name] = own = vsum(command, source, out=self.out)
            others = (peer(each, source, self.work / "peer") for each in peers)
            row(name, f"{own.seconds:.1f}", *(f"{seconds:.1f} ({seconds / own.seconds:.1f}x)" for seconds in others))
        table("Seconds in each stage, summed over the videos", "Input", *STAGES, "Largest process")
        for name, result in results.items():
            row(
                name,
                *(f"{result.report['stages'][each]['seconds']:.2f}" for each in STAGES),
                f"{result.peak_bytes / 2**20:.0f} MiB",
            )

    def methods(self):
        small = self.made(
            "small.mp4", self.film, "-s", "640x360", "-preset", "veryfast", "-g", "50", "-sc_threshold", "0"
        )
        lengths = self.lengthened("1h.mp4", small, 1), self.lengthened("10h.mp4", small, 10)
        columns = "Film", "Film, from Python", "1 hour", "10 hours", "Ratio", "Largest process", "Cache an hour"
        table("Seconds for each method", "Method", *columns)
        for method in registry().methods:
            script = "import sys, vsum; vsum.summarize(sys.argv[1], method=sys.argv[2])"
            python = timed(sys.executable, "-c", script, self.film, method)
            film, one, ten = (
                vsum("summarize", each, "--method", method, out=self.out) for each in (self.film, *lengths)
            )
            cache = sum(file.stat().st_size for file in self.out.glob("cache/*/*")) / hours_in(lengths[1])
            times = (f"{each.seconds:.1f}" for each in (film, python, one, ten))
            row(
                method,
                *times,
                f"{ten.seconds / one.seconds:.1f}x",
                f"{ten.peak_bytes / 2**20:.0f} MiB",
                f"{cache / 1e6:.0f} MB",
            )

    def tuning(self):
        table("Seconds for one hour of video", "Input", "Cold", "segment.penalty=2", "select.quality_weight=10")
        for name, source in {"camera": videos_in(self.camera)[-1], "film": self.film}.items():
            hour = self.lengthened(f"{name}-1h.mp4", source, 1)
            cold = vsum("summarize", hour, out=self.out).seconds
            changes = "segment.penalty=2", "select.quality_weight=10"
            warm = [vsum("summarize", hour, "--set", change, out=self.out, cold=False).seconds for change in changes]
            row(name, f"{cold:.1f}", *(f"{seconds:.1f} ({seconds / cold:.0%})" for seconds in warm))

    def many(self):
        table("Many videos", "Work", "Seconds", "")
        (new := self.clips() / "new.mp4").unlink(missing_ok=True)
        seconds = vsum("run", self.clips(), out=self.out).seconds
        row("1,000 three-second clips", f"{seconds:.1f}", f"{1000 / seconds:.1f} clips a second")
        shutil.copy(self.clips() / "000.mp4", new)
        among, alone = vsum("run", self.clips(), out=self.out, cold=False), vsum("run", new, out=self.work / "alone")
        row(
            "1,000 up to date and one new",
            f"{among.seconds:.1f}",
            f"{among.seconds / alone.seconds:.1f}x that one alone",
        )

    def cloud(self):
        size, hours = sum(video.stat().st_size for video in videos_in(self.camera)), hours_in(self.camera)
        table(
            "The camera set", "Storage", "Seconds", "Read by decode", "By export", "Requests an hour", "Written an hour"
        )
        with s3(self.work) as url, Proxy(url, delay_s=0.03) as distant:
            source = upload(self.camera, f"s3://{BUCKET}/in")
            os.sync()
            local = vsum("run", self.camera, out=self.out).seconds
            row("disk", f"{local:.1f}", "", "", "", "")
            for name, endpoint in {"S3": url, "S3, 30 ms a request": distant.url}.items():
                result = vsum("run", source, out=f"s3://{BUCKET}/{len(name)}", env={"AWS_ENDPOINT_URL": endpoint})
                traffic = result.report["s3"]
                requests, written = (
                    sum(each[what] for each in traffic.values()) / hours for what in ("requests", "bytes_written")
                )
                read = (f"{traffic[stage]['bytes_read'] / size:.1%}" for stage in ("decode", "export"))
                row(
                    name,
                    f"{result.seconds:.1f} ({result.seconds / local:.2f}x)",
                    *read,
                    f"{requests:,.0f}",
                    f"{written / 1e6:.0f} MB",
                )

    def planning(self):
        table("A night with nothing new, on S3", "Videos", "Seconds", "Requests to plan", "Largest process")
        with s3(self.work), simulate_archive(self.film, self.work, 100_000) as (source, dest, env):
            result = vsum("run", source, out=dest, env=env)
        counts = f"{result.report['videos']['up_to_date']:,} up to date"
        row(
            counts,
            f"{result.seconds:.1f}",
            result.report["s3"]["plan"]["requests"],
            f"{result.peak_bytes / 2**20:.0f} MiB",
        )

    def gpu(self):
        table("The camera set", "Device", "Seconds", "Notes")
        for device in ("cpu", "cuda"):
            result = vsum("run", self.camera, "--set", f"decode.device={device}", out=self.out)
            row(device, f"{result.seconds:.1f}", "; ".join(result.report["notes"][:1]))


if __name__ == "__main__":
    sections = ["peers", "methods", "tuning", "many", "cloud", "planning"] + ["gpu"] * bool(shutil.which("nvidia-smi"))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("camera", "long_gop", "film"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--work", type=Path, required=True, help="for derived inputs, which take about 15 GB")
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    arguments = parser.parse_args()
    arguments.work.mkdir(exist_ok=True)
    bench = Bench(arguments.camera, arguments.long_gop, arguments.film, arguments.work)
    for section in arguments.only:
        getattr(bench, section)()
