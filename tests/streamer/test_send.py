"""`absa send`, and the demo that is built on it."""

import json
import re
import signal
import subprocess
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from absa_model.example import Term
from absa_model.files import parse_example
from streamer.broker import read_to_end
from streamer.demo.sample import REVIEWS, sample
from streamer.events import Review, ReviewDecoder, decode_labelled
from streamer.settings import Settings
from tests.services import ABSA, Endpoint, absa, wait_for


def test_rows_are_sent_without_their_other_columns(make_settings, tmp_path):
    settings = make_settings(create=False)
    file = tmp_path / "reviews.csv"
    file.write_text("ID,Remark,Date,Rating,Email\nr1,Lovely soup.,2020-05-25,4,a@b.example\n")
    assert absa(settings, "send", file, "--text-field", "Remark").stderr.endswith(": 1.\n")
    (record,) = read_to_end(settings, settings.input_topic)
    assert record.key == b"r1"
    assert b"example" not in record.value
    assert record.timestamp > 1.7e12
    expected = Review("r1", "Lovely soup.", datetime(2020, 5, 25, tzinfo=UTC), {"rating": 4})
    for reader in (settings, replace(settings, text_field="Remark")):
        assert ReviewDecoder(reader).decode(record) == expected


def test_a_bad_row_stops_a_file_before_anything_is_sent_and_a_pipe_where_it_stands(settings, tmp_path):
    lines = '{"text": "Fine."}\n{"text": "Late.", "time": "teatime"}\n'
    (tmp_path / "reviews.jsonl").write_text(lines)
    result = absa(settings, "send", tmp_path / "reviews.jsonl")
    assert (result.returncode, list(read_to_end(settings, settings.input_topic))) == (1, [])
    assert "line 2" in result.stderr
    result = absa(settings, "send", "-", input=lines)
    assert (result.returncode, len(list(read_to_end(settings, settings.input_topic)))) == (1, 1)
    assert "rows sent before it: 1" in result.stderr


def test_feedback_is_keyed_by_id_and_reads_back_as_the_same_examples(settings, tmp_path):
    aspects = [{"term": {"text": "soup"}, "polarity": "negative"}]
    rows = [
        {
            "id": "r1",
            "text": "Cold soup.",
            "categories": [{"name": "food", "polarity": "negative"}],
            "aspects": aspects,
        },
        {"text": "Too dear.", "categories": ["price"]},
    ]
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert absa(settings, "send", tmp_path / "labels.jsonl", "--feedback").returncode == 0
    records = list(read_to_end(settings, settings.feedback_topic))
    first, second = (parse_example(json.loads(each.value)) for each in records)
    assert (first.id, first.categories, first.terms) == ("r1", {"food": "negative"}, [Term(5, 9, "negative")])
    assert second.categories == {"price": None}
    assert [each.key for each in records] == [b"r1", second.id.encode()] != [b"r1", b""]


def test_the_sample_spreads_over_weeks_and_products():
    now = datetime.now(UTC)
    reviews = list(sample(now))
    assert reviews == list(sample(now))
    assert now - timedelta(weeks=9) < reviews[0]["time"] < reviews[-1]["time"] - timedelta(weeks=7)
    assert {each["rating"] for each in reviews} == {1, 2, 3, 4, 5}
    assert len({each["product"] for each in reviews}) == 3


def test_the_demo_labels_its_sample_serves_its_pages_and_leaves_nothing_behind(tmp_path):
    environment = Settings(model="restaurants-fast", metrics_port=0, dashboard_port=0).environment()
    environment["TMPDIR"] = str(tmp_path)
    command = [*ABSA, "demo", "--rate", "5000"]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as demo:
        try:
            said = "".join(takewhile(lambda line: "Ctrl-C" not in line, demo.stdout))
            assert f"Sent {REVIEWS:,}, labelled {REVIEWS:,}, dead letters 0." in said
            dashboard, metrics = (Endpoint(int(port)) for port in re.findall(r"http://127.0.0.1:(\d+)", said))
            assert dashboard.get("/")[0] == 200
            wait_for(lambda: metrics.metric("absa_events_total") == REVIEWS)
            settings = Settings(kafka_bootstrap=re.search(r"ABSA_KAFKA_BOOTSTRAP=(.*)", said)[1])
            events = [decode_labelled(each.value) for each in read_to_end(settings, settings.output_topic)]
            assert len({each.id for each in events}) == len(events) == REVIEWS
            demo.send_signal(signal.SIGINT)
            assert demo.wait(90) == 0
        finally:
            demo.kill()
    assert (dashboard.get("/")[0], metrics.get("/metrics")[0]) == (0, 0)
    assert list(tmp_path.glob("absa-demo-*")) == []


def test_the_demo_refuses_a_missing_file_before_it_starts_anything(tmp_path):
    result = absa(Settings(), "demo", tmp_path / "nothing.csv", "--exit")
    (line,) = result.stderr.splitlines()
    assert (result.returncode, "nothing.csv" in line) == (2, True)
