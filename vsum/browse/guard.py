"""Who may ask: only those who call the server by its own name and, where there is a token, have that."""

import hmac
import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",  # or another site's page could load remarks.js, or a picture
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _are_equal(text: str, secret: str) -> bool:
    return hmac.compare_digest(text.encode(), secret.encode())


class Guard:
    def __init__(self, app: ASGIApp, host: str, token: str | None) -> None:
        self._app, self._host, self._token = app, host.lower(), token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> Response | None:
        if not self._is_own(request.headers.get("host", "")):
            return PlainTextResponse("This server does not go by that name.", 403)
        if self._token is None:
            return None
        cookie = f"vsum-{request.scope['server'][1]}"  # a browser shares cookies among the ports of a host
        secret = self._token.encode().hex()
        if _are_equal(request.query_params.get("token", ""), self._token):  # it moves to a cookie, out of the address
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie, secret, httponly=True, samesite="lax")
            return response
        if _are_equal(request.cookies.get(cookie, ""), secret):
            return None
        return PlainTextResponse("Open the address that vsum browse printed, with its token.", 401)

    def _is_own(self, header: str) -> bool:
        """Another site can point a name of its own at this server, but not an address."""
        try:
            name = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        if "@" in header or is_loopback(name) or is_loopback(self._host):
            return "@" not in header and is_loopback(name)
        with suppress(ValueError):
            return bool(ipaddress.ip_address(name))
        return name in (self._host, own := socket.gethostname().lower(), f"{own}.local")
