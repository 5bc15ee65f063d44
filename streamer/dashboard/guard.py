"""Who may see the page: this machine, or whoever has the token; never a page from another site."""

import hmac
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Flask, Response, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue

from streamer.errors import SettingsError
from streamer.settings import Settings

_SHORTEST_TOKEN = 16
_COOKIE = "absa_dashboard"
_OPEN = {"health", "static", "sign_in"}
_HEADERS = {
    # Plotly styles its drawings inline. Scripts come from our own files only.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def guard(app: Flask, settings: Settings) -> None:
    token = settings.dashboard_token
    if token is None and not is_loopback(settings.dashboard_host):
        raise SettingsError(
            f"Others could reach the dashboard on {settings.dashboard_host}, so it needs --dashboard-token "
            "(or --dashboard-token-file). `openssl rand -hex 24` makes one."
        )
    if token is not None and len(token) < _SHORTEST_TOKEN:
        raise SettingsError(f"--dashboard-token needs {_SHORTEST_TOKEN} characters or more.")
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    if token:
        _require_token(app, token)
    else:
        app.before_request(_require_loopback_name)


def _refuse_other_sites() -> None:
    """Another site may link to the page, and do nothing else. Another port is another site."""
    if request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document":
        return
    if site := request.headers.get("Sec-Fetch-Site"):
        ours = site in ("same-origin", "none")
    else:  # Browsers send that header to loopback and over TLS only.
        ours = request.origin is None or request.origin.partition("://")[2] == request.host
    if not ours:
        abort(403, "A page from another site cannot use the dashboard.")


def _require_loopback_name() -> None:
    """A site can point its own name at 127.0.0.1, and so pass for the same origin."""
    try:
        name = urlsplit(f"//{request.host}").hostname or ""
    except ValueError:
        name = ""
    if not is_loopback(name):
        abort(403, "Open the dashboard as localhost. Under any other name it needs --dashboard-token.")


def _require_token(app: Flask, token: str) -> None:
    cookie = hmac.new(token.encode(), b"signed in", "sha256").hexdigest()

    @app.before_request
    def admit() -> ResponseReturnValue | None:
        bearer = request.authorization.token if request.authorization else None
        if request.endpoint in _OPEN or _same(bearer, token) or _same(request.cookies.get(_COOKIE), cookie):
            return None
        if request.method != "GET":
            abort(401, "Reload the page and sign in again.")
        return render_template("sign_in.html", query=request.query_string.decode(errors="replace")), 401

    @app.post("/sign-in")
    def sign_in() -> ResponseReturnValue:
        query = request.query_string.decode(errors="replace")
        if not _same(request.form.get("token", "").strip(), token):
            return render_template("sign_in.html", query=query, wrong=True), 401
        response = redirect(f"./?{query}", 303)
        secure = (request.origin or "").startswith("https:")
        response.set_cookie(_COOKIE, cookie, httponly=True, samesite="Lax", secure=secure)
        return response


def _same(given: str | None, secret: str) -> bool:
    return hmac.compare_digest((given or "").encode(), secret.encode())


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
