"""Count the altered copies that `vsum copies` finds, and its false pairs, for docs/copies.md.

./dev python benchmarks/copies.py FOOTAGE --work FOLDER
"""

import argparse
import json
import random
import resource
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
from measure import timed, videos_in, vsum
from tables import mebibytes, table
from support.runs import VSUM

from vsum_core.archive.copies.finding import candidates
from vsum_core.archive.copies.prints import prints_of
from vsum_core.archive.features import FeatureExport

_EXCERPT_S = 22
_MARK = "drawbox=iw*0.68:ih*0.8:iw*0.3:ih*0.14:white@0.6:fill,drawtext=text=SAMPLE:fontsize=h/7:x=w/20:y=h/12"
_MARK += ":fontcolor=white"
ALTERATIONS = {
    "scaled": "fps=25,scale=320:-2",
    "boxed-and-brightened": "eq=brightness=0.12:contrast=1.1,scale=400:-2,pad=480:ceil(ih*0.7)*2:(ow-iw)/2:(oh-ih)/2",
    "cropped-and-watermarked": f"crop=iw*0.9:ih*0.9:iw*0.07:ih*0.04,{_MARK},scale=480:-2",
}


def alter(videos, folder, seed):
    """Each file's original, and the part of that which it shows. A video's two excerpts do not overlap."""
    parts, commands, rng = {}, [], random.Random(seed)
    for video in videos:
        with av.open(video) as container:
            length_s = container.duration / 1e6
        parts[f"original/{video.name}"] = video.name, 0, length_s
        (folder / "original").mkdir(parents=True, exist_ok=True)
        if not (link := folder / "original" / video.name).exists():
            link.symlink_to(video.resolve())
        jobs = [(kind, filters, 0, length_s) for kind, filters in ALTERATIONS.items()]
        for half in range(2 if length_s > 2 * _EXCERPT_S else 1):
            start_s = round(half * length_s / 2 + rng.uniform(0, max(length_s / 2 - _EXCERPT_S, 0)), 1)
            jobs.append((f"excerpt-{half + 1}", rng.choice(list(ALTERATIONS.values())), start_s, _EXCERPT_S))
        for kind, filters, start_s, seconds in jobs:
            parts[name := f"{kind}/{video.stem}.mp4"] = video.name, start_s, start_s + seconds
            (folder / kind).mkdir(exist_ok=True)
            reading = "ffmpeg", "-nostdin", "-v", "error", "-i", video, "-ss", start_s, "-t", seconds, "-an"
            coding = "-vf", filters, "-preset", "veryfast", "-crf", 30, "-g", rng.choice([50, 120, 250]), "-threads", 1
            commands += [] if (folder / name).exists() else [list(map(str, (*reading, *coding, folder / name)))]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(subprocess.check_call, commands))
    return parts


def simulate(dest, count):
    """The search for pairs among many videos, whose hashes are the real ones' under a mask of their own.

    One in a hundred is a copy of the one before it, with a tenth of its bits flipped. Aligning them is not included.
    """
    real, rng, prints = list(prints_of(FeatureExport(str(dest), "grey")).values()), np.random.default_rng(0), []
    for number in range(count):
        own = real[rng.integers(len(real))]
        hashes = own.hashes ^ rng.integers(2**64, dtype=np.uint64)
        if number % 100 == 1:
            own = prints[-1]
            hashes = own.hashes ^ np.packbits(rng.random((len(own.hashes), 64)) < 0.1).view(np.uint64)
        prints.append(own._replace(hashes=hashes, duration_s=max(own.duration_s, 20)))
    started = time.perf_counter()
    pairs = {tuple(sorted(pair)) for pair in candidates(prints)}
    found = sum((number - 1, number) in pairs for number in range(1, count, 100))
    seconds, memory = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
    with table("many-copies", "Videos", "Hashes", "Seconds", "Memory", "Pairs to align", "Copies among them") as row:
        counts = f"{count:,}", f"{sum(len(each.hashes) for each in prints):,}"
        row(*counts, f"{seconds:.0f}", mebibytes(memory), f"{len(pairs):,}", f"{found:,} of {count // 100:,}")


def main(footage, work, seed, simulated):
    parts = alter(videos_in(footage), work / f"altered-{seed}", seed)
    vsum("run", work / f"altered-{seed}", "--method", "uniform", out=work / f"out-{seed}", cold=False)
    run = timed(*VSUM, "copies", work / f"out-{seed}", "--json")
    found, false, misplaced = Counter(), [], []
    for pair in run.report["pairs"]:
        (video, start_s, end_s), (other, own_start_s, own_end_s) = parts[pair["video"]], parts[pair["other"]]
        if video != other or min(end_s, own_end_s) - max(start_s, own_start_s) < 10:
            false.append(pair)
        elif abs(start_s + pair["start_s"] - own_start_s) > 2:
            misplaced.append(pair)
        for name, partner in (pair["video"], pair["other"]), (pair["other"], pair["video"]):
            found[name] += video == other and partner.startswith("original/")
    with table("copies", "Measure", "Result") as row:
        for kind in (*ALTERATIONS, "excerpt"):
            own = [name for name in parts if name.startswith(kind)]
            row(f"{kind}: paired with the original", f"{sum(found[name] for name in own)} of {len(own)}")
        row("false pairs", f"{len(false)} of {len(run.report['pairs'])}")
        row("pairs placed over 2 s wrong", len(misplaced))
        row("seconds", f"{run.seconds:.0f}")
    missed = [name for name in parts if not found[name] and not name.startswith("original/")]
    print(json.dumps({"missed": missed, "false": false, "misplaced": misplaced}))
    simulate(work / f"out-{seed}", simulated)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("footage", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--simulated", type=int, default=100_000, help="how many videos")
    main(**vars(parser.parse_args()))
