"""Live learning, through real Kafka and Redis: python -m benchmarks.learning DATA_FOLDER

It starts its own servers, and prints a JSON line per preset and run.
"""

import json
import os
import random
import string
import tempfile
import threading
import time
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import click
from msgspec.structs import replace

from absa_model import Tagger
from absa_model.evaluation import Score, evaluate
from absa_model.example import Example
from absa_model.files import read_reviews
from absa_model.text import CleanText
from absa_model.training import train
from benchmarks.tasks import semeval
from streamer import logs
from streamer.broker import Writer, create_service_topics, read_to_end
from streamer.events import decode_labelled, encode
from streamer.learning.glimpses import seen
from streamer.learning.shares import Shares
from streamer.learning.versions import read_versions
from streamer.local import local_servers
from streamer.records import Message
from streamer.settings import Settings
from tests.deployment import Deployment, feedback_counts
from tests.services import Worker, fresh_settings, wait_for
from tests.shop import shuffled

PATIENCE = 1800
CATEGORY = "price"  # A tenth of SemEval's sentences have it.
RUNS = ("curve", "new_category", "shuffled", "unlabelled", "shift", "simulated_drift", "million_features")


class Bench:
    def __init__(self, servers, folder, data, preset, reviews):
        self.servers, self.folder, self.data, self.preset, self.reviews = (
            servers,
            folder,
            data,
            preset,
            reviews,
        )
        task = semeval(data)
        self.test = task.test
        self.train = [replace(one, id=str(number)) for number, one in enumerate(task.train)]
        random.Random(0).shuffle(self.train)
        self.first = len(self.train) // 20

    @cached_property
    def whole(self):
        return self.trained("whole", self.train)

    @cached_property
    def small(self):
        return self.trained("small", self.train[: self.first])

    def trained(self, name, examples):
        folder = self.folder / f"{self.preset}-{name}"
        train(examples, preset=self.preset, name=name).save(folder)
        return folder

    def f1(self, tagger, examples=None):
        return round(evaluate(tagger, examples or self.test).micro.f1, 2)

    @contextmanager
    def service(self, model):
        settings = fresh_settings(
            self.servers.kafka.bootstrap, self.servers.redis.url, model=str(model), refresh_seconds=1
        )
        create_service_topics(settings)
        with Worker(settings, self.folder / f"{settings.group}.log") as worker:
            worker.wait_ready()
            deployment = Deployment(settings, PATIENCE)
            deployment.settle()
            yield deployment, worker

    def curve(self):
        with self.service(self.small) as (deployment, _):
            points, sent = {self.first: self.f1(deployment.live())}, self.first
            for upto in (200, 300, 500, 750, 1000, 1500, 2000, 2500, len(self.train)):
                deployment.teach(self.train[sent:upto])
                points[upto], sent = self.f1(deployment.live()), upto
            return {
                "f1_by_examples": points,
                "f1_all_at_once": self.f1(Tagger.load(self.whole)),
                "counts_equal_offline": deployment.counts_equal(self.train[self.first :]),
                "set_aside": deployment.learning.set_aside,
            }

    def new_category(self):
        """The base model has seen such sentences, but never the label."""
        new = [one for one in self.train if CATEGORY in one.categories][:30]
        model = self.trained("without", _without([one for one in self.train if one not in new]))
        with self.service(model) as (deployment, worker):
            deployment.teach(new)
            gold = [CATEGORY in one.categories for one in self.test]
            before, after = (_found(tagger, self.test) for tagger in (deployment.base, deployment.live()))
            given = [CATEGORY in found for found in after]
            hits = sum(a and b for a, b in zip(gold, given, strict=True))
            return {
                "refreshes": worker.metric("absa_candidates_total"),
                "precision": round(100 * hits / max(sum(given), 1), 1),
                "recall": round(100 * hits / sum(gold), 1),
                "others_f1": [_others_f1(self.test, found) for found in (before, after)],
            }

    def shuffled(self):
        with self.service(self.small) as (deployment, _):
            scores = []
            for batch in (self.train[self.first : 600], shuffled(self.train[600:1600]), self.train[1600:]):
                deployment.teach(batch)
                scores.append(self.f1(deployment.live()))
            return {
                "f1_before_after_and_after_good": scores,
                "set_aside": deployment.learning.set_aside,
                "learned": deployment.learning.examples,
            }

    def unlabelled(self):
        """One-sentence reviews, drawn independently, so the stream is also a stationary one."""
        texts = [row.text for row in read_reviews(self.data / "raw" / "restaurants.csv")]
        pool = [text for each in texts for _, text in CleanText(each).sentences() if 20 <= len(text) <= 120]
        stream = [Example(text, {}) for text in random.Random(0).choices(pool, k=self.reviews)]
        with self.service(self.whole) as (deployment, worker):
            _tag(deployment, worker, stream)
            deployment.settle()
            return {
                "reviews": len(stream),
                "distinct": len({one.text for one in stream}),
                "f1_before_and_after": [self.f1(deployment.base), self.f1(deployment.live())],
                "self_labelled": read_versions(deployment.store)[-1].self_labelled,
                "versions": worker.metric("absa_candidates_total", outcome="accepted"),
                "refused": worker.metric("absa_candidates_total", outcome="refused"),
                "drift_alarms": worker.output().count('"drift alarm"'),
            }

    def shift(self):
        """Test sentences, drawn so that the people's labels have the category at 10% and then at 20%."""
        chance = random.Random(0)
        with self.service(self.whole) as (deployment, worker):
            _tag(deployment, worker, self._mix(self.test, 0.1, 5000, chance))
            early, sent = len(deployment.drift.alarms), 0
            while sent < 1000 and not deployment.drift.alarms:
                _tag(deployment, worker, self._mix(self.test, 0.2, 50, chance))
                sent += 50
            named = [f"{one.category} {one.measure}" for one in deployment.drift.alarms]
            return {"alarms_before": early, "reviews_until_alarm": sent, "alarms": named}

    def simulated_drift(self):
        """The same two streams many times over, with the service's own statistics but no servers."""
        tagger, chance = Tagger.load(self.whole), random.Random(1)
        labels = tagger.tag_many(one.text for one in self.test)
        pool = [seen("", "", found.categories) for found in labels]

        def until_alarm(shares, share, count):
            for number, review in enumerate(self._mix(pool, share, count, chance), 1):
                shares.add(review)
                if number % 25 == 0 and any(one.since for one in shares.readings(tagger.categories)):
                    return number
            return None

        delays = []
        for _ in range(200):
            until_alarm(shares := Shares(), 0.1, 5000)
            delays.append(until_alarm(shares, 0.2, 2000) or 2000)
        return {
            "shifts_of_200_found_within_500": sum(delay <= 500 for delay in delays),
            "median_delay": sorted(delays)[100],
            "stationary_streams_of_30_with_an_alarm": sum(
                until_alarm(Shares(), 0.1, self.reviews) is not None for _ in range(30)
            ),
        }

    def million_features(self):
        """Feedback padded with made-up words fills the counts; then one more example causes a refresh."""
        chance = random.Random(0)
        with self.service(self.whole) as (deployment, worker):
            while (features := len(feedback_counts(deployment.store).features.keys)) < 1_000_000:
                deployment.teach(_padded(one, chance) for one in chance.sample(self.train, 1000))
                if deployment.learning.set_aside:
                    raise click.ClickException(f"The padding was refused: {deployment.learning.refusal}")
            redis = deployment.store.redis
            redis.config_set("slowlog-log-slower-than", 500)
            redis.slowlog_reset()
            with _trickle(deployment.settings, self.test):
                time.sleep(10)
                started, spent = time.time(), worker.metric("absa_refresh_seconds_sum")
                cpu = worker.metric("process_cpu_seconds_total")
                deployment.teach([replace(self.train[0], id="one more")])
                wait_for(lambda: worker.metric("absa_model_info", version=deployment.store.live_version()))
                cpu = worker.metric("process_cpu_seconds_total") - cpu
            waits = list(_waits(deployment.settings))
            return {
                "features": features,
                "refresh_seconds": round(worker.metric("absa_refresh_seconds_sum") - spent, 2),
                "worker_cpu_seconds_with_tagging": round(cpu, 2),
                "longest_wait_ms_before": max(wait for at, wait in waits[20:] if at < started),
                "longest_wait_ms_during": max(wait for at, wait in waits if at >= started),
                "slowest_redis_ms": max([0.5, *(one["duration"] / 1000 for one in redis.slowlog_get(128))]),
                "worker_megabytes": round(worker.metric("process_resident_memory_bytes") / 2**20),
            }

    def _mix(self, pool, share, count, chance):
        """`pool` has an item for each test example."""
        has = [CATEGORY in one.categories for one in self.test]
        weights = [share / sum(has) if each else (1 - share) / (len(has) - sum(has)) for each in has]
        return chance.choices(pool, weights, k=count)


