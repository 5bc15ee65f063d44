"""The dashboard's routes. The server draws the whole page; its script swaps in the parts that change."""

import functools
import gzip
from importlib.metadata import version
from typing import TypeVar

import msgspec
from flask import Flask, Response, make_response, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, UnsupportedMediaType

from absa_model.errors import AbsaError, DataError
from absa_model.labels import MAX_CHARACTERS, Polarity
from streamer.dashboard import display
from streamer.dashboard.board import Board, ReviewGone
from streamer.dashboard.guard import guard
from streamer.dashboard.publishing import Publisher
from streamer.dashboard.selection import Selection
from streamer.settings import Settings

MOST_REQUEST_BYTES = 16 * MAX_CHARACTERS

_REVIEW = f"/reviews/<int(max={2**63 - 1}):handle>"

Body = TypeVar("Body")


class TypedReview(msgspec.Struct):
    text: str


class Labels(msgspec.Struct):
    categories: list[tuple[str, Polarity]]


def create_app(settings: Settings, board: Board) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MOST_REQUEST_BYTES
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(display.GLOBALS, settings=settings, plotly_version=version("plotly"))
    app.jinja_env.filters.update(display.FILTERS)
    guard(app, settings)
    app.register_error_handler(AbsaError, _explain)
    app.register_error_handler(HTTPException, _explain)
    _add_pages(app, board)
    _add_actions(app, board, Publisher(settings, board.window))
    return app


def _add_pages(app: Flask, board: Board) -> None:
    @app.get("/")
    def page() -> ResponseReturnValue:
        if request.headers.get("X-Revision") == board.revision():
            return "", 204
        view = board.view(Selection.parse(request.args), request.args.get("typed", ""))
        return render_template("page.html", **view)

    @app.get(f"{_REVIEW}/labels")
    def editor(handle: int) -> ResponseReturnValue:
        return render_template("editor.html", card=board.review(handle), categories=board.categories())

    @app.get("/plotly.js")
    def plotly() -> ResponseReturnValue:
        response = Response(_plotly_gzipped(), mimetype="text/javascript")
        response.headers.update({"Content-Encoding": "gzip", "Cache-Control": "private, max-age=31536000"})
        return response

    @app.get("/healthz")
    def health() -> ResponseReturnValue:
        return _text("ok", 200)


def _add_actions(app: Flask, board: Board, publisher: Publisher) -> None:
    @app.post("/reviews")
    def send_review() -> ResponseReturnValue:
        return {"key": publisher.review(_body(TypedReview).text)}

    @app.put(f"{_REVIEW}/labels")
    def correct(handle: int) -> ResponseReturnValue:
        publisher.correct(board.review(handle).event, _body(Labels).categories, board.categories())
        return "", 204

    @app.delete(f"{_REVIEW}/labels")
    def withdraw(handle: int) -> ResponseReturnValue:
        publisher.withdraw(board.review(handle).event)
        return "", 204


def _body(shape: type[Body]) -> Body:
    if not request.is_json:  # A form on another site cannot send this type.
        raise UnsupportedMediaType("Send application/json.")
    try:
        return msgspec.json.decode(request.get_data(), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise DataError(f"The request cannot be read: {error}") from None


def _explain(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _text(error.description or "", error.code or 500)
    return _text(
        str(error), 400 if isinstance(error, DataError) else 404 if isinstance(error, ReviewGone) else 503
    )


def _text(message: str, status: int) -> Response:
    return make_response(f"{message}\n", status, {"Content-Type": "text/plain; charset=utf-8"})


@functools.cache
def _plotly_gzipped() -> bytes:
    from plotly.offline import get_plotlyjs

    return gzip.compress(get_plotlyjs().encode(), compresslevel=1)
