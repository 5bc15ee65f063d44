"""A worker at its limits: python -m benchmarks.service_limits

It starts its own Kafka and Redis. Memory is read from the worker's own /metrics, which needs Linux.
"""

import json
import random
import string
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from msgspec import structs

from absa_model import Tagger
from absa_model.labels import MAX_CHARACTERS
from streamer import logs
from streamer.broker import create_service_topics
from streamer.local import local_servers
from streamer.settings import Settings
from streamer.store import Store
from tests.services import Worker, fresh_settings, produce, wait_for

MATRIX_BYTES = 50_000_000


def sentence(chance):
    """One with three words that have never been seen."""
    first, second, third = ("".join(chance.choices(string.ascii_lowercase, k=9)) for _ in range(3))
    return f"The {first} {second} was great with {third}."


def backlog(worker, reviews):
    """Resident megabytes at each tenth of the way through a backlog."""
    megabytes = []
    for tenth in range(1, 11):
        while worker.metric("absa_events_total") < reviews * tenth // 10:
            time.sleep(2)
        megabytes.append(round(worker.metric("process_resident_memory_bytes") / 1e6))
        click.echo(f"{tenth}0%: {megabytes[-1]} MB", err=True)
    return {"backlog": reviews, "resident_mb_at_each_tenth": megabytes}


def longest_reviews(settings, worker, chance, reviews=20):
    def tally():
        return [worker.metric(f"absa_batch_seconds_{part}", step="tag") or 0 for part in ("sum", "count")]

    (seconds, batches), done = tally(), worker.metric("absa_events_total", outcome="labelled")
    texts = (" ".join(sentence(chance) for _ in range(2500))[:MAX_CHARACTERS] for _ in range(reviews))
    produce(settings, [{"text": text} for text in texts])
    wait_for(lambda: worker.metric("absa_events_total", outcome="labelled") == done + reviews, seconds=900)
    return {
        "seconds_per_batch_of_longest_reviews": round((tally()[0] - seconds) / (tally()[1] - batches), 1),
        "resident_mb_after_them": round(worker.metric("process_resident_memory_bytes") / 1e6),
    }


def large_matrix(settings, worker):
    matrix, store = Tagger.load(settings.model).matrix, Store(settings)
    rows = MATRIX_BYTES // matrix.weights[0].nbytes
    padding = np.zeros((rows, *matrix.weights.shape[1:]), matrix.weights.dtype)
    large = structs.replace(matrix, weights=np.concatenate([matrix.weights, padding]))
    store.redis.config_set("slowlog-log-slower-than", 100)
    store.publish(large)
    published = time.monotonic()
    wait_for(lambda: worker.metric("absa_model_info", version=large.version))
    return {
        "matrix_mb": round(len(large.to_bytes()) / 1e6),
        "seconds_until_in_use": round(time.monotonic() - published, 1),
        "slowest_redis_command_ms": max(each["duration"] for each in store.redis.slowlog_get(128)) / 1000,
    }


@click.command()
@click.option("--model", default="restaurants-fast", show_default=True)
@click.option("--reviews", default=1_000_000, show_default=True)
def main(model, reviews):
    logs.configure(Settings())
    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as scratch, local_servers(Path(scratch)) as servers:
        settings = fresh_settings(servers.kafka.bootstrap, servers.redis.url, model=model)
        create_service_topics(settings)
        for lane in range(settings.partitions):
            share = range(lane, reviews, settings.partitions)
            produce(settings, ({"text": sentence(chance)} for _ in share), lane=lane)
        with Worker(settings, Path(scratch, "all.log")) as worker:
            click.echo(json.dumps(backlog(worker.wait_ready(), reviews)))
            click.echo(json.dumps(longest_reviews(settings, worker, chance)))
        # Without a learner, which would put back the version that it chose.
        with Worker(replace(settings, role="tagger"), Path(scratch, "tagger.log")) as worker:
            click.echo(json.dumps(large_matrix(settings, worker.wait_ready())))


if __name__ == "__main__":
    main()