def _without(examples):
    return [
        replace(one, categories={name: side for name, side in one.categories.items() if name != CATEGORY})
        for one in examples
    ]


def _found(tagger, examples):
    return [{one.name for one in labels.categories} for labels in tagger.tag_many(e.text for e in examples)]


def _others_f1(examples, found):
    pairs = [
        (set(one.categories), each - {CATEGORY}) for one, each in zip(_without(examples), found, strict=True)
    ]
    return round(Score.of(pairs).f1, 2)


def _tag(deployment, worker, examples):
    """Send reviews, and wait until the learner has seen their labels."""
    target = worker.metric("absa_events_total") + len(examples)
    deployment.review(examples)
    deadline = time.monotonic() + PATIENCE
    while worker.metric("absa_events_total") < target and time.monotonic() < deadline:
        time.sleep(1)
    store = deployment.store
    time.sleep(1)
    wait_for(lambda: not store.redis.exists(store.key("glimpses")))
    store.redis.delete(report := store.key("status", "drift"))  # The next one comes after any relabelling.
    wait_for(lambda: store.redis.exists(report), "the drift report", PATIENCE)


def _padded(example, chance):
    words = ("".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(120))
    return Example(f"{example.text} {' '.join(words)}", example.categories, id=str(chance.random()))


@contextmanager
def _trickle(settings, examples):
    """Twenty reviews a second."""
    stop = threading.Event()

    def send():
        with Writer(settings, settings.input_topic) as writer:
            while not stop.wait(0.05):
                writer.send(
                    Message(
                        settings.input_topic, None, encode({"text": random.choice(examples).text}), lane=0
                    )
                )
                writer.flush()

    sender = threading.Thread(target=send)
    sender.start()
    try:
        yield
    finally:
        stop.set()
        sender.join()
        time.sleep(2)


