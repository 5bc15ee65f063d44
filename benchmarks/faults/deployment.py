"""The servers and workers under test."""

import time
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from signal import SIGKILL, SIGTERM

from benchmarks.faults.worker import Worker
from streamer.broker import Reader, Topics, create_service_topics
from streamer.errors import BrokerError
from streamer.local.kafka_server import KafkaServer
from streamer.local.redis_server import RedisServer
from tests.services import fresh_settings, wait_for

ROLES = ("all", "tagger", "learner")
PATIENCE = 300


def retried(action):
    """The benchmark's own clients meet the faults too."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return action()
        except BrokerError:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


def cluster(folder, size):
    brokers = [KafkaServer(folder / f"kafka-{node}") for node in range(1, size + 1)]
    replicated = ("default", "offsets.topic", "transaction.state.log")
    for node, broker in enumerate(brokers, 1):
        broker.properties |= {
            "node.id": node,
            "controller.quorum.voters": ",".join(
                f"{n}@{each.controller}" for n, each in enumerate(brokers, 1)
            ),
            "group.min.session.timeout.ms": 1000,
            "min.insync.replicas": min(size, 2),
            "transaction.state.log.min.isr": min(size, 2),
            **{f"{kind}.replication.factor": size for kind in replicated},
        }
    return brokers


class Deployment(ExitStack):
    """Brokers, Redis and one worker of each role. Like an orchestrator, it replaces a worker that exits."""

    def __init__(self, folder, brokers, session_seconds, **changes):
        super().__init__()
        self.folder, self.session_seconds = folder, session_seconds
        self.brokers, self.redis = cluster(folder, brokers), RedisServer(folder / "redis")
        timeouts = [f"{name}_timeout_ms={session_seconds * 1000}" for name in ("session", "transaction")]
        self.settings = fresh_settings(
            ",".join(broker.bootstrap for broker in self.brokers),
            self.redis.url,
            partitions=4,
            refresh_seconds=10,
            kafka_option=tuple(timeouts),
            **changes,
        )
        self.workers = {}
        self.unplanned_exits = []
        self._numbers = count(1)

    def start(self):
        self.enter_context(self.redis)
        self.start_brokers(self.brokers)
        for broker in self.brokers:
            self.callback(broker.stop, SIGKILL)
        retried(lambda: create_service_topics(self.settings))
        self.callback(self.stop_workers)
        self.start_workers()

    def start_brokers(self, brokers):
        for broker in brokers:
            broker.launch()
        for broker in brokers:
            broker.wait()

    def start_worker(self, role):
        log = self.folder / f"worker-{next(self._numbers)}.log"
        worker = Worker(replace(self.settings, role=role), log)
        self.workers[worker] = role
        return worker

    def start_workers(self):
        for role in ROLES:
            self.start_worker(role)

    def stop_worker(self, worker, number=SIGTERM):
        """Returns its role."""
        worker.stop(number, patience=60)
        return self.workers.pop(worker)

    def stop_workers(self):
        for worker in list(self.workers):
            self.stop_worker(worker)

    def supervise(self):
        for worker in list(self.workers):
            if worker.exit_code is not None:
                self.unplanned_exits.append(f"{worker.log.name}: {worker.log.read_text().splitlines()[-1:]}")
                self.start_worker(self.stop_worker(worker))

    def wait(self, condition, what):
        wait_for(lambda: self.supervise() or condition(), what, PATIENCE)

    def wait_ready(self):
        self.wait(lambda: all(worker.get("/readyz")[0] == 200 for worker in self.workers), "ready workers")

    def wait_tagged(self):
        """Until the group has committed all of the input. A stalled partition fails the run here."""
        retried(self._wait_tagged)

    def _wait_tagged(self):
        settings = self.settings
        with Reader(settings, settings.input_topic) as reader, Topics(settings) as topics:
            beginnings, ends = reader.beginnings(), reader.ends()

            def done():
                committed = topics.committed(settings.group, settings.input_topic)
                return all(max(committed.get(each, 0), beginnings[each]) >= end for each, end in ends.items())

            self.wait(done, "the taggers to catch up")

    def logged(self, words):
        return sum(log.read_text().count(words) for log in self.folder.glob("worker-*.log"))
