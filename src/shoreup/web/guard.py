"""Keeping other sites, and other users of the machine, out.

Every address starts with a secret that is made at each start. A cookie would not do: browsers send it to every port
of a host, so to any other user's server too.
"""

import secrets

from flask import Flask, Response, abort, request

# Any port is allowed, for SSH tunnels. Any other name may be a site that has pointed its DNS at this machine.
_HOSTS = ["127.0.0.1", "localhost"]

PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'; sandbox"
)
_HEADERS = {
    "Content-Security-Policy": PAGE_POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def starts_with(path: str, secret: str) -> bool:
    return secrets.compare_digest(path.removeprefix("/").partition("/")[0].encode(), secret.encode())


def guard(app: Flask, secret: str) -> None:
    app.config["TRUSTED_HOSTS"] = _HOSTS

    @app.before_request
    def admit() -> None:
        if not starts_with(request.path, secret):
            abort(403, "This link is incomplete or has expired. Open the one that `shoreup label` printed last.")
        if request.origin not in (None, f"http://{request.host}"):
            abort(403, "Only the labelling page itself may use this server.")

    @app.after_request
    def restrict(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response
