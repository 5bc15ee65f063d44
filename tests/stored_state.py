"""A deployment's Redis keys and control records as one file: python -m tests.stored_state FILE

Run it once for each new format, and keep the older files: later releases must still open them.
"""

import lzma
import sys
import tempfile
from pathlib import Path

import msgspec

from absa_model.training import train
from streamer.broker import create_service_topics, read_to_end
from streamer.local import local_servers
from streamer.records import Message
from tests import shop
from tests.deployment import Deployment
from tests.services import Worker, fresh_settings, produce, wait_for


def dump(deployment):
    store, settings = deployment.store, deployment.settings
    read = {
        b"string": store.redis.get,
        b"hash": store.redis.hgetall,
        b"list": lambda key: store.redis.lrange(key, 0, -1),
    }
    keys = {
        key.decode().removeprefix(store.prefix): read[store.redis.type(key)](key)
        for key in store.redis.keys(store.key("*"))
    }
    control = {record.key: record.value for record in read_to_end(settings, settings.control_topic)}
    return lzma.compress(
        msgspec.msgpack.encode({"prefix": store.prefix.split(":")[-2], "redis": keys, "control": control})
    )


def restore(deployment, data):
    store, settings = deployment.store, deployment.settings
    state = msgspec.msgpack.decode(lzma.decompress(data))
    for name, value in state["redis"].items():
        key = f"absa:{settings.group}:{state['prefix']}:{name}"
        if isinstance(value, dict):
            store.redis.hset(key, mapping=value)
        elif isinstance(value, list):
            store.redis.rpush(key, *value)
        else:
            store.redis.set(key, value)
    topic = settings.control_topic
    produce(settings, [Message(topic, key, value) for key, value in state["control"].items()], topic)


def _live_a_little(deployment, folder):
    """Leave one of everything behind."""
    with Worker(deployment.settings, folder / "worker.log") as worker:
        worker.wait_ready()
        deployment.model("publish", folder / "shop")
        deployment.teach(shop.examples(10, shop.DELIVERY, seed=1))
        deployment.teach(shop.shuffled(shop.examples(100, seed=2)))
        deployment.model("drift", "--reset")
        deployment.model("rollback")
        deployment.review(shop.examples(1000, seed=3))
        wait_for(lambda: deployment.drift.reference_reviews == 500)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, local_servers(Path(scratch, "servers")) as servers:
        train(shop.examples(60), preset="fast", name="shop").save(Path(scratch, "shop"))
        made = fresh_settings(
            servers.kafka.bootstrap, servers.redis.url, model=f"{scratch}/shop", refresh_seconds=0.1
        )
        create_service_topics(made)
        _live_a_little(Deployment(made), Path(scratch))
        Path(sys.argv[1]).write_bytes(dump(Deployment(made)))
