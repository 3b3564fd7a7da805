"""Time decoding and embedding with a GPU and without, for docs/speed.md. It makes its own inputs.

./dev python benchmarks/gpu.py --work FOLDER [--model-folder FOLDER]
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import cv2
import numpy as np
from measure import python, vsum
from support.runs import ROOT
from support.videos import repeat
from tables import table

_KINDS = {
    "H.264, 1080p, a keyframe a second": (1080, "libx264", {"b": "14M", "g": "20", "sc_threshold": "0"}),
    "H.264, 1080p, long groups": (1080, "libx264", {"b": "5M"}),
    "HEVC, 4K, a keyframe a second": (2160, "libx265", {"b": "30M", "x265-params": "keyint=20:log-level=none"}),
    "HEVC, 4K, long groups": (2160, "libx265", {"b": "15M", "x265-params": "log-level=none"}),
}
_REPEATS, _VIDEOS = 7, 4
_EMBEDDING = """
import json, os, sys, time, numpy
from vsum_core.features.embedding import Model, embedder
pictures = list(numpy.random.default_rng(0).integers(256, size=(int(sys.argv[2]), 144, 256, 3), dtype="uint8"))
times, cores = [time.perf_counter()], len(os.sched_getaffinity(0))
for batch in pictures[:1], pictures:
    embedder(Model(model_folder=sys.argv[1] or None)).pictures(batch, cores)
    times.append(time.perf_counter())
print(json.dumps({"load_s": times[1] - times[0], "picture_s": (times[2] - times[1]) / len(pictures)}))
"""


def make(folder, height, codec, options):
    """The example of a hike, enlarged, with sensor noise, and repeated."""
    if not folder.exists():
        folder.mkdir(parents=True)
        size, piece = (height * 16 // 9, height), folder.with_suffix(".mp4")
        noise = np.random.default_rng(0).integers(6, size=(7, *size[::-1], 3), dtype=np.uint8)
        with av.open(ROOT / "examples/videos/hike.mp4") as reading, av.open(piece, "w") as writing:
            stream = writing.add_stream(codec, 20, options={"preset": "superfast"} | options)
            stream.cctx.width, stream.cctx.height = size
            for number, frame in enumerate(reading.decode(video=0)):
                rgb = cv2.add(cv2.resize(frame.to_ndarray(format="rgb24"), size), noise[number % len(noise)])
                writing.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
            writing.mux(stream.encode())
        for number in range(_VIDEOS):
            repeat(piece, folder / f"{number}.mp4", _REPEATS)
    return folder


def on_cores(count, work, *arguments, **options):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        return work(*arguments, **options)
    finally:
        os.sched_setaffinity(0, cores)


def main(work, model_folder):
    counts = 2, len(os.sched_getaffinity(0))
    with ThreadPoolExecutor() as pool:
        folders = list(pool.map(lambda name: make(work / name.replace(".", ""), *_KINDS[name]), _KINDS))
    columns = [f"{count} cores{also}" for count in counts for also in ("", " and GPU")]
    with table("gpu-decoding", "Input", *columns) as row:
        for name, folder in zip(_KINDS, folders, strict=True):
            runs = [
                on_cores(count, vsum, "run", folder, "--set", f"decode.device={device}", out=work / "out")
                for count in counts
                for device in ("cpu", "cuda")
            ]
            assert not any(run.report["notes"] for run in runs), "it fell back to the CPU"
            row(name, *(f"{run.seconds:.1f}" for run in runs))
    with table("gpu-embedding", "Two cores", "Loading the model", "A picture") as row:
        for name, count, env in ("alone", 32, {"CUDA_VISIBLE_DEVICES": ""}), ("and the GPU", 512, {}):
            times = on_cores(2, python, _EMBEDDING, model_folder, count, env=env).report
            row(name, f"{times['load_s']:.1f} s", f"{1000 * times['picture_s']:.1f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--model-folder", default="")
    main(**vars(parser.parse_args()))
