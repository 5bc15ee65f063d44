"""`absa run`, as a process, from input records to their outcomes."""

import json
import signal
import socket
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from kafka.record.default_records import DefaultRecordBatchBuilder
from msgspec import structs

from absa_model import Tagger
from streamer.broker import Relay, Topics
from streamer.dead_letters import dead_letter, read_dead_letter
from streamer.errors import BadRecord
from streamer.events import ReviewDecoder, decode_labelled
from streamer.health import EXIT_STALLED
from streamer.local.process import free_port
from streamer.records import Record
from streamer.replay import by_reason, replay
from streamer.settings import Settings
from streamer.store import Store
from streamer.tagger import label
from tests.kafka_admin import forget_group, raw_producer, recreate_topic, set_topic_config
from tests.services import absa, consume, produce, wait_for

NULL = b"null"
TEXT = "😀 Great pasta, but the waiter was rude."


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load("restaurants-fast")


def test_reviews_become_events_and_the_metrics_agree(make_settings, start_worker, tagger):
    settings = make_settings(create=False, self_label_share=0)
    worker = start_worker(settings)
    with Topics(settings) as topics:
        assert topics.config(settings.feedback_topic)["cleanup.policy"] == "compact"
    assert worker.metric("absa_aspects_total", category="price") == 0
    assert worker.metric("absa_category_share", category="price") is not None
    assert worker.metric("absa_model_info", name=tagger.name, version=tagger.version) == 1

    review = {
        "id": "r1",
        "text": TEXT,
        "time": "2020-05-25T17:54:00+02:00",
        "rating": 4,
        "email": "a@b.example",
    }
    with raw_producer(settings) as producer:
        headers = [("trace", b"t1")]
        producer.send(settings.input_topic, json.dumps(review).encode(), b"p7", headers, 1, timestamp_ms=1)
        producer.send(settings.input_topic, None, b"gone", partition=1)
    produce(
        settings, [{"text": f"The soup was cold {number} times."} for number in range(600)] + [{"text": " "}]
    )

    records = consume(settings, settings.output_topic, 603)
    first, tombstone = (each for each in records if each.partition == 1)
    assert (first.key, first.headers) == (b"p7", headers)
    assert first.timestamp > 1e12
    assert (tombstone.key, tombstone.value) == (b"gone", None)
    event = json.loads(first.value)
    assert {name: event[name] for name in ("schema", "id", "time", "text", "source", "meta")} == {
        "schema": 1,
        "id": "r1",
        "time": "2020-05-25T15:54:00Z",
        "text": TEXT,
        "source": {"topic": settings.input_topic, "partition": 1, "offset": 0},
        "meta": {"rating": 4},
    }
    assert decode_labelled(first.value).aspects == tagger.tag(TEXT).aspects != []
    rest = [decode_labelled(each.value) for each in records if each.partition == 0]
    assert [each.source.offset for each in rest] == list(range(601))
    assert rest[-1].status == "empty"

    wait_for(
        lambda: worker.metric("absa_event_latency_seconds_count") == 603 == worker.metric("absa_events_total")
    )
    assert worker.metric("absa_events_total", outcome="tombstone") == 1
    assert worker.metric("absa_aspects_total") == len(event["aspects"]) + sum(
        len(each.aspects) for each in rest
    )
    wait_for(lambda: worker.metric("absa_consumer_lag", topic=settings.input_topic) == 0)
    assert worker.get("/healthz") == (200, "ok\n")
    assert worker.metric("absa_loop_ready", loop="tagger") == 1
    assert worker.stop(signal.SIGINT) == 0
    assert [json.loads(line)["event"] for line in worker.output().splitlines()][-1] == "stopped"
    assert "pasta" not in worker.output()


@pytest.mark.parametrize("guarantee", ["exactly-once", "at-least-once"])
def test_a_restarted_worker_goes_on_where_it_stopped_with_the_live_model(
    settings, start_worker, tagger, guarantee
):
    worker = start_worker(settings, role="tagger", guarantee=guarantee)
    shouting = structs.replace(tagger.matrix, categories=tuple(name.upper() for name in tagger.categories))
    Store(settings).publish(shouting)
    wait_for(lambda: worker.metric("absa_model_info", version=shouting.version))
    assert worker.metric("absa_model_info") == 1
    produce(settings, [{"id": "before", "text": TEXT}])
    consume(settings, settings.output_topic, 1)
    assert worker.stop() == 0

    produce(settings, [{"id": "after", "text": TEXT}])
    start_worker(settings, role="tagger", guarantee=guarantee)
    events = [decode_labelled(each.value) for each in consume(settings, settings.output_topic, 2)]
    assert [(each.id, each.model.version) for each in events] == [
        (name, shouting.version) for name in ("before", "after")
    ]
    assert "FOOD" in [category.name for category in events[0].categories]


