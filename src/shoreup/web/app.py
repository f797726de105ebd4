"""The Flask application, and the one place where errors become responses."""

import mimetypes

from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import HTTPException

from shoreup.errors import ShoreupError
from shoreup.limits import MAX_REQUEST_BYTES
from shoreup.project import Conflict, Project
from shoreup.web import shapes
from shoreup.web.annotators import Link
from shoreup.web.api import api
from shoreup.web.guard import REPORT_POLICY, guard
from shoreup.web.pictures import pictures

mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say otherwise, and modules then do not load


def create_app(project: Project, secret: str, annotator: str | None = None, overlap: float = 0.0) -> Flask:
    """Serve one project below /<secret>/."""
    app = Flask(__name__, static_url_path=f"/{secret}/static")
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    guard(app, secret)
    app.register_blueprint(api(project, Link(annotator, overlap)), url_prefix=f"/{secret}/api")
    app.register_blueprint(pictures(project), url_prefix=f"/{secret}/images")

    @app.get(f"/{secret}/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get(f"/{secret}/report")
    def report() -> Response:
        headers = {"Content-Security-Policy": REPORT_POLICY}
        try:
            return Response(project.report().html(), headers=headers)
        except ShoreupError as error:  # a person reads this, in a frame or a tab
            return Response(str(error), 400, headers, mimetype="text/plain")

    @app.errorhandler(Conflict)
    def conflict(error: Conflict) -> tuple[Response, int]:
        return jsonify(
            error="Answered elsewhere in the meantime.", conflicts=list(map(shapes.event, error.events))
        ), 409

    @app.errorhandler(ShoreupError)
    def mistake(error: ShoreupError) -> tuple[Response, int]:
        return jsonify(error=str(error)), 400

    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> tuple[Response, int]:
        failed = "The server failed. The terminal that runs `shoreup label` says why."
        text, status = failed if error.code == 500 else error.description, error.code or 500
        if "text/html" in request.headers.get("Accept", ""):  # a person has opened this address
            return Response(text, mimetype="text/plain"), status
        return jsonify(error=text), status

    return app
