"""Who may see the console: its own pages on this machine, or whoever holds the token."""

import ipaddress
import secrets
from hashlib import sha256

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def guard(token: str | None) -> Middleware:
    """Refuses other origins always, and other hosts unless the request proves the token.

    The host check stops a web page whose own name resolves to this machine. With a token any name will do,
    since a browser sends the cookie only to the name that it was given under.
    """
    proof = token and _digest(token)
    cookie = f"dastream-{proof and proof[:6]}"  # cookies ignore ports, and a host may have several consoles

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        origin = request.headers.get("Origin")
        if origin is not None and origin not in (f"http://{request.host}", f"https://{request.host}"):
            raise web.HTTPForbidden(text="The console answers only its own pages.")
        if not proof:
            if not is_loopback(_host_name(request)):
                raise web.HTTPForbidden(text="Open the console as localhost, or set console.token_file.")
        elif secrets.compare_digest(_digest(request.query.get("token", "")), proof):
            # The token moves into a cookie, out of the address bar and the history.
            onward = web.HTTPSeeOther(request.rel_url.without_query_params("token"))
            onward.set_cookie(cookie, proof, httponly=True, samesite="Lax")
            raise onward
        elif not secrets.compare_digest(_digest(request.cookies.get(cookie, "")), _digest(proof)):
            raise web.HTTPForbidden(text="Add ?token=… to the address, with the text of console.token_file.")
        return await handler(request)

    return check


def _host_name(request: web.Request) -> str:
    try:
        return request.url.host or ""
    except ValueError:
        return ""


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()
