"""Where a video was shot. That is private, so it is read, and cached, only for those who ask."""

import pyarrow as pa

from vsum_core.media.container import open_video
from vsum_core.media.tags import read_place
from vsum_core.settings.parameters import Parameters
from vsum_core.steps.context import Context
from vsum_core.steps.step import step
from vsum_core.storage.artifact import Rows

_SCHEMA = pa.schema({"latitude": pa.float64(), "longitude": pa.float64()})


class Privacy(Parameters):
    table = "render"

    location: bool = False
    """Whether the summary and the catalog say where a video was shot, if its tags do."""


@step("export.location", stage="export", version=1, schema=_SCHEMA, watchdog=True)
def locate(context: Context) -> Rows:
    with context.open_source() as file, open_video(file) as video:
        places = list(filter(None, [read_place(video)]))
    return {"latitude": [north for north, _ in places], "longitude": [east for _, east in places]}
