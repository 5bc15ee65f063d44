"""The service and the dashboard, as child processes on the local servers."""

import socket
import sys
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from http.client import HTTPConnection
from typing import Self

from streamer.local import Servers
from streamer.local.process import HOST, Child, free_port
from streamer.local.programs import LocalError
from streamer.settings import Settings

_REFRESH_SECONDS = 5  # So that a correction shows its effect while someone is still looking.


class Stage(ExitStack):
    def __init__(self, settings: Settings, servers: Servers) -> None:
        super().__init__()
        self.settings = replace(
            settings,
            kafka_bootstrap=servers.kafka.bootstrap,
            redis_url=servers.redis.url,
            refresh_seconds=_REFRESH_SECONDS,
            metrics_port=_usable(settings.metrics_port, Settings.metrics_port),
            dashboard_port=_usable(settings.dashboard_port, Settings.dashboard_port),
            log_level="warning" if settings.log_level == "info" else settings.log_level,
        )
        self.dashboard_url = f"http://{HOST}:{self.settings.dashboard_port}/"
        self.metrics_url = f"http://{HOST}:{self.settings.metrics_port}/metrics"
        self._children = {server.name: server.child for server in servers}

    def __enter__(self) -> Self:
        """Start both, and wait until they answer."""
        with ExitStack() as starting:
            for command, port, path in (
                ("run", self.settings.metrics_port, "/readyz"),
                ("dashboard", self.settings.dashboard_port, "/healthz"),
            ):
                child = Child([sys.executable, "-m", "streamer", command], None, self.settings.environment())
                self._children[f"`absa {command}`"] = starting.enter_context(child)
                while not _answers(port, path):
                    self.check()
                    time.sleep(0.1)
            self.push(starting.pop_all())
        return self

    def check(self) -> None:
        for name, child in self._children.items():
            if child.exit_code is not None:
                raise LocalError(f"{name} has stopped, so the demo cannot go on.")

    def watch(self) -> None:
        while True:
            self.check()
            time.sleep(0.5)


def _usable(port: int, default: int) -> int:
    """The default port gives way to a free one when it is taken. One that the user chose does not."""
    if port == default:
        try:
            socket.create_server((HOST, port)).close()
        except OSError:
            return free_port()
    return port or free_port()


def _answers(port: int, path: str) -> bool:
    with suppress(OSError), closing(HTTPConnection(HOST, port, timeout=5)) as connection:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    return False
