"""Redis on loopback, with an append-only file so that its data outlasts a restart."""

from collections.abc import Sequence
from pathlib import Path

from streamer.local import programs
from streamer.local.process import HOST, Server


class RedisServer(Server):
    name = "Redis"

    def __init__(self, folder: Path, port: int = 0, arguments: Sequence[str] = ()) -> None:
        super().__init__(folder, port)
        self.arguments = arguments
        self.url = f"redis://{HOST}:{self.port}/0"

    def prepare(self) -> list[str]:
        place = ["--bind", HOST, "--port", str(self.port), "--dir", str(self.folder)]
        return [programs.redis_server(), *place, "--appendonly", "yes", "--save", "", *self.arguments]

    def answers(self) -> bool:
        return b"Ready to accept connections" in self.log.read_bytes()
