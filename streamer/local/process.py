"""Child processes that cannot outlive this one."""

import os
import socket
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from signal import SIGCONT, SIGTERM
from typing import Self

from streamer.local.programs import LocalError

HOST = "127.0.0.1"

# The shell becomes the program, and leaves a watcher on our pipe. However we end, the pipe closes, and the
# watcher kills its process group: the program and itself.
_TETHER = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'


class Child:
    """Its output is added to `log`, or goes to our standard error without one."""

    def __init__(
        self, command: Sequence[str], log: Path | None = None, environment: Mapping[str, str] | None = None
    ) -> None:
        self.log = log
        with log.open("ab") if log else nullcontext(2) as output:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, "absa-tether", *command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env=environment,
                start_new_session=True,
            )
        self.pid = self._process.pid

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def exit_code(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    def signal(self, number: int) -> None:
        self._process.send_signal(number)

    def stop(self, number: int = SIGTERM, patience: float = 30) -> int:
        """Send the signal, kill it if that takes too long, and return its exit code."""
        self.signal(number)
        self.signal(SIGCONT)
        try:
            self._process.wait(patience)
        except subprocess.TimeoutExpired:
            self._process.kill()
        finally:
            assert self._process.stdin
            self._process.stdin.close()
        return self._process.wait()


class Server:
    """A server on loopback with its data and log in one folder. It can be stopped and started again."""

    name: str
    child: Child

    def __init__(self, folder: Path, port: int) -> None:
        self.folder = folder.resolve()
        self.port = port or free_port()
        self.log = self.folder / "server.log"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def prepare(self) -> list[str]:
        """Write what the server needs into its folder, and return its command."""
        raise NotImplementedError

    def answers(self) -> bool:
        raise NotImplementedError

    def launch(self) -> None:
        try:
            socket.create_server((HOST, self.port)).close()
        except OSError as error:
            flag = f"--{self.name.lower()}-port"
            raise LocalError(f"Port {self.port}: {os.strerror(error.errno or 0)}. Set {flag}.") from error
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log.write_bytes(b"")
        self.child = Child(self.prepare(), self.log)

    def wait(self, seconds: float = 180) -> None:
        deadline = time.monotonic() + seconds
        while not self.answers():
            if self.child.exit_code is not None or time.monotonic() > deadline:
                self.stop()
                raise LocalError(f"{self.name} did not start; see {self.log}.")
            time.sleep(0.1)

    def start(self) -> None:
        self.launch()
        self.wait()

    def stop(self, number: int = SIGTERM) -> None:
        self.child.stop(number)


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])
