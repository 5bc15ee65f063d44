"""Real Apache Kafka and Redis on loopback, for `absa local`, the demo, tests and benchmarks."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from streamer.local.kafka_server import KafkaServer
from streamer.local.programs import LocalError
from streamer.local.redis_server import RedisServer


class Servers(NamedTuple):
    kafka: KafkaServer
    redis: RedisServer

    def variables(self) -> str:
        """The settings that reach them, as lines for a shell."""
        return f"ABSA_KAFKA_BOOTSTRAP={self.kafka.bootstrap}\nABSA_REDIS_URL={self.redis.url}"


@contextmanager
def local_servers(folder: Path, kafka_port: int = 0, redis_port: int = 0) -> Iterator[Servers]:
    """Both servers, answering, with their data in `folder`. Port 0 takes any free one."""
    servers = Servers(KafkaServer(folder / "kafka", kafka_port), RedisServer(folder / "redis", redis_port))
    with _sole_use(folder), servers.redis, servers.kafka:
        yield servers


def _sole_use(folder: Path) -> AbstractContextManager[object]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return FileLock(folder / "lock").acquire(timeout=0)
    except Timeout as error:
        raise LocalError(f"Other servers are using {folder}. Stop them, or set --dir.") from error
    except OSError as error:
        raise LocalError(f"Cannot write to {folder}: {error.strerror}. Set --dir.") from error
