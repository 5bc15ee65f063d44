"""The dashboard on a large topic: python -m benchmarks.dashboard_speed DATA_FOLDER

It starts its own Kafka and Redis, and needs chromium on PATH. Memory and CPU come from /proc, so Linux only.
"""

import json
import os
import random
import shutil
import statistics
import tempfile
import time
import urllib.request
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import click
import msgspec
from playwright.sync_api import sync_playwright
from prometheus_client import ProcessCollector

from absa_model import Tagger
from absa_model.files import read_reviews
from streamer import logs
from streamer.broker import Writer, create_service_topics
from streamer.events import Model, Review, labelled_event
from streamer.local import local_servers
from streamer.local.process import free_port
from streamer.settings import Settings
from tests.labelled import message
from tests.services import fresh_settings, wait_for
from tests.streamer.dashboard.conftest import Dashboard

TEXTS = 3000
PRODUCTS = 5000
FIRST_PAINT = "() => performance.getEntriesByName('first-contentful-paint')[0]?.startTime"
CHARTS = "() => document.querySelector('.chart .bars') && performance.now()"
# Each takes a number that makes its filters new, so that the figures have to be counted.
QUERIES = {
    "whole_page": "?period=dates&since=2000-01-0{}",
    "category_and_polarity": "?category=service&polarity=negative&period=dates&since=2000-01-0{}",
    "one_product": "?product=p{}",
    "click_on_a_pair": "?term=food&opinion=good&feeling=positive&shown=2{}",
}


def events(data):
    """Real reviews and their labels, without end: new ids, a year of times, and a long tail of terms."""
    tagger, chance, now = Tagger.load("restaurants-fast"), random.Random(1), datetime.now(UTC)
    texts = [row.text for row in islice(read_reviews(data / "raw/restaurants.csv"), TEXTS)]
    labelled = list(zip(texts, tagger.tag_many(texts), strict=True))
    model = Model(tagger.name, tagger.version)
    for number in range(10**9):
        text, labels = chance.choice(labelled)
        aspects = [_renamed(each, number) if chance.random() < 0.2 else each for each in labels.aspects]
        meta = {"product": f"p{chance.randrange(PRODUCTS)}"}
        review = Review(str(number), text, now - timedelta(days=chance.uniform(0, 365)), meta)
        yield labelled_event(review, msgspec.structs.replace(labels, aspects=aspects), model)


def _renamed(aspect, number):
    change = msgspec.structs.replace
    return change(aspect, term=change(aspect.term, text=f"term {number}")) if aspect.term else aspect


def page_ms(dashboard, query=""):
    started = time.perf_counter()
    with urllib.request.urlopen(dashboard.url + query, timeout=120) as response:
        page = response.read()
    return (time.perf_counter() - started) * 1000, b"state live" in page


def cpu_seconds(dashboard):
    collector = ProcessCollector(pid=lambda: dashboard.pid, registry=None)
    return next(each.samples[0].value for each in collector.collect() if each.name == "process_cpu_seconds")


def catch_up(dashboard):
    started, waits = time.monotonic(), []
    wait_for(lambda: dashboard.get("healthz"))
    while not (answer := page_ms(dashboard))[1]:
        waits.append(answer[0])
        time.sleep(3)
    return {
        "catch_up_seconds": round(time.monotonic() - started),
        "catch_up_cpu_seconds": round(cpu_seconds(dashboard)),
        "slowest_page_meanwhile_ms": round(max(waits, default=0)),
    }


def paint(dashboard):
    """Medians of three visits, each with an empty cache and figures that have to be counted."""
    first, charts, cpu = [], [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for day in range(1, 4):
            with browser.new_page(bypass_csp=True) as page:
                page.set_default_timeout(300_000)
                profiler = page.context.new_cdp_session(page)
                profiler.send("Performance.enable")
                page.goto(f"{dashboard.url}?period=dates&since=2001-01-0{day}", wait_until="commit")
                charts.append(page.wait_for_function(CHARTS).json_value())
                first.append(page.wait_for_function(FIRST_PAINT).json_value())
                measures = {
                    each["name"]: each["value"] for each in profiler.send("Performance.getMetrics")["metrics"]
                }
                cpu.append(measures["ThreadTime"] * 1000)
    figures = {"first_paint_ms": first, "charts_ms": charts, "charts_browser_cpu_ms": cpu}
    return {name: round(statistics.median(each)) for name, each in figures.items()}


def footprint(dashboard):
    process = Path(f"/proc/{dashboard.pid}")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    unlinked = [each for each in (process / "fd").glob("*") if _is_unlinked(each)]
    return {
        "peak_memory_mb": round(int(status["VmHWM"].split()[0]) * 1024 / 1e6),
        "temporary_file_mb": round(sum(each.stat().st_size for each in unlinked) / 1e6),
    }


def _is_unlinked(descriptor):
    return descriptor.is_file() and descriptor.stat().st_nlink == 0


def queries(dashboard):
    """The median wait and the mean CPU time of five requests each."""
    figures = {}
    for name, query in QUERIES.items():
        page_ms(dashboard)
        cpu, waits = cpu_seconds(dashboard), [page_ms(dashboard, query.format(n))[0] for n in range(1, 6)]
        figures[f"{name}_ms"] = round(statistics.median(waits))
        figures[f"{name}_cpu_ms"] = round((cpu_seconds(dashboard) - cpu) * 1000 / len(waits))
    return figures


def measure(settings, log):
    with Dashboard(replace(settings, dashboard_port=free_port()), log) as dashboard:
        return catch_up(dashboard) | queries(dashboard) | paint(dashboard) | footprint(dashboard)


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--events", "most", type=click.IntRange(min=100), default=1_000_000, show_default=True)
def main(data, most):
    """Print one JSON object each for a small topic, a large one, and the large one in a small window."""
    logs.configure(Settings())
    source, written = events(data), 0
    with tempfile.TemporaryDirectory() as scratch, local_servers(Path(scratch)) as servers:
        settings = fresh_settings(servers.kafka.bootstrap, servers.redis.url, partitions=6)
        create_service_topics(settings)
        for size, kept in ((most // 100, most), (most, most), (most, most // 10)):
            with Writer(settings, settings.output_topic) as writer:
                writer.send_all(message(settings, each) for each in islice(source, size - written))
            written = size
            figures = measure(replace(settings, dashboard_reviews=kept), Path(scratch) / "dashboard.log")
            click.echo(
                json.dumps({"events": size, "window": kept, "load": round(os.getloadavg()[0], 1)} | figures)
            )


if __name__ == "__main__":
    main()
