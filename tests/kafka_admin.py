"""What operators and other producers do to Kafka behind the service's back."""

from contextlib import closing

from kafka import KafkaAdminClient, KafkaProducer
from kafka.admin import ConfigResource, ConfigResourceType

from streamer.broker import Topics
from streamer.broker.connection import connect
from tests.services import wait_for


def admin(settings):
    return closing(connect(KafkaAdminClient, settings))


def raw_producer(settings, **config):
    return connect(KafkaProducer, settings, **config)


def set_topic_config(settings, topic, config):
    with admin(settings) as client:
        client.alter_configs([ConfigResource(ConfigResourceType.TOPIC, topic, config)])
    with Topics(settings) as topics:
        wait_for(lambda: config.items() <= topics.config(topic).items())


def recreate_topic(settings, topic):
    with admin(settings) as client, Topics(settings) as topics:
        client.delete_topics([topic])
        wait_for(lambda: topics.find(topic) is None)
        topics.create(topic, settings.partitions)


def forget_group(settings, group):
    """What the broker does by itself to a group that has been empty for a week."""
    with admin(settings) as client:
        client.delete_groups([group])
        wait_for(lambda: not client.list_group_offsets({group: None})[group])
