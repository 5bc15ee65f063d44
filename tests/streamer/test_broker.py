"""The guards around the Kafka client, each against the real broker."""

import os
import random
import threading
import tracemalloc
from dataclasses import replace
from signal import SIGCONT, SIGSTOP

import pytest
from kafka import TopicPartition
from prometheus_client import REGISTRY

from absa_model.errors import DataError
from streamer import metrics
from streamer.broker import Reader, Relay, Topics, Writer, keep_connected, read_to_end
from streamer.errors import BrokerError, SettingsError
from streamer.local.process import free_port
from streamer.records import UNREADABLE, Message
from streamer.settings import Settings
from tests.kafka_admin import admin, raw_producer, recreate_topic, set_topic_config
from tests.services import consume, produce, wait_for


def relay_for(settings):
    return Relay(settings, settings.group, settings.input_topic, [settings.output_topic])


def copies(settings, records):
    return [
        Message(settings.output_topic, each.key, each.value, each.headers, each.partition) for each in records
    ]


def values(settings, topic):
    return [record.value for record in read_to_end(settings, topic)]


def committed(settings):
    with Topics(settings) as topics:
        return topics.committed(settings.group, settings.input_topic)


def test_a_relay_commits_messages_and_offsets_together(settings):
    produce(settings, [b"a", b"b"])
    with relay_for(settings) as relay:
        records = wait_for(relay.poll)
        relay.commit(records, copies(settings, records))
    assert wait_for(lambda: values(settings, settings.output_topic)) == [b"a", b"b"]
    assert wait_for(lambda: committed(settings)) == {0: 2}


def gaps(settings, counter=metrics.GAPS):
    return counter.labels(settings.input_topic)._value.get()


def read(reader, count):
    records = []
    wait_for(lambda: records.extend(reader.poll()) or len(records) >= count, f"{count} records")
    return records


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_every_codec_is_read(settings, codec):
    produce(replace(settings, kafka_option=(f"compression_type={codec}",)), [b"squeeze " * 500] * 3)
    assert values(settings, settings.input_topic) == [b"squeeze " * 500] * 3


@pytest.mark.parametrize("codec", ["gzip", "lz4", "zstd"])
def test_a_batch_that_expands_past_the_limit_is_not_unpacked(settings, codec):
    with raw_producer(settings, compression_type=codec, max_request_size=2**27) as producer:
        producer.send(settings.input_topic, bytes(100_000_000), partition=0).get(60)
    produce(settings, [b"after"])
    tracemalloc.start()
    try:
        assert values(settings, settings.input_topic) == [None, b"after"]
        assert tracemalloc.get_traced_memory()[1] < 60_000_000
    finally:
        tracemalloc.stop()


def test_a_poll_unpacks_no_more_than_it_hands_on(settings):
    with raw_producer(settings, compression_type="zstd", max_request_size=2**27) as producer:
        for _ in range(40):  # 200 MB, which one fetch holds.
            producer.send(settings.input_topic, bytes(5_000_000), partition=0).get(60)
    tracemalloc.start()
    try:
        assert [len(each.value) for each in read_to_end(settings, settings.input_topic)] == [5_000_000] * 40
        assert tracemalloc.get_traced_memory()[1] < 60_000_000
    finally:
        tracemalloc.stop()


def test_records_behind_an_undecodable_header_name_are_still_read(settings):
    class NotUtf8(str):
        def encode(self, *_):
            return b"\xff\xfe"

    with raw_producer(settings, linger_ms=500) as producer:
        for headers in ([], [("trace", b"1"), (NotUtf8("xx"), b"2")], [("trace", b"3")]):
            producer.send(settings.input_topic, b"{}", headers=headers, partition=0)
    assert [list(each.headers) for each in read_to_end(settings, settings.input_topic)] == [
        [],
        [("trace", b"1"), (UNREADABLE, b"2")],
        [("trace", b"3")],
    ]


def test_a_batch_that_rotted_on_disk_gives_one_stand_in_per_record(settings, kafka_server):
    for batch in ([b"before"], [b"rotten", b"beside"], [b"after"]):
        produce(settings, batch)
    (segment,) = (kafka_server.folder / "data" / f"{settings.input_topic}-0").glob("*.log")
    with segment.open("r+b") as file:
        file.seek(file.read().index(b"rotten"))
        file.write(b"R")
    records = list(read_to_end(settings, settings.input_topic))
    assert [(each.offset, each.value) for each in records] == [
        (0, b"before"),
        (1, None),
        (2, None),
        (3, b"after"),
    ]
    assert [each.header(UNREADABLE) is not None for each in records] == [False, True, True, False]