def test_a_topic_that_was_recreated_while_no_worker_ran_is_a_gap(settings, start_worker):
    worker = start_worker(settings, role="tagger")
    assert worker.stop() == 0
    assert "gap:" not in worker.output()
    produce(settings, [{"id": "lost", "text": TEXT}])
    recreate_topic(settings, settings.input_topic)
    produce(settings, [{"id": "new", "text": TEXT}])
    worker = start_worker(settings, role="tagger")
    assert [decode_labelled(each.value).id for each in consume(settings, settings.output_topic, 1)] == ["new"]
    assert worker.metric("absa_gaps_total", topic=settings.input_topic) == 1


@pytest.fixture
def nulls(monkeypatch):
    """Writes NULL as null, which other clients allow where this one's send() does not."""
    append = DefaultRecordBatchBuilder.append

    def with_nulls(self, offset, timestamp, key, value, headers):
        headers = [(name, None if text == NULL else text) for name, text in headers]
        return append(self, offset, timestamp, key, None if value == NULL else value, headers)

    monkeypatch.setattr(DefaultRecordBatchBuilder, "append", with_nulls)


def test_bad_records_become_dead_letters_and_the_partition_moves_on(settings, start_worker, nulls):
    class Odd(str):
        def encode(self, *_):
            return b"\xff"

    set_topic_config(settings, settings.output_topic, {"max.message.bytes": "5000"})
    set_topic_config(settings, settings.dead_topic, {"max.message.bytes": "5000"})
    good = json.dumps({"text": TEXT}).encode()
    with raw_producer(settings) as producer:
        producer.send(settings.input_topic, b"\xff\xfe", b"k", [("trace", b"t")], 0)
        producer.send(settings.input_topic, good, None, [(Odd("x"), b"")], 0)
        producer.send(settings.input_topic, json.dumps({"text": "Good soup. " * 100}).encode(), partition=0)
        producer.send(settings.input_topic, b"x" * 6000, b"big", partition=0)
        producer.send(settings.input_topic, NULL, partition=0)
        producer.send(settings.input_topic, good, None, [("flag", NULL)], 0)
    worker = start_worker(settings, role="tagger")

    (labelled,) = consume(settings, settings.output_topic, 1)
    assert (decode_labelled(labelled.value).source.offset, labelled.headers) == (5, [("flag", b"")])
    letters = [read_dead_letter(each) for each in consume(settings, settings.dead_topic, 5)]
    assert [(each.original.offset, each.reason, each.pointer) for each in letters] == [
        (0, "invalid_utf8", False),
        (1, "bad_header", False),
        (2, "output_too_large", False),
        (3, "invalid_json", True),
        (4, "empty_record", False),
    ]
    original = letters[0].original
    assert (original.key, original.value, original.headers) == (b"k", b"\xff\xfe", [("trace", b"t")])
    wait_for(lambda: worker.metric("absa_dead_letters_total") == 5)


def test_a_wrong_field_name_is_called_out_and_a_replay_recovers_each_record_once(settings, start_worker):
    set_topic_config(settings, settings.dead_topic, {"max.message.bytes": "2000"})
    reviews = [
        {"id": number, "review": {"body": TEXT}, "padding": "x" * 3000 * (number == 7)}
        for number in range(20)
    ]
    produce(settings, [*reviews, b"never JSON"])
    sent = consume(settings, settings.input_topic, 21)
    worker = start_worker(settings, role="tagger")
    worker.wait_logged(r"nearly every record.*--text-field.*id, review\.body")
    worker.stop()

    def listed():
        rows = map(json.loads, absa(settings, "dead-letters", "list", "--json").stdout.splitlines())
        return {row["reason"]: (row["waiting"], row["replayed"]) for row in rows}

    consume(settings, settings.dead_topic, 21)
    assert listed() == {"missing_text": (20, 0), "invalid_json": (1, 0)}
    elsewhere = absa(replace(settings, input_topic="reviews"), "dead-letters", "replay")
    assert f"--input-topic {settings.input_topic}" in elsewhere.stderr
    start_worker(settings, role="tagger", text_field="review.body")
    assert absa(settings, "dead-letters", "replay").stderr.endswith("Resent 21.\n")
    consume(settings, settings.dead_topic, 22)
    assert listed() == {"missing_text": (0, 20), "invalid_json": (1, 1)}
    assert absa(settings, "dead-letters", "replay").stderr.endswith("Resent 1.\n")
    assert "review.body" in absa(settings, "dead-letters", "list").stdout

    consume(settings, settings.dead_topic, 23)
    events = [decode_labelled(each.value) for each in consume(settings, settings.output_topic, 20)]
    assert [each.id for each in events] == [str(number) for number in range(20)]
    assert [round(each.time.timestamp() * 1000) for each in events] == [each.timestamp for each in sent[:20]]


def test_a_replay_leaves_out_feedback_and_what_others_wrote(settings):
    feedback = Record(settings.feedback_topic, 0, 0, 0, b"r1", b"{}")
    letter = dead_letter(
        feedback, BadRecord("invalid_example", "No text."), settings.dead_topic, lambda _: True
    )
    produce(settings, [letter, b"foreign"], settings.dead_topic)
    assert [(batch["resent"], batch["skipped"]) for batch in replay(settings)] == [(0, 2)]
    assert {each.reason for each in by_reason(settings)} == {"invalid_example", "not_a_dead_letter"}


