"""What the service adds to the model's own cost: python -m benchmarks.service_speed DATA_FOLDER

It starts its own Kafka and Redis. CPU times are read from the workers' own /metrics, which needs Linux.
"""

import json
import os
import random
import statistics
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import click
from prometheus_client import ProcessCollector

from absa_model import Tagger
from benchmarks.speed import distinct_reviews, event_seconds
from streamer import logs
from streamer.broker import Reader, Topics, Writer, create_service_topics
from streamer.events import encode
from streamer.local import local_servers
from streamer.records import Message
from streamer.settings import Settings
from tests.services import Worker, absa, fresh_settings, wait_for

SECONDS = 15  # About how much work each measurement is given.
WARM_UP = 1000  # Enough for the learner's first refresh, which has one-time costs.
LONE_REVIEWS = 20
ROUNDS = 4  # A shared machine's speed wanders by more than the service costs.


class Bench:
    def __init__(self, servers, folder, model, texts):
        self.servers, self.folder, self.model = servers, folder, model
        self.tagger = Tagger.load(model)
        self.warm_up, texts = texts[:WARM_UP], texts[WARM_UP:]
        self.in_process(self.warm_up)
        self.texts = texts[: int(SECONDS * WARM_UP / self.in_process(texts[-WARM_UP:]))]
        self.spare = texts[::-1]

    def in_process(self, texts):
        """CPU seconds from text to encoded event."""
        return event_seconds(self.tagger, texts)

    @contextmanager
    def service(self, workers=1):
        """Warm workers with the default role, each owning its share of the partitions."""
        settings = fresh_settings(
            self.servers.kafka.bootstrap, self.servers.redis.url, model=self.model, partitions=6
        )
        create_service_topics(settings)
        with ExitStack() as stack:
            running = [
                stack.enter_context(Worker(settings, self.folder / f"worker-{n}.log")) for n in range(workers)
            ]
            for worker in running:
                worker.wait_ready()
            wait_for(lambda: all(_partitions(worker, settings) == 6 // workers for worker in running))
            self.label(settings, running, self.warm_up * workers)
            yield settings, running

    def label(self, settings, workers, texts):
        """Wall and worker CPU seconds to clear a backlog, which appears all at once."""
        wanted = sum(worker.metric("absa_events_total") for worker in workers) + len(texts)
        with Writer(settings, settings.input_topic, transactional_id=f"{settings.group}-load") as writer:
            writer.begin()
            writer.send_all(_message(settings, number, text) for number, text in enumerate(texts))
            writer.flush()
            cpu, started = _cpu(workers), time.monotonic()
            writer.commit()
        with Topics(settings) as topics, Reader(settings, settings.input_topic) as reader:
            while (
                sum(topics.committed(settings.group, settings.input_topic).values())
                < sum(reader.ends().values()) - 6
            ):
                time.sleep(0.05)
        wall, cpu = time.monotonic() - started, _cpu(workers) - cpu
        wait_for(lambda: sum(worker.metric("absa_events_total") for worker in workers) == wanted)
        return wall, cpu

    def latencies(self, settings, texts, per_second):
        """Milliseconds from just before each send until a read_committed reader has the event."""
        sent = {}

        def send():
            eager = replace(settings, kafka_option=("linger_ms=0",))
            with Writer(eager, settings.input_topic) as writer:
                started = time.monotonic()
                for number, text in enumerate(texts):
                    time.sleep(max(started + number / per_second - time.monotonic(), 0))
                    message = _message(settings, number, text)
                    sent[message.key] = time.monotonic()
                    writer.send(message)

        with Reader(settings, settings.output_topic) as reader:
            reader.seek_to_end()
            sender = threading.Thread(target=send)
            sender.start()
            waits = []
            while len(waits) < len(texts):
                records = reader.poll()
                waits += [(time.monotonic() - sent[each.key]) * 1000 for each in records]
            sender.join()
        return waits

    def round(self):
        """Seconds in process, through Kafka, and of the worker's CPU; then the latencies at half load."""
        self.tagger = Tagger.load(self.model)  # As new to these texts as the worker is.
        self.in_process(self.warm_up)
        with self.service() as (settings, workers):
            alone = self.in_process(self.texts)
            wall, cpu = self.label(settings, workers, self.texts)
            half = len(self.texts) / wall / 2
            return (alone, wall, cpu), self.latencies(settings, self.spare[: int(half * SECONDS)], half)

    def measure(self):
        count = len(self.texts)
        seconds, waits = zip(*(self.round() for _ in range(ROUNDS)), strict=True)
        alone, one, cpu = map(statistics.mean, zip(*seconds, strict=True))
        loaded = [wait for own in waits for wait in own]
        with self.service() as (settings, workers):
            lone = self.latencies(settings, self.spare[-LONE_REVIEWS:], 2.3)
            time.sleep(settings.refresh_seconds)  # The learner finishes with those reviews.
            before = _cpu(workers)
            time.sleep(SECONDS)
            idle = (_cpu(workers) - before) / SECONDS
            memory = workers[0].metric("process_resident_memory_bytes")
        with self.service(2) as (settings, workers):
            broker = _broker_cpu(self.servers)
            two, _ = self.label(settings, workers, self.texts * 2)
            broker = _broker_cpu(self.servers) - broker
        return {
            "model": self.model,
            "reviews": count,
            "mean_characters": round(statistics.mean(map(len, self.texts))),
            "in_process_reviews_per_cpu_second": round(count / alone),
            "kafka_to_kafka_reviews_per_cpu_second": round(count / cpu),
            "share_of_in_process": round(alone / cpu, 3),
            "share_in_each_round": [round(own / served, 3) for own, _, served in seconds],
            "one_worker_reviews_per_second": round(count / one),
            "two_workers_against_one": round(2 * one / two, 2),
            "broker_cores_with_two_workers": round(broker / two, 2),
            "half_capacity_p50_ms": round(statistics.median(loaded)),
            "half_capacity_p99_ms": round(statistics.quantiles(loaded, n=100)[-1]),
            "lone_review_median_ms": round(statistics.median(lone)),
            "lone_review_slowest_ms": round(max(lone)),
            "idle_share_of_a_core": round(idle, 4),
            "resident_mb": round(memory / 1e6),
        }


def _message(settings, number, text):
    event = {"id": number, "text": text, "time": "2026-05-25T15:54:00Z", "product": "p7", "rating": 4}
    return Message(settings.input_topic, str(number).encode(), encode(event), lane=number)


def _cpu(workers):
    return sum(worker.metric("process_cpu_seconds_total") for worker in workers)


def _broker_cpu(servers):
    collector = ProcessCollector(pid=lambda: servers.kafka.child.pid, registry=None)
    return next(each.samples[0].value for each in collector.collect() if each.name == "process_cpu_seconds")


def _partitions(worker, settings):
    return worker.get("/metrics")[1].count(f'topic="{settings.input_topic}"}}') // 2


def send_speed(servers, folder, texts, rows=50_000):
    file = folder / "send.jsonl"
    file.write_bytes(b"".join(encode({"id": n, "text": texts[n % len(texts)]}) + b"\n" for n in range(rows)))
    started, cpu = time.monotonic(), sum(os.times()[2:4])
    absa(fresh_settings(servers.kafka.bootstrap, servers.redis.url), "send", file, check=True)
    return {
        "send_rows": rows,
        "send_rows_per_second": round(rows / (time.monotonic() - started)),
        "send_rows_per_cpu_second": round(rows / (sum(os.times()[2:4]) - cpu)),
    }


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--model", "models", multiple=True, default=["restaurants", "restaurants-fast"], show_default=True
)
def main(data, models):
    """Measure on the distinct reviews of DATA/raw/restaurants.csv, and print one JSON object per model."""
    logs.configure(Settings())
    texts = distinct_reviews(data)
    random.Random(0).shuffle(texts)  # The file has runs of long reviews, which would be a heavier load.
    with tempfile.TemporaryDirectory() as scratch, local_servers(Path(scratch)) as servers:
        click.echo(json.dumps(send_speed(servers, Path(scratch), texts)))
        for model in models:
            click.echo(json.dumps(Bench(servers, Path(scratch), model, texts).measure(), indent=2))


if __name__ == "__main__":
    main()
