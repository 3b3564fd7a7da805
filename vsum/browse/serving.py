"""Starting the server."""

import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from urllib.parse import quote

import uvicorn

from vsum.browse.guard import Guard, is_loopback
from vsum.browse.routes import make_app
from vsum.browse.site import Site
from vsum_core.errors import UsageError


def token_for(host: str, given: str | None) -> str | None:
    return given or (None if is_loopback(host) else secrets.token_urlsafe(24))


def serve(site: Site, host: str, port: int, token: str | None, *, opens: bool, say: Callable[[str], None]) -> None:
    token, is_v6 = token_for(host, token), ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_v6 else socket.AF_INET)
    except OSError as error:
        raise UsageError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if is_v6 else host
    url = f"http://{name}:{listener.getsockname()[1]}/" + (f"?token={quote(token, safe='')}" if token else "")
    say(f"Serving {url} until Ctrl-C")
    if opens:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    app = Guard(make_app(site), host, token)
    config = uvicorn.Config(app, lifespan="off", ws="none", log_level="error", timeout_graceful_shutdown=1)
    uvicorn.Server(config).run([listener])
