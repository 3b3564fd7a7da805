"""What makes a video searchable: every distinct view of it, as a vector and a small picture."""

import numpy as np
import pyarrow as pa

from vsum_core.algorithms.cover import cover
from vsum_core.algorithms.views import layout_steps
from vsum_core.features.embedding import Model, embedder
from vsum_core.features.thumbnail import HEIGHT, WIDTH
from vsum_core.settings.parameters import Parameters
from vsum_core.stages.export import checksum, stamp
from vsum_core.steps.context import Context
from vsum_core.steps.samples import Batches, pictures_of, seconds_of, stream_of
from vsum_core.steps.step import Files, output, step
from vsum_core.storage import layout
from vsum_core.storage.artifact import Artifact, as_parquet

_VECTOR = pa.list_(pa.float16())
# views.parquet. The views of one `take` have no cut between them. `model` holds its parameters, as JSON.
VIEWS = pa.schema(
    {"time_s": pa.float64(), "take": pa.int32(), "image": pa.string(), "vector": _VECTOR, "model": pa.string()}
)
_SCHEMA = pa.schema({"sample": pa.int32(), "take": pa.int32(), "vector": _VECTOR})
_AT_ONCE = 1000  # samples, among which a view that returns is indexed once
_CUT = 0.4  # a layout distance


class Searchable(Parameters):
    table = ""

    searchable: bool = False
    """Whether `vsum search` can find the video's moments. It needs the extra `search`."""


@step("search.embedding", stage="features", version=1, schema=_SCHEMA)
def embed_views(context: Context, samples: Artifact, thumbnail: Artifact, *, model: Model) -> Batches:
    cells, seconds = thumbnail["cells"].reshape(-1, HEIGHT, WIDTH, 3), seconds_of(samples)
    takes = np.cumsum(np.r_[0, layout_steps(cells) > _CUT])
    for part in np.array_split(np.arange(len(samples)), -(-len(samples) // _AT_ONCE)):
        if len(rows := part[cover(cells[part], seconds[part])]):
            vectors = embedder(model).pictures(list(pictures_of(samples, rows)), context.threads)
            yield {"sample": rows, "take": takes[rows], "vector": vectors}


@output("search.views", version=1)
def write_views(context: Context, samples: Artifact, embedding: Artifact, *, model: Model) -> Files:
    """They are kept beside the summary, so that they outlast the cache."""
    rows, duration_s = embedding["sample"], stream_of(samples).duration_s
    times_s, jpegs = samples["time_s"][rows], [jpeg for batch in samples.batches("jpeg", rows) for jpeg in batch]
    images = [
        layout.view(stamp(time_s, duration_s), checksum(jpeg)) for time_s, jpeg in zip(times_s, jpegs, strict=True)
    ]
    columns = {"time_s": times_s, "image": images, "model": [model.model_dump_json()] * len(rows)}
    table = as_parquet(VIEWS, [columns | {name: embedding[name] for name in ("take", "vector")}])
    return {layout.VIEW_TABLE: table.read(), **dict(zip(images, jpegs, strict=True))}
