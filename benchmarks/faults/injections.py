"""The faults. Each strikes while the workers are busy, holds for a while, and is then put right."""

import socket
import time
from contextlib import contextmanager
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM

from kafka import TopicPartition

from benchmarks.faults.deployment import retried
from streamer.broker import Reader
from streamer.broker.connection import translated
from streamer.local.process import HOST
from streamer.store import Store
from tests.kafka_admin import admin, recreate_topic
from tests.services import produce

TAGGERS, LEARNERS = ("all", "tagger"), ("all", "learner")
OUTAGE_SECONDS = 60


class Faults:
    def __init__(self, deployment, traffic, chance):
        self.deployment, self.traffic, self.chance = deployment, traffic, chance
        self.settings = deployment.settings
        self.store = Store(self.settings)

    def tagger_killed(self):
        self._replace(TAGGERS, SIGKILL)

    def tagger_terminated(self):
        self._replace(TAGGERS, SIGTERM)

    def learner_killed(self):
        self._replace(LEARNERS, SIGKILL)

    def learner_terminated(self):
        self._replace(LEARNERS, SIGTERM)

    def tagger_frozen(self):
        self._freeze([self._pick(TAGGERS)], self.deployment.session_seconds + 3)

    def learner_frozen(self):
        self._freeze([self._pick(LEARNERS)], self.deployment.session_seconds + 3)

    def worker_joins_and_leaves(self):
        guest = self.deployment.start_worker("all")
        while guest.get("/readyz")[0] != 200 and guest.exit_code is None:
            self.traffic.send(100)
            time.sleep(0.3)
        self.traffic.send(300)
        self.deployment.stop_worker(guest)

    def partition_added(self):
        self.deployment.wait_tagged()
        self._administer(
            lambda client, ends: client.create_partitions({self.settings.input_topic: len(ends) + 1})
        )
        self.traffic.send(300)

    def one_broker_lost(self):
        broker = self.chance.choice(self.deployment.brokers)
        broker.stop(SIGKILL)
        self._see_tagging_go_on()
        broker.start()

    def brokers_restarted(self):
        for broker in self.deployment.brokers:
            broker.stop(SIGKILL)
        self.deployment.start_brokers(self.deployment.brokers)

    def brokers_unreachable(self):
        self._freeze([broker.child for broker in self.deployment.brokers], OUTAGE_SECONDS)

    def offsets_out_of_range(self):
        self.deployment.wait_tagged()
        self.deployment.stop_workers()
        self.traffic.take_stock()
        retried(lambda: produce(self.settings, [{"text": "Deleted before it is read."}] * 10))
        with self._gap_reported():
            self._administer(lambda client, ends: client.delete_records(ends))
            self.deployment.start_workers()

    def topic_recreated(self):
        self.deployment.wait_tagged()
        self.traffic.take_stock()
        with self._gap_reported():
            self._administer(lambda *_: recreate_topic(self.settings, self.settings.input_topic))
            self.traffic.topic_recreated()
            self.traffic.send(300)

    def redis_killed(self):
        self.deployment.redis.stop(SIGKILL)
        self._see_tagging_go_on()
        self.deployment.redis.start()
        self.store = Store(self.settings)

    def redis_wiped(self):
        self.store.redis.flushall()
        self._see_tagging_go_on()

    def redis_read_only(self):
        with socket.create_server((HOST, 0)) as silent_primary:
            self.store.redis.replicaof(*silent_primary.getsockname())
            self._see_tagging_go_on()
            self.store.redis.replicaof("no", "one")

    def redis_out_of_memory(self):
        self._limit_memory("noeviction", 0.5)

    def redis_evicting(self):
        self._limit_memory("allkeys-random", self.chance.uniform(0.5, 0.95))

    def redis_corrupt_model(self):
        version = self.chance.randbytes(6).hex()
        self.store.redis.rpush(self.store.key("matrix", version), self.chance.randbytes(1000))
        self.store.set_live(version)
        self._see_tagging_go_on()

    def _administer(self, change):
        """Call `change` with an admin client and the end of each input partition."""

        def attempt():
            topic = self.settings.input_topic
            with translated(), Reader(self.settings, topic) as reader, admin(self.settings) as client:
                change(client, {TopicPartition(topic, each): end for each, end in reader.ends().items()})

        retried(attempt)

    def _pick(self, roles):
        return self.chance.choice([each for each, role in self.deployment.workers.items() if role in roles])

    def _replace(self, roles, number):
        self.deployment.start_worker(self.deployment.stop_worker(self._pick(roles), number))

    def _freeze(self, children, seconds):
        for child in children:
            child.signal(SIGSTOP)
        time.sleep(seconds)
        for child in children:
            child.signal(SIGCONT)

    def _limit_memory(self, policy, share):
        limit = int(self.store.redis.info("memory")["used_memory"] * share)
        self.store.redis.config_set("maxmemory-policy", policy, "maxmemory", limit)
        self._see_tagging_go_on()
        self.store.redis.config_set("maxmemory", 0)

    def _see_tagging_go_on(self):
        time.sleep(1)
        self.traffic.send(200)
        self.deployment.wait_tagged()

    @contextmanager
    def _gap_reported(self):
        before = self.deployment.logged('"gap: ')
        yield
        self.deployment.wait(lambda: self.deployment.logged('"gap: ') > before, "the gap to be logged")


# How many of each in 200 faults.
MIX = {
    "tagger_killed": 30,
    "tagger_terminated": 26,
    "learner_killed": 14,
    "learner_terminated": 12,
    "tagger_frozen": 12,
    "learner_frozen": 4,
    "worker_joins_and_leaves": 16,
    "partition_added": 5,
    "one_broker_lost": 5,
    "brokers_restarted": 3,
    "brokers_unreachable": 1,
    "offsets_out_of_range": 3,
    "topic_recreated": 3,
    "redis_killed": 12,
    "redis_wiped": 10,
    "redis_read_only": 11,
    "redis_out_of_memory": 11,
    "redis_evicting": 11,
    "redis_corrupt_model": 11,
}
