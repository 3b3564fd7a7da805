"""Record a small DEST as a release writes it, for test_releases.py:

./dev python tests/releases/record.py PATH/TO/THAT/RELEASES/vsum 0.1.0
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from support.videos import write_sound, write_video

SETTINGS = (
    "keyframes=2",
    "describe.ridge=0.2",
    "segment.penalty=2",
    "cluster.distinctness=1.2",
    "select.quality_weight=10",
    "export.format=webp",
    "render.formats=sheet,html,vtt,chapters,csv,otio",
    "render.sheet_width_px=480",
)

if __name__ == "__main__":
    command, version = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        videos = Path(scratch, "videos")
        write_video(videos / "a.mp4", [(0, 5), (1, 5), (2, 5)], size=(128, 72), fps=4)
        whole = write_video(videos / "été/b.mkv", [(3, 8), (4, 8)], size=(128, 72), fps=4).read_bytes()
        (videos / "half.mkv").write_bytes(whole[:-600])
        (videos / "bad.mp4").write_bytes(b"")
        write_sound(videos / "sound.mp4")
        for file in videos.rglob("*.*"):
            os.utime(file, (1_700_000_000, 1_700_000_000))
        # The records hold absolute paths. This one leads to the videos wherever they are unpacked.
        run = [command, "run", "/proc/self/cwd/videos", "--out", "/proc/self/cwd/out"]
        subprocess.run([*run, "--method", "density"], cwd=scratch)
        subprocess.run([*run, "--save", *(f"--set={each}" for each in SETTINGS)], cwd=scratch, check=True)
        with tarfile.open(Path(__file__).with_name(f"{version}.tar.xz"), "w:xz") as archive:
            archive.add(scratch, ".")
