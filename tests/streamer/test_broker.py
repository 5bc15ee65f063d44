"""The guards around the Kafka client, each against the real broker."""

from streamer.broker import Relay, Topics, read_to_end
from streamer.records import Message
from tests.services import produce, wait_for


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
