"""/metrics, /healthz and /readyz, and the watchdog behind them."""

import os
import sys
import threading
import time
import traceback
from collections.abc import Iterable
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIEnvironment

import structlog
from prometheus_client import disable_created_metrics, make_wsgi_app

from streamer import metrics
from streamer.errors import SettingsError

log = structlog.get_logger()

EXIT_STALLED = 70
_TICK_SECONDS = 1


class Pulse:
    """A loop's sign of life."""

    def __init__(self) -> None:
        self.ready = False
        self.silent_seconds = 0
        self._thread = 0

    def beat(self, *, ready: bool) -> None:
        self.ready, self.silent_seconds, self._thread = ready, 0, threading.get_ident()

    def whereabouts(self) -> list[str]:
        """The calls that the loop is inside, outermost first."""
        frame = sys._current_frames().get(self._thread)
        calls = traceback.extract_stack(frame) if frame else []
        return [f"{Path(call.filename).name}:{call.lineno} {call.name}" for call in calls]


class Health:
    """A loop that falls silent ends the process, so that its partitions go to another.

    /healthz fails after half of `stall_seconds`, so that the trouble can be seen before the end.
    """

    def __init__(self, stall_seconds: float) -> None:
        self._stall_seconds = stall_seconds
        self._pulses: dict[str, Pulse] = {}
        self._metrics = make_wsgi_app()

    def pulse(self, loop: str) -> Pulse:
        pulse = self._pulses[loop] = Pulse()
        metrics.LOOP_READY.labels(loop).set_function(lambda: pulse.ready)
        return pulse

    def serve(self, host: str, port: int) -> int:
        """Start answering and watching, for the rest of the process's life. Returns the port."""
        disable_created_metrics()  # type: ignore[no-untyped-call]
        try:
            server = _Server((host, port), _QuietHandler)
        except OSError as error:
            raise SettingsError(
                f"Cannot serve metrics on {host}:{port}: {error.strerror}. "
                "Give each process its own --metrics-port, or check --metrics-host."
            ) from error
        server.set_app(self._answer)
        threading.Thread(target=server.serve_forever, args=(60,), daemon=True).start()
        threading.Thread(target=self._watch, daemon=True).start()
        return server.server_port

    def _watch(self) -> None:
        # Ticks are counted, not the clock, so that a process that was itself suspended is not blamed.
        while True:
            time.sleep(_TICK_SECONDS)
            for loop, pulse in list(self._pulses.items()):
                pulse.silent_seconds += _TICK_SECONDS
                if pulse.silent_seconds > self._stall_seconds:
                    log.error(
                        "stalled; exiting so that a new process can take over",
                        loop=loop,
                        at=pulse.whereabouts(),
                    )
                    os._exit(EXIT_STALLED)

    def _answer(self, request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        path, pulses = request["PATH_INFO"], list(self._pulses.items())
        if path == "/metrics":
            return self._metrics(request, respond)  # type: ignore[no-any-return]
        stuck = [f"{loop} is stuck" for loop, each in pulses if each.silent_seconds > self._stall_seconds / 2]
        waiting = (
            [f"{loop} is not ready" for loop, each in pulses if not each.ready] if pulses else ["starting"]
        )
        problems = {"/healthz": stuck, "/readyz": stuck + waiting}.get(path)
        if problems is None:
            status, body = "404 Not Found", "Try /metrics, /healthz or /readyz."
        else:
            status, body = ("503 Service Unavailable", "; ".join(problems)) if problems else ("200 OK", "ok")
        respond(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{body}\n".encode()]


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True

    def handle_error(self, *_: Any) -> None:
        log.debug("a metrics request failed", exc_info=True)


class _QuietHandler(WSGIRequestHandler):
    timeout = 30

    def log_message(self, *_: Any) -> None:
        pass
