"""The speed benchmark's inputs that are derived from others. Each is made once, and kept in the work folder."""

import math
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import av
from measure import videos_in

from support.videos import repeat

_X264 = "-c:v libx264 -preset veryfast"
_X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none"
_PHONE = f"{_X265}:scenecut=0:open-gop=0:keyint=25"
_HLG = "-pix_fmt yuv420p10le -color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc"
_WEB = {
    "HEVC": ("mp4", f"{_X265} -crf 26"),
    "VP9": ("webm", "-c:v libvpx-vp9 -deadline good -cpu-used 5 -row-mt 1 -crf 34 -b:v 0"),
    "AV1": ("mp4", "-c:v libsvtav1 -preset 10 -crf 35"),
}


def minutes_in(source):
    return sum(av.open(video).duration for video in videos_in(source)) / 6e7


@dataclass
class Inputs:
    footage: Path
    camera: Path
    long_gop: Path
    film: Path
    work: Path

    def encoded(self, name, source, options, minutes=0):
        """Encoding is slow, so a short piece is repeated to the length that is wanted."""
        piece = self.work / f"piece-{name}" if minutes else self.work / name
        if not piece.exists():
            subprocess.run(["ffmpeg", "-v", "error", "-i", source, "-an", *options.split(), piece], check=True)
        return self.lengthened(name, piece, minutes)

    def lengthened(self, name, source, minutes):
        path = self.work / name
        return path if path.exists() else repeat(source, path, max(1, math.ceil(minutes / minutes_in(source) - 0.01)))

    def kinds(self):
        """Each kind of input by name, with a function that gives it."""
        walk = videos_in(self.camera)[-1]
        derived = {
            "phone HEVC, 1080p": ("phone.mov", walk, f"-t 60 {_PHONE} -b:v 8M", 5),
            "phone HEVC, 4K HLG": ("phone-4k.mov", walk, f"-t 20 -s 3840x2160 {_HLG} {_PHONE} -b:v 30M", 5),
            **{
                f"web {codec}, {name}": (f"{name}-{codec}.{extension}", source, f"-t {seconds} {options}", 5)
                for name, source, seconds in (("camera", walk, 60), ("film", self.film, 100))
                for codec, (extension, options) in _WEB.items()
            },
            "one group of pictures": ("one-group.mp4", self.film, f"{_X264} -g 99999 -sc_threshold 0"),
            "ProRes": ("prores.mov", walk, "-t 30 -c:v prores -profile:v 2", 2),
        }
        given = {"real footage": self.footage, "camera": self.camera, "long-gop": self.long_gop}
        return {
            **{name: lambda path=path: path for name, path in given.items()},
            **{name: lambda recipe=recipe: self.encoded(*recipe) for name, recipe in derived.items()},
            "MPEG-TS": lambda: self.encoded("recording.ts", self.lengthened("film-1h.mp4", self.film, 60), "-c copy"),
        }

    def small(self, hours):
        piece = self.encoded("small.mp4", self.film, f"-s 640x360 {_X264} -g 50 -sc_threshold 0")
        return self.lengthened(f"small-{hours}h.mp4", piece, 60 * hours)

    def huge(self):
        options = f"-t 4 -s 7680x4320 -pix_fmt yuv420p10le {_PHONE} -b:v 60M"
        return self.encoded("8k.mp4", videos_in(self.camera)[-1], options, 1)

    def long(self):
        return self.encoded("48h.mp4", self.film, f"-s 320x180 -r 12 {_X264} -g 24 -sc_threshold 0", 48 * 60)

    def clips(self, count):
        """Three seconds each, at 360p."""
        if not (folder := self.work / f"clips-{count}").exists():
            folder.mkdir()
            cutting = "-c", "copy", "-f", "segment", "-segment_time", "3", "-reset_timestamps", "1"
            piece = self.encoded("clips.mp4", self.film, f"-s 640x360 {_X264} -force_key_frames expr:gte(t,n_forced*3)")
            subprocess.run(["ffmpeg", "-v", "error", "-i", piece, *cutting, folder / "%03d.mp4"], check=True)
            cut = videos_in(folder)
            for number in range(len(cut), count):
                shutil.copy(cut[number % len(cut)], folder / f"{number:03}.mp4")
        return folder
