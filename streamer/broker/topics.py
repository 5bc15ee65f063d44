"""Creating topics and asking about them."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource, ConfigResourceType

from streamer.broker.connection import connect, translated
from streamer.errors import BrokerError, SettingsError
from streamer.settings import Settings

# Kafka drops a tombstone after a day, and a learner that had been down for longer would never withdraw it.
COMPACTED = {"cleanup.policy": "compact", "delete.retention.ms": str(90 * 86_400_000)}


class Topic(NamedTuple):
    id: str  # Differs once a topic has been deleted and created again.
    partitions: int


class Topics:
    def __init__(self, settings: Settings) -> None:
        self._admin = connect(KafkaAdminClient, settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._admin.close()

    def find(self, name: str) -> Topic | None:
        with translated():
            (found,) = self._admin.describe_topics([name])
            problem = errors.for_code(found["error_code"])
            if problem is errors.UnknownTopicOrPartitionError:
                return None
            if problem is errors.InvalidTopicError:
                raise SettingsError(f"{name!r} cannot name a topic: use letters, digits, '.', '_' and '-'.")
            if problem is not errors.NoError:
                raise problem(name)
        return Topic(str(found.get("topic_id")), len(found["partitions"]))

    def describe(self, name: str) -> Topic:
        if topic := self.find(name):
            return topic
        raise BrokerError(f"The topic {name} does not exist. `absa run` creates its topics when it starts.")

    def config(self, name: str) -> dict[str, str]:
        """The topic's settings, with the broker's defaults filled in."""
        with translated():
            resource = ConfigResource(ConfigResourceType.TOPIC, name)
            found: Any = self._admin.describe_configs([resource], config_filter="all")
        if not found["topic"][name]:
            raise BrokerError(f"Cannot read the settings of {name}. Grant DescribeConfigs on that topic.")
        return {key: entry["value"] for key, entry in found["topic"][name].items()}

    def committed(self, group: str, name: str) -> dict[int, int]:
        """The next offset of each partition that `group` has committed in."""
        with translated():
            found: Any = self._admin.list_group_offsets({group: None})
        return {part.partition: at.offset for part, at in found[group].items() if part.topic == name}

    def create(self, name: str, partitions: int = 1, config: Mapping[str, str] | None = None) -> None:
        """Create the topic, with the broker's default replication, unless it exists."""
        if self.find(name):
            return
        wanted = {name: {"num_partitions": partitions, "configs": dict(config or {})}}
        with translated():
            try:
                self._admin.create_topics(wanted)
            except errors.TopicAlreadyExistsError:
                pass
            except (errors.AuthorizationError, errors.PolicyViolationError) as error:
                raise SettingsError(
                    f"The topic {name} is missing and Kafka will not let us create it "
                    f"({type(error).__name__}). Create it, or grant Create on it."
                ) from error
            self._admin.wait_for_topics([name], timeout_ms=30_000)


def create_service_topics(settings: Settings, only: str | None = None) -> None:
    wanted = {
        settings.input_topic: (settings.partitions, {}),
        settings.output_topic: (settings.partitions, {}),
        settings.feedback_topic: (1, COMPACTED),
        settings.dead_topic: (1, {}),
        # Only closed segments are compacted, and replaced models should not linger.
        settings.control_topic: (1, COMPACTED | {"segment.bytes": str(2**24)}),
    }
    with Topics(settings) as topics:
        for name in [only] if only else wanted:
            topics.create(name, *wanted[name])
