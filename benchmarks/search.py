"""Measure `vsum search` on the `queries` of labelled videos, and among a million views, for docs/search.md.

./dev python benchmarks/search.py FOOTAGE --work FOLDER
"""

import argparse
import json
from pathlib import Path

import numpy as np
from measure import python, s3, vsum
from tables import mebibytes, table
from support.runs import upload
from support.servers import BUCKET

import vsum as api
from vsum_core.archive.search.index import Indexed, read_views, write_shards
from vsum_core.evaluation.labels import load_labels
from vsum_core.stages.views import VIEWS
from vsum_core.storage import layout, open_store
from vsum_core.storage.artifact import as_parquet

_VIDEOS, _VIEWS = 10_000, 100
_TIMING = """
import json, sys, time, vsum
from vsum_core.features.embedding import Model, embedder
if sys.argv[2:]:
    embedder(Model())
times = [time.perf_counter()]
for words in "a red car in a car park", "a dog on a beach":
    vsum.search(sys.argv[1], words, limit=5)
    times.append(time.perf_counter())
print(json.dumps({"first": times[1] - times[0], "next": times[2] - times[1]}))
"""


def score(footage, dest):
    labels, ranks = load_labels(str(footage)), []
    for video, own in labels.items():
        for query in json.loads((footage / video).with_suffix(".json").read_text()).get("queries", []):
            hits = api.search(dest, query["text"], limit=5)
            ranks.append([hit.video == video and own.view_at(hit.time_s) in query["views"] for hit in hits])
    return len(ranks), f"{np.mean([own[0] for own in ranks]):.0%}", f"{np.mean([any(own) for own in ranks]):.0%}"


def simulate(real, videos, dest):
    """Each view is a mix of two real ones, with noise."""
    views, rng = list(read_views(open_store(str(real)), videos)), np.random.default_rng(0)
    vectors, model = np.concatenate([each["vector"] for each in views], dtype=np.float32), views[0]["model"][0]

    def indexed(store):
        for number in range(_VIDEOS):
            own = vectors[rng.integers(len(vectors), size=(2, _VIEWS))].sum(axis=0)
            own += 0.03 * rng.standard_normal(own.shape, np.float32)
            own /= np.linalg.norm(own, axis=1, keepdims=True)
            rows = np.arange(_VIEWS)
            columns = {
                "time_s": rows,
                "take": rows,
                "image": ["none"] * _VIEWS,
                "vector": own,
                "model": [model] * _VIEWS,
            }
            store.write(layout.video_file(name := f"{number:05}.mp4", layout.VIEW_TABLE), as_parquet(VIEWS, [columns]))
            yield Indexed(name.encode(), 0, 0, model, own)

    list(write_shards(store := open_store(str(dest)), indexed(store)))


def main(footage, work):
    run = vsum("run", footage, "--searchable", out=work / "real")
    with table("queries", "Views", "Seconds to index", "Queries", "Right one first", "Among the first five") as row:
        views = len(list(work.glob("real/videos/*/views/*")))
        row(f"{views:,}", f"{run.seconds:.0f}", *score(footage, work / "real"))
    simulate(work / "real", list(load_labels(str(footage))), work / "large")
    columns = "From", "The first query", "The first, if the model is loaded", "Each later one", "Memory"
    with table("million", *columns) as row, s3(work):
        for name, dest in ("disk", work / "large"), ("S3", upload(work / "large", f"s3://{BUCKET}/large")):
            cold, warm = (python(_TIMING, dest, *loaded) for loaded in ([], ["loaded"]))
            seconds = cold.report["first"], warm.report["first"], warm.report["next"]
            row(name, *(f"{each:.2f} s" for each in seconds), mebibytes(cold.peak_bytes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("footage", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    main(**vars(parser.parse_args()))
