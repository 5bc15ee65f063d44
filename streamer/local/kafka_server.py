"""An Apache Kafka broker on loopback that is its own controller."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from streamer.local import programs
from streamer.local.process import HOST, Server, free_port
from streamer.local.programs import LocalError

_CLUSTER_ID = "YWJzYS1zdHJlYW1lci0wMQ"
_JVM = ["-Xms128m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]

_PROPERTIES = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    # The rest make starts and recoveries quick.
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "log.cleaner.dedupe.buffer.size": 8 * 2**20,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
}

_LOGGING = {
    "appender.out.type": "Console",
    "appender.out.name": "out",
    "appender.out.layout.type": "PatternLayout",
    "appender.out.layout.pattern": "%d %p %m%n",
    "rootLogger.level": "WARN",
    "rootLogger.appenderRef.out.ref": "out",
    "logger.start.name": "kafka.server.KafkaRaftServer",
    "logger.start.level": "INFO",
}


class KafkaServer(Server):
    """`properties` override the broker's settings, and `format_arguments` go to its storage tool."""

    name = "Kafka"

    def __init__(
        self,
        folder: Path,
        port: int = 0,
        properties: Mapping[str, object] | None = None,
        format_arguments: Sequence[str] = (),
    ) -> None:
        super().__init__(folder, port)
        self.bootstrap = f"{HOST}:{self.port}"
        self.controller = f"{HOST}:{free_port()}"
        self.format_arguments = format_arguments
        self.properties: dict[str, object] = {
            **_PROPERTIES,
            "listeners": f"PLAINTEXT://{self.bootstrap},CONTROLLER://{self.controller}",
            "controller.quorum.voters": f"1@{self.controller}",
            **(properties or {}),
        }

    def prepare(self) -> list[str]:
        config = _write(
            self.folder / "server.properties", self.properties | {"log.dirs": self.folder / "data"}
        )
        logging = _write(self.folder / "log4j2.properties", _LOGGING)
        java = [programs.java(), *_JVM, f"-Dlog4j2.configurationFile={logging.as_uri()}"]
        java += ["-cp", programs.kafka_classpath()]
        if not (self.folder / "data/meta.properties").exists():
            command = ["kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c", str(config)]
            with self.log.open("ab") as log:
                result = subprocess.run([*java, *command, *self.format_arguments], stdout=log, stderr=log)
            if result.returncode:
                raise LocalError(f"Kafka could not format its folder; see {self.log}.")
        return [*java, "kafka.Kafka", str(config)]

    def answers(self) -> bool:
        return b"Kafka Server started" in self.log.read_bytes()


def _write(path: Path, properties: Mapping[str, object]) -> Path:
    # Java reads these files as Latin-1, with the same escapes as JSON for everything else.
    path.write_text("".join(f"{name}={json.dumps(str(value))[1:-1]}\n" for name, value in properties.items()))
    return path
