"""The server's addresses. All answer only GET and HEAD."""

import mimetypes
import os
from contextlib import suppress
from typing import Any
from urllib.parse import unquote_to_bytes

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from vsum.browse import playback
from vsum.browse.site import Site
from vsum_core.archive.copies.result import against_the_best
from vsum_core.archive.search.query import Scope
from vsum_core.errors import UsageError, VsumError, reason_for
from vsum_core.render.summary import Summary
from vsum_core.render.templates import fill
from vsum_core.storage import layout

_HITS, _PAIRS_A_PAGE = 48, 30
_ADDED = b'<script src="/browse.js"></script>\n</body>'


def make_app(site: Site) -> Starlette:
    def file(request: Request) -> Response:
        content = site.file(path := _path(request) or layout.INDEX)
        if path.endswith(f"/{layout.INDEX}") or path == layout.INDEX:
            return HTMLResponse(_ADDED.join(content.rsplit(b"</body>", 1)))
        kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
        return playback.of_content(request.headers.get("range", ""), content, kind)

    def source(request: Request) -> Response:
        response = playback.of_source(request.headers.get("range", ""), site.source(_path(request, "source/")))
        return response if request.method == "GET" else Response(None, response.status_code, response.headers)

    def clip(request: Request) -> Response:
        video = _path(request, "clip/")
        start_s = _number(request, "t", site.record(video).duration_s)
        return playback.of_content(
            request.headers.get("range", ""), playback.clip_of(site.source(video), start_s), "video/mp4"
        )

    def search(request: Request) -> Response:
        asked = {name: request.query_params.get(name, "").strip() for name in ("q", "like", "folder", "since", "until")}
        found: dict[str, Any] = {"hits": None}
        try:
            if asked["q"] or asked["like"]:
                scope = Scope.of(asked["folder"], asked["since"], asked["until"])
                found["hits"] = site.search(asked["q"], "" if asked["q"] else asked["like"], _HITS, scope)
        except VsumError as error:
            found["trouble"] = reason_for(error)
        return HTMLResponse(fill("search.html", asked=asked, layout=layout, **found))

    def copies(request: Request) -> Response:
        saved = site.copies()
        pairs = sorted(against_the_best(saved.pairs) if saved else [], key=lambda pair: -pair.other_bytes)
        start = int(_number(request, "from", len(pairs) + 1))
        shown = pairs[start : start + _PAIRS_A_PAGE]
        names = {name for pair in shown for name in (pair.video, pair.other)}
        summaries = {
            name: Summary.model_validate_json(site.file(layout.video_file(name, layout.SUMMARY))) for name in names
        }
        following = start + _PAIRS_A_PAGE if start + _PAIRS_A_PAGE < len(pairs) else None
        values = {"pairs": shown, "count": len(pairs), "summaries": summaries, "following": following}
        return HTMLResponse(fill("copies.html", is_known=saved is not None, layout=layout, **values))

    routes = [
        Route("/browse.js", lambda request: Response(fill("browse.js"), media_type="text/javascript")),
        Route("/search", search),
        Route("/copies", copies),
        Route("/source/{video:path}", source),
        Route("/clip/{video:path}", clip),
        Route("/{path:path}", file),
    ]
    return Starlette(
        routes=routes,
        exception_handlers={
            LookupError: lambda request, error: PlainTextResponse("There is no such page.", 404),
            UsageError: lambda request, error: PlainTextResponse(reason_for(error), 400),
            VsumError: lambda request, error: PlainTextResponse(reason_for(error), 502),
        },
    )


def _path(request: Request, prefix: str = "") -> str:
    """From the bytes that were sent, since a video's name need not be UTF-8."""
    return os.fsdecode(unquote_to_bytes(request.scope["raw_path"])).removeprefix(f"/{prefix}")


def _number(request: Request, name: str, limit: float) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(request.query_params.get(name, 0))) < limit:
            return number
    raise UsageError(f"{name} is a number from 0, and under {limit:g}")
