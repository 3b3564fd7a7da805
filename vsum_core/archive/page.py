"""The archive's index.html, which is made from the records alone."""

import json
import os
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from vsum_core.archive.copies.result import Saved
from vsum_core.archive.ownership import GENERATOR
from vsum_core.archive.state import State
from vsum_core.archive.wide import Archive
from vsum_core.errors import printable
from vsum_core.render.page import COVER, STRIP
from vsum_core.render.preview import PREVIEW
from vsum_core.render.templates import fill
from vsum_core.steps.step import Files, output
from vsum_core.storage import layout


@output("catalog.page", version=2)
def write(archive: Archive) -> Files:
    state = archive.state
    videos = list(_summarized(state))
    totals = {"total_s": sum(each["seconds"] for each in videos), "keyframes": sum(each["count"] for each in videos)}
    troubles = {printable(name): trouble for name, each in state.videos.items() if (trouble := each.trouble)}
    usual = {"folder": layout.VIDEOS, "page": layout.INDEX, "cover": COVER, "strip": STRIP, "previewFile": PREVIEW}
    page = fill("archive.html", videos=videos, troubles=troubles, usual=usual, **totals)
    # A page says by itself that its video is incomplete.
    remarks = {name: trouble for name, trouble in troubles.items() if trouble.kind != "incomplete"}
    names = {printable(record.video): record.video for record in state.published}
    copies = [
        (video, other, quote(os.fsencode(names[other])), words)
        for video, other, words in (Saved.load(archive.store, state) or Saved()).each_way()
    ]
    script = b"// %s\nremark(...%s);\n" % (GENERATOR, json.dumps([list(remarks.items()), copies]).encode())
    return {layout.INDEX: page, layout.REMARKS: script}


def _summarized(state: State) -> Iterator[dict[str, Any]]:
    """What archive.js reads. Whatever is as usual is left out, to keep the page of a large archive small."""
    for records, details in state.details(state.published, "files", "shot_at", "camera"):
        columns = details["files"], details["shot_at"].cast(pa.int64()), details["camera"]
        for record, files, shot_ms, camera in zip(records, *(each.to_pylist() for each in columns), strict=True):
            name, url = printable(record.video), quote(os.fsencode(record.video))
            stills = [file for file in files if layout.STILL.fullmatch(file)]
            unusual = {
                "url": url != name and url,
                "shot": shot_ms and shot_ms // 1000,
                "camera": camera,
                "preview": PREVIEW in files,
                "cover": COVER not in files and stills[0],
                **dict.fromkeys(("page", "strip"), STRIP not in files and stills[0]),
            }
            facts = {"name": name, "seconds": round(record.duration_s, 1), "count": len(stills)}
            yield facts | {"v": record.fingerprint[:5] + record.key[:5]} | {k: v for k, v in unusual.items() if v}
