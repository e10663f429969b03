"""Who may reach the dashboard. Every request passes here: pages, sockets, tiles and downloads."""

import asyncio
import hmac
import ipaddress
import re
import secrets
from urllib.parse import parse_qs

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fieldmap.core.documents import render
from fieldmap.dashboard.basemaps import BASEMAPS

LOGIN = "/fieldmap/login"
WRONG_PASSWORD_WAIT_S = 1.0
LONGEST_FORM = 4096
LOCAL_ONLY = "This dashboard serves only its own computer. To share it, set a password: see fieldmap dashboard --help."
OTHER_SITE = "Another web page may not use this dashboard."
HEADERS = {
    # The browser itself refuses any other host, whatever a page or a library asks of it.
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
        f"img-src 'self' data: blob: {' '.join(basemap.origin for basemap in BASEMAPS.values())}; "
        "frame-ancestors 'self'; form-action 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str | None) -> bool:
    try:
        address = ipaddress.ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class Guard:
    """With no password, only this computer is served. With one, only browsers that have given it."""

    def __init__(self, app: ASGIApp, password: str | None) -> None:
        self._app, self._password = app, password
        self._cookie, self._token = f"fieldmap_{secrets.token_hex(4)}", secrets.token_urlsafe(32)
        self._one_guess_at_a_time = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer = None if scope["type"] == "lifespan" else await self._intercept(scope, receive)
        if answer is not None and scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await (answer or self._app)(scope, receive, send_with_headers)

    async def _intercept(self, scope: Scope, receive: Receive) -> Response | None:
        """The answer to a request that may not pass."""
        asked = HTTPConnection(scope)
        if _from_another_site(asked):
            return PlainTextResponse(OTHER_SITE, 403)
        if self._password is None:
            # A page that has pointed its own name at 127.0.0.1 (DNS rebinding) still sends that name.
            local = is_loopback(asked.client and asked.client.host) and is_loopback(_host_name(asked))
            return None if local else PlainTextResponse(LOCAL_ONLY, 403)
        if _same(asked.cookies.get(self._cookie, ""), self._token):
            return RedirectResponse("/", 303) if scope["path"] == LOGIN else None
        if scope["path"] == LOGIN and scope.get("method") == "POST":
            return await self._log_in(Request(scope, receive), self._password)
        return _login_page(asked, wrong=False)

    async def _log_in(self, request: Request, password: str) -> Response:
        form = b""
        async for chunk in request.stream():
            if len(form := form + chunk) > LONGEST_FORM:
                return _login_page(request, wrong=True)
        async with self._one_guess_at_a_time:
            if not _same(parse_qs(form.decode("latin-1")).get("password", [""])[0], password):
                await asyncio.sleep(WRONG_PASSWORD_WAIT_S)
                return _login_page(request, wrong=True)
        response = RedirectResponse("/", 303)
        response.set_cookie(self._cookie, self._token, httponly=True, secure=request.url.scheme == "https")
        return response


def _host_name(asked: HTTPConnection) -> str:
    """The Host header without its port, or the brackets of an IPv6 address."""
    return re.sub(r":\d+$", "", asked.headers.get("host", "")).strip("[]").lower()


def _from_another_site(asked: HTTPConnection) -> bool:
    """A link from elsewhere may open the dashboard, but no other page may load a part of it or send to it."""
    origin = asked.headers.get("origin")
    if origin is not None and origin.partition("://")[2] != asked.headers.get("host"):
        return True
    foreign = asked.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return foreign and asked.headers.get("sec-fetch-dest") != "document"


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _login_page(asked: HTTPConnection, wrong: bool) -> Response:
    chinese = asked.headers.get("accept-language", "").startswith("zh")
    page = render("fieldmap.dashboard", "login.html", "zh" if chinese else "en", action=LOGIN, wrong=wrong)
    return HTMLResponse(page, 401)
