"""A large archive that is up to date, without the hours that making one would take.

One video is summarized for real, and its record is written again under many names. A small server answers the
listings of the videos, their outputs and the cache, a thousand keys a page as S3 does, and sends the rest on to a real
one.
"""

import os
import re
import threading
import time
from bisect import bisect_left, bisect_right
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pyarrow.parquet as pq
from measure import vsum

from support.servers import BUCKET
from vsum_core.archive.records import new_run_id, write_records
from vsum_core.steps.source import Source, fingerprint_of
from vsum_core.storage import open_store
from vsum_core.storage.store import Entry

SOURCE, DEST = f"s3://{BUCKET}/many", f"s3://{BUCKET}/summaries"
_SIMULATED = re.compile("many/|summaries/(videos|cache/(?!archive))")
_DELAY_S = 0.03  # before each answer
_ITEM = "<Contents><Key>{}</Key><LastModified>2026-01-01T00:00:00Z</LastModified>"
_ITEM += "<ETag>e</ETag><Size>1</Size></Contents>"


@contextmanager
def simulate_archive(video, work, count):
    """Yields the source, the DEST, and the environment in which they exist."""
    vsum("summarize", video, "--keyframes", 12, out=work / "one")
    vsum("summarize", video, out=work / "default")
    real, default = (
        pq.read_table(max((work / name).glob("runs/*/videos-*"))).to_pylist()[0] for name in ("one", "default")
    )
    names = [f"{number // 1000:03}/clip-{number:06}.mp4" for number in range(count)]
    keys = [f"many/{name}" for name in names]
    for start in range(0, count, 5000):
        sources = [
            Source(name, SOURCE, name, fingerprint_of(name, Entry(name, 1, "e")))
            for name in names[start : start + 5000]
        ]
        own = (
            {"video": each.name, "source": each.url, "root": SOURCE, "fingerprint": each.fingerprint}
            for each in sources
        )
        rows = [real | {"key": default["key"], "choices": default["choices"]} | each for each in own]
        write_records(open_store(DEST), new_run_id(), start, rows)
        keys += [f"summaries/videos/{each.name}/{file}" for each in sources for file in real["files"]]
        keys += [f"summaries/cache/{each.fingerprint}/{file}" for each in sources for file in real["artifacts"]]
    keys.sort()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def answer(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            time.sleep(_DELAY_S)
            if _SIMULATED.match(query.get("prefix", "")):
                status, headers, body = 200, [], _page(keys, query)
            else:
                onward = HTTPConnection(urlsplit(os.environ["AWS_ENDPOINT_URL"]).netloc)
                onward.request(
                    self.command, self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))), self.headers
                )
                response = onward.getresponse()
                status, headers, body = response.status, response.getheaders(), response.read()
            self.send_response_only(status)
            for name, value in [
                *(each for each in headers if each[0] not in ("Content-Length", "Transfer-Encoding")),
                ("Content-Length", len(body)),
            ]:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_PUT = do_DELETE = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield SOURCE, DEST, {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}"}
        server.shutdown()


def _page(keys, query):
    after = query.get("continuation-token") or query.get("start-after", "")
    start = max(bisect_left(keys, query["prefix"]), bisect_right(keys, after))
    found = [key for key in keys[start : start + 1000] if key.startswith(query["prefix"])]
    more = (
        f"<IsTruncated>true</IsTruncated><NextContinuationToken>{found[-1]}</NextContinuationToken>"
        if len(found) == 1000
        else ""
    )
    return f"<ListBucketResult>{more}{''.join(map(_ITEM.format, found))}</ListBucketResult>".encode()