def bury(settings, topic, *texts):
    records = (Record(topic, 0, 0, 0, None, text) for text in texts)
    problem = BadRecord("invalid_json", "Not JSON.")
    letters = [dead_letter(one, problem, settings.dead_topic, lambda _: True) for one in records]
    produce(settings, letters, settings.dead_topic)


def test_the_letters_of_another_input_topic_wait_for_its_own_replay(settings, make_settings):
    other = replace(settings, input_topic=make_settings().input_topic)
    bury(settings, other.input_topic, b"a")
    bury(settings, settings.input_topic, b"b")
    bury(settings, other.input_topic, b"c")
    said = absa(settings, "dead-letters", "replay").stderr
    assert f"Resent 1.\nStill waiting: 2 from {other.input_topic}." in said
    assert [(each.waiting, each.replayed) for each in by_reason(settings)] == [(2, 1)]
    assert absa(other, "dead-letters", "replay").stderr.endswith("Resent 2.\n")
    assert [each.value for each in consume(settings, settings.input_topic, 1)] == [b"b"]
    assert [each.value for each in consume(settings, other.input_topic, 2)] == [b"a", b"c"]


def test_what_the_first_release_replayed_is_not_sent_again(settings):
    bury(settings, settings.input_topic, b"old")
    with Relay(settings, f"{settings.group}.replay", settings.dead_topic, [settings.input_topic]) as relay:
        relay.commit(wait_for(relay.poll), [])
    bury(settings, settings.input_topic, b"new")
    assert absa(settings, "dead-letters", "replay").stderr.endswith("Resent 1.\n")
    assert [each.value for each in consume(settings, settings.input_topic, 1)] == [b"new"]
    assert [(each.waiting, each.replayed) for each in by_reason(settings)] == [(0, 2)]


def test_a_replay_is_remembered_after_kafka_has_forgotten_its_group(settings):
    bury(settings, settings.input_topic, b"old")
    assert sum(batch["resent"] for batch in replay(settings)) == 1
    forget_group(settings, f"{settings.group}.replay.{settings.input_topic}")
    bury(settings, settings.input_topic, b"new")
    assert sum(batch["resent"] for batch in replay(settings)) == 1
    assert [each.value for each in consume(settings, settings.input_topic, 2)] == [b"old", b"new"]


def test_spans_slice_back_to_the_text_as_it_arrived(tagger):
    pieces = [
        "Great pasta",
        "the waiter was rude",
        ". ",
        ", but ",
        "😀",
        "\r\n",
        "<br>",
        "&amp;",
        "e\u0301",
        "\u200b",
        "İ",
    ]

    @hypothesis_settings(derandomize=True, deadline=None, max_examples=60)
    @given(st.lists(st.sampled_from(pieces), max_size=10).map("".join))
    def check(text):
        record = Record("t", 0, 0, 0, None, json.dumps({"text": text}).encode())
        (event,) = label([record], ReviewDecoder(Settings()), tagger)
        assert event.text == text
        for span in (span for each in event.aspects for span in (each.term, *each.opinions) if span):
            assert text[span.start : span.end] == span.text

    check()


def test_a_text_that_the_model_fails_on_does_not_take_its_batch_with_it(tagger):
    class Brittle(Tagger):
        def tag_many(self, texts):
            if "poison" in texts:
                raise IndexError
            return super().tag_many(texts)

    records = [
        Record("t", 0, 0, 0, None, json.dumps({"text": text}).encode()) for text in (TEXT, "poison", TEXT)
    ]
    first, second, third = label(records, ReviewDecoder(Settings()), Brittle(tagger.model))
    assert (first.status, second.reason, third.status) == ("ok", "tagging_failed", "ok")


def test_a_worker_that_is_stuck_on_the_broker_fails_its_health_check_and_exits(
    settings, start_worker, kafka_server
):
    worker = start_worker(settings, role="tagger", stall_seconds=8)
    kafka_server.child.signal(signal.SIGSTOP)
    try:
        wait_for(lambda: worker.get("/healthz") == (503, "tagger is stuck\n"))
        assert wait_for(lambda: worker.exit_code) == EXIT_STALLED
    finally:
        kafka_server.child.signal(signal.SIGCONT)


def test_a_wrong_setting_gives_one_line(settings):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        for changes, hint in [
            (
                {"kafka_bootstrap": f"127.0.0.1:{free_port()}", "kafka_connect_seconds": 1},
                "--kafka-bootstrap",
            ),
            ({"model": "restaurnts"}, "restaurants-fast"),
            ({"metrics_port": squatter.getsockname()[1]}, "--metrics-port"),
            ({"input_topic": "no spaces"}, "cannot name a topic"),
            ({"role": "boss"}, "ABSA_ROLE"),
        ]:
            result = absa(replace(settings, **{"metrics_port": 0} | changes), "run")
            assert result.returncode != 0
            (line,) = result.stderr.splitlines()
            assert hint in line
