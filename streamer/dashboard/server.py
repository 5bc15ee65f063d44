"""One `absa dashboard` process."""

import logging
import socket
import threading

import structlog
from waitress.server import create_server

from streamer.dashboard.app import MOST_REQUEST_BYTES, create_app
from streamer.dashboard.board import Board
from streamer.dashboard.window import product_key
from streamer.errors import SettingsError
from streamer.settings import Settings
from streamer.stopping import run_together

log = structlog.get_logger()


def serve(settings: Settings, stop: threading.Event) -> None:
    """Answer at once, with or without Kafka, until `stop` is set."""
    board = Board(settings)
    app = create_app(settings, board)
    listener = _listen(settings.dashboard_host, settings.dashboard_port)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns of each request that has to wait.
    server = create_server(app, sockets=[listener], threads=8, max_request_body_size=MOST_REQUEST_BYTES)
    threading.Thread(target=server.run, daemon=True).start()
    host, port = listener.getsockname()[:2]
    log.info("dashboard started", url=f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/")
    product = product_key(settings.meta_names, settings.dashboard_product_field)
    if product is None and settings.meta_fields != Settings.meta_fields:
        log.warning("no product filter; set --dashboard-product-field", to_one_of=settings.meta_names)
    run_together(board.jobs, stop)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SettingsError(
            f"Cannot serve the dashboard: {error.strerror}. Set --dashboard-port or --dashboard-host."
        ) from error