def test_a_refused_send_fails_the_commit_and_the_next_relay_starts_over(settings):
    produce(settings, [b"small", b"x" * 5000])
    with relay_for(settings) as relay:
        records = read(relay, 2)
        set_topic_config(settings, settings.output_topic, {"max.message.bytes": "2000"})
        with pytest.raises(BrokerError):
            relay.commit(records, copies(settings, records))
    assert committed(settings) == {}
    with relay_for(settings) as relay:
        records = read(relay, 2)
        assert [relay.writer.fits(each) for each in copies(settings, records)] == [True, False]
        relay.commit(records, copies(settings, records[:1]))
    assert [each.value for each in consume(settings, settings.output_topic, 1)] == [b"small"]


def test_offsets_of_an_unfinished_transaction_do_not_leak_into_the_next(settings, monkeypatch):
    produce(settings, [b"zero"], lane=0)
    produce(settings, [b"one"], lane=1)
    with relay_for(settings) as relay:
        records = read(relay, 2)
        monkeypatch.setattr(relay.writer, "commit", lambda: None)
        relay.commit(records, copies(settings, records))
    with relay_for(settings) as relay:
        first = [each for each in read(relay, 2) if each.partition == 0]
        relay.commit(first, copies(settings, first))
    assert wait_for(lambda: committed(settings)) == {0: 1}
    assert [each.value for each in consume(settings, settings.output_topic, 1)] == [b"zero"]


def test_a_member_that_was_expelled_during_a_batch_cannot_commit_it(settings):
    produce(settings, [b"once"])
    impatient = replace(settings, kafka_option=("max_poll_interval_ms=3000",))
    with relay_for(impatient) as relay:
        records = wait_for(relay.poll)
        wait_for(lambda: relay.reader.membership() is None, "the expulsion")
        with pytest.raises(BrokerError):
            relay.commit(records, copies(settings, records))
    assert committed(settings) == {}


def test_a_commit_that_gets_no_answer_gives_up(settings, kafka_server, monkeypatch):
    with Writer(settings, settings.input_topic, transactional_id=settings.group) as writer:
        writer.begin()
        writer.send(Message(settings.input_topic, None, b"a"))
        writer.flush()
        monkeypatch.setattr("streamer.broker.writer._DELIVERY_SECONDS", 1)
        kafka_server.child.signal(SIGSTOP)
        try:
            os.waitid(os.P_PID, kafka_server.child.pid, os.WSTOPPED)  # Until all its threads have stopped.
            with pytest.raises(BrokerError, match="did not answer"):
                writer.commit()
        finally:
            kafka_server.child.signal(SIGCONT)


def test_a_member_that_pauses_between_polls_still_joins(settings):
    produce(settings, [b"a"])
    with relay_for(settings) as relay:
        # Too short for a join to finish inside one of the client's polls.
        assert wait_for(lambda: relay.poll(0.002), seconds=60)[0].value == b"a"


@pytest.mark.parametrize("codec", ["null", "gzip", "snappy", "lz4", "zstd"])
def test_the_largest_message_that_fits_is_accepted(settings, codec):
    set_topic_config(settings, settings.input_topic, {"max.message.bytes": "5000"})
    noise = random.Random(0).randbytes(5000)
    with Writer(
        replace(settings, kafka_option=(f"compression_type={codec}",)), settings.input_topic
    ) as writer:
        sized = (
            Message(settings.input_topic, b"k", noise[:size], [("h", b"v")]) for size in range(5000, 0, -1)
        )
        largest = next(filter(writer.fits, sized))
        writer.send_all([largest] * 3)
        with pytest.raises(DataError, match="bytes that fit"):
            writer.send(Message(settings.input_topic, b"k", noise))
    assert len(largest.value) > 4500
    assert values(settings, settings.input_topic) == [largest.value] * 3


def test_a_long_run_of_sends_is_flushed_as_it_goes(settings):
    with Writer(settings, settings.input_topic) as writer:
        writer.send_all(Message(settings.input_topic, None, b"x") for _ in range(4500))
        assert len(writer._deliveries) < 2000
    assert len(values(settings, settings.input_topic)) == 4500


