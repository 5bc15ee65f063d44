"""Fixtures for real servers: one Kafka and one Redis per session, with fresh names for each test."""

import re
import subprocess
import sys
import time
import urllib.error
import urllib.request
import uuid
from contextlib import ExitStack
from dataclasses import replace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from streamer.broker import Reader, Writer, create_service_topics, read_to_end
from streamer.events import encode
from streamer.local.kafka_server import KafkaServer
from streamer.local.process import Child, free_port
from streamer.local.redis_server import RedisServer
from streamer.records import Message
from streamer.settings import Settings

ABSA = [sys.executable, "-m", "streamer"]
PATIENCE = 120


def wait_for(condition, what="the condition", seconds=PATIENCE):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.1)
    return value


def absa(settings, *arguments, **options):
    """Run a command to its end."""
    command = [*ABSA, *map(str, arguments)]
    return subprocess.run(
        command, env=settings.environment(), capture_output=True, text=True, timeout=240, **options
    )


def produce(settings, values, topic=None, lane=0):
    """Write dicts (as JSON), bytes or whole Messages to `topic`, by default the input."""
    topic = topic or settings.input_topic
    with Writer(settings, topic) as writer:
        for value in values:
            if not isinstance(value, Message):
                value = Message(topic, None, encode(value) if isinstance(value, dict) else value, lane=lane)
            writer.send(value)


def consume(settings, topic, count):
    """Wait for `count` committed records, then return all that the topic holds, so that extras show."""
    seen = []
    with Reader(settings, topic) as reader:
        wait_for(lambda: seen.extend(drain(reader)) or len(seen) >= count, f"{count} records in {topic}")
    return list(read_to_end(settings, topic))


def drain(reader):
    while records := reader.poll(0.1):
        yield from records


class Endpoint:
    """A port on loopback that speaks HTTP."""

    def __init__(self, port):
        self.port = port

    def get(self, path):
        """The status and body of a GET, or (0, "") while nothing listens."""
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=30) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return 0, ""

    def metric(self, name, /, **labels):
        """The sum of the matching samples, or None if there are none."""
        values = [
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None


class Worker(Child, Endpoint):
    """An `absa run` process."""

    def __init__(self, settings, log, arguments=()):
        self.port = free_port()
        super().__init__(
            [*ABSA, "run", *arguments], log, replace(settings, metrics_port=self.port).environment()
        )

    def wait_ready(self):
        wait_for(lambda: self.exit_code is not None or self.get("/readyz")[0] == 200, "the worker")
        assert self.exit_code is None, self.output()
        return self

    def output(self):
        return self.log.read_text()

    def wait_logged(self, pattern):
        return wait_for(lambda: re.search(pattern, self.output()), f"{pattern!r} in {self.log}")


def fresh_settings(kafka_bootstrap, redis_url, **changes):
    """Settings with a group and topics that nothing else uses."""
    name = f"t{uuid.uuid4().hex[:10]}"
    topics = {f"{kind}_topic": f"{name}.{kind}" for kind in ("input", "output", "feedback", "dead")}
    base = Settings(kafka_bootstrap=kafka_bootstrap, redis_url=redis_url, group=name, **topics)
    return replace(
        base, **{"model": "restaurants-fast", "partitions": 2, "kafka_connect_seconds": 30} | changes
    )


@pytest.fixture(scope="session")
def kafka_server(tmp_path_factory):
    with KafkaServer(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def make_settings(kafka_server, redis_server):
    """make_settings(create=True, **changes): a new deployment on the shared servers, with its topics."""

    def make(create=True, **changes):
        settings = replace(fresh_settings(kafka_server.bootstrap, redis_server.url), **changes)
        if create:
            create_service_topics(settings)
        return settings

    return make


@pytest.fixture
def settings(make_settings):
    return make_settings()


@pytest.fixture
def start_worker(tmp_path):
    """start_worker(settings, ready=True, **changes): an `absa run` that is stopped after the test."""
    with ExitStack() as stack:

        def start(settings, ready=True, arguments=(), **changes):
            log = tmp_path / f"worker-{uuid.uuid4().hex[:6]}.log"
            worker = stack.enter_context(Worker(replace(settings, **changes), log, arguments))
            stack.callback(lambda: print(worker.output()))  # Shown when the test fails.
            return worker.wait_ready() if ready else worker

        yield start
