"""A real Prometheus scrapes two workers, and every query that is shipped is run against it."""

import json
import re
import subprocess
import urllib.request
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import pytest
from prometheus_client.parser import text_string_to_metric_families

from streamer.local.process import Child, free_port
from tests.services import produce, wait_for

pytestmark = pytest.mark.heavy

DEPLOY = Path(__file__).parents[2] / "deploy"
RULES = DEPLOY / "prometheus/alerts.yml"


class Prometheus(Child):
    def __init__(self, folder, workers):
        self.address = f"127.0.0.1:{free_port()}"
        targets = [{"targets": [f"127.0.0.1:{each.port}" for each in workers]}]
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(RULES)],
            "scrape_configs": [{"job_name": "absa", "static_configs": targets}],
        }
        (folder / "prometheus.yml").write_text(json.dumps(config))
        flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
        super().__init__(
            ["prometheus", *flags, f"--web.listen-address={self.address}"], folder / "prometheus.log"
        )

    def get(self, path, **query):
        with urllib.request.urlopen(
            f"http://{self.address}/api/v1/{path}?{urlencode(query)}", timeout=30
        ) as reply:
            return json.load(reply)["data"]

    def values(self, query):
        found = [each["value"][1] for each in self.get("query", query=query)["result"]]
        return [float(each) for each in found if each != "NaN"]

    def scrapes(self, count):
        with suppress(OSError):
            return self.values("sum(up)") == [count]


def promtool(*arguments, text=None):
    result = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr


def grafana_queries():
    panels = json.loads((DEPLOY / "grafana/absa.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    return [each.replace("$job", "absa").replace("$__rate_interval", "5m") for each in queries]


def send_a_hundred(settings, batch):
    """Ids, products, terms and field names that never repeat, as would swell a careless label."""
    for lane in range(2):
        names = [f"unique{batch}x{lane}x{number}" for number in range(50)]
        reviews = [
            {"id": each, "product": each, "text": f"The pasta and the {each} were cold."} for each in names
        ]
        produce(settings, [*reviews[:45], *({each: each} for each in names[45:])], lane=lane)


def test_the_alerts_pass_their_cases():
    promtool("check", "config", DEPLOY / "prometheus/prometheus.yml")
    promtool("test", "rules", DEPLOY / "prometheus/alerts.test.yml")


def test_every_query_finds_its_series_on_two_running_workers(settings, start_worker, tmp_path):
    workers = [start_worker(settings, ready=False, refresh_seconds=1) for _ in range(2)]
    with Prometheus(tmp_path, workers) as prometheus:
        wait_for(lambda: prometheus.scrapes(2), "both workers to be scraped")
        sharing = f'count(count by (instance) (absa_consumer_lag{{topic="{settings.input_topic}"}}))'
        wait_for(lambda: prometheus.values(sharing) == [2], "both workers to own a partition")
        for batch in (1, 2):  # A rate needs a counter to be seen before it grows.
            send_a_hundred(settings, batch)
            wait_for(lambda n=batch: prometheus.values("sum(absa_events_total)") == [100 * n], "the records")

        for query in grafana_queries():
            wait_for(lambda query=query: prometheus.values(query), query)
        assert prometheus.get("label/job/values", **{"match[]": "absa_model_info"}) == ["absa"]

        wait_for(lambda: prometheus.values('ALERTS{alertname="AbsaDeadLetters"}'), "a pending alert")
        for rule in prometheus.get("rules")["groups"][0]["rules"]:
            assert rule["health"] == "ok", rule
            # A rule that names no real series is valid too, and never fires.
            for selector in re.findall(r"absa_\w+(?:{[^}]*})?", rule["query"]):
                assert prometheus.values(selector), selector
        wait_for(lambda: prometheus.values("count(ALERTS)") == [1], "no other alert")

    for worker in workers:
        exposed = worker.get("/metrics")[1]
        promtool("check", "metrics", text=exposed)
        assert "unique" not in exposed
        assert sum(len(family.samples) for family in text_string_to_metric_families(exposed)) < 300