def test_a_compacted_topic_takes_a_message_without_a_key(settings):
    produce(settings, [b"keyless"], settings.feedback_topic)
    assert values(settings, settings.feedback_topic) == [b"keyless"]


def test_lag_is_zero_after_transactional_input(settings):
    with Writer(settings, settings.input_topic, transactional_id=settings.group) as writer:
        writer.begin()
        writer.send(Message(settings.input_topic, None, b"a", lane=0))
        writer.commit()
    labels = {"topic": settings.input_topic, "partition": "0"}
    with relay_for(settings) as relay:
        relay.commit(wait_for(relay.poll), [])
        wait_for(
            lambda: not relay.poll() and REGISTRY.get_sample_value("absa_consumer_position", labels) == 2
        )
        assert REGISTRY.get_sample_value("absa_consumer_lag", labels) == 0
    assert REGISTRY.get_sample_value("absa_consumer_lag", labels) is None


def test_batches_of_long_records_are_short_and_miss_nothing(settings):
    for lane in (0, 1):
        produce(settings, [b"x" * 100_000] * 12, lane=lane)
    batches = []
    with Reader(settings, settings.input_topic) as reader:
        wait_for(lambda: batches.append(reader.poll()) or sum(map(len, batches)) >= 24)
    assert max(map(len, batches)) <= 5
    for lane in (0, 1):
        assert [each.offset for batch in batches for each in batch if each.partition == lane] == list(
            range(12)
        )


def test_records_deleted_before_they_were_read_are_a_gap(settings):
    produce(settings, [b"read"])
    with relay_for(settings) as relay:
        relay.commit(wait_for(relay.poll), [])
    produce(settings, [b"lost", b"lost", b"kept"])
    with admin(settings) as client:
        client.delete_records({TopicPartition(settings.input_topic, 0): 3})
    with relay_for(settings) as relay:
        assert [each.value for each in wait_for(relay.poll)] == [b"kept"]
    assert (gaps(settings), gaps(settings, metrics.GAP_OFFSETS)) == (1, 2)


def test_a_recreated_topic_is_read_from_its_start_even_when_it_has_outgrown_the_old_one(settings):
    produce(settings, [b"old"] * 2)
    with relay_for(settings) as relay:
        relay.commit(read(relay, 2), [])
        recreate_topic(settings, settings.input_topic)
        produce(settings, [b"new"] * 5)
        with pytest.raises(BrokerError, match="deleted"):
            relay.commit(wait_for(relay.poll), [])
    with relay_for(settings) as relay:
        assert [each.offset for each in read(relay, 5)] == [0, 1, 2, 3, 4]
    assert gaps(settings) >= 1


def test_a_lone_reader_follows_new_partitions(settings):
    produce(settings, [b"first"])
    with Reader(settings, settings.input_topic) as reader:
        assert [each.value for each in read(reader, 1)] == [b"first"]
        with admin(settings) as client:
            client.create_partitions({settings.input_topic: 3})
        with Topics(settings) as topics:
            wait_for(lambda: topics.describe(settings.input_topic).partitions == 3)
        produce(settings, [b"third"], lane=2)
        assert [(each.partition, each.value) for each in read(reader, 1)] == [(2, b"third")]


def test_client_settings_pass_through_unless_a_guarantee_rests_on_them(settings):
    with Reader(replace(settings, kafka_option=("client.rack=east",)), settings.input_topic) as reader:
        assert reader._consumer.config["client_rack"] == "east"
    for option, message in [
        ("acks=0", "guarantee"),
        ("no_such=1", "no setting named"),
        ("hunter2", "NAME=VALUE"),
    ]:
        with pytest.raises(SettingsError, match=message):
            Topics(replace(settings, kafka_option=(option,)))


def test_failed_connections_leave_no_threads_behind():
    nowhere = Settings(kafka_bootstrap=f"127.0.0.1:{free_port()}", kafka_connect_seconds=0.2)
    before = set(threading.enumerate())
    with pytest.raises(BrokerError, match=r"(?i)refused"):
        Topics(nowhere)
    assert set(threading.enumerate()) <= before


def test_a_failure_is_tried_again_until_the_deadline():
    attempts = []

    def session():
        attempts.append(None)
        raise BrokerError("down")

    with pytest.raises(BrokerError, match="down"):
        keep_connected(session, threading.Event(), seconds=0.5)
    assert len(attempts) == 2