def _waits(settings):
    """When each review was sent, and the milliseconds until its event was."""
    for record in read_to_end(settings, settings.output_topic):
        sent = decode_labelled(record.value).time.timestamp()
        yield sent, round(record.timestamp - 1000 * sent)


def plot(curves, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for preset, result in curves.items():
        (line,) = axes.plot(
            *zip(*result["f1_by_examples"].items(), strict=True), "o-", label=f"{preset}, live"
        )
        axes.axhline(
            result["f1_all_at_once"], color=line.get_color(), linestyle=":", label=f"{preset}, all at once"
        )
    axes.set(xlabel="Labelled sentences: the first 5% trained on, the rest streamed", ylabel="Test F1")
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--preset", "presets", multiple=True, default=("fast", "accurate"), show_default=True)
@click.option("--run", "runs", multiple=True, default=RUNS, type=click.Choice(RUNS), help="All by default.")
@click.option("--reviews", default=100_000, show_default=True, help="In each stationary stream.")
@click.option("--plot", "picture", type=Path, help="Draw the learning curves. Needs matplotlib.")
def main(data, presets, runs, reviews, picture):
    logs.configure(Settings(log_level="warning"))
    curves = {}
    with tempfile.TemporaryDirectory() as folder, local_servers(Path(folder) / "servers") as servers:
        for preset in presets:
            bench = Bench(servers, Path(folder), data, preset, reviews)
            for run in runs:
                result = getattr(bench, run)()
                click.echo(
                    json.dumps({"preset": preset, "run": run, **result, "load": round(os.getloadavg()[0], 1)})
                )
                if run == "curve":
                    curves[preset] = result
    if picture:
        plot(curves, picture)


if __name__ == "__main__":
    main()
