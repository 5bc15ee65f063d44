"""All talk with Kafka, and every guard against its client's traps. Nothing else imports `kafka`.

Failures come out as `BrokerError` (close the object and make another) or `SettingsError` (give up).
"""

from streamer.broker.connection import keep_connected
from streamer.broker.reader import Reader, read_to_end, report_deleted
from streamer.broker.relay import Relay
from streamer.broker.topics import COMPACTED, Topics, create_service_topics
from streamer.broker.writer import Writer

__all__ = [
    "COMPACTED",
    "Reader",
    "Relay",
    "Topics",
    "Writer",
    "create_service_topics",
    "keep_connected",
    "read_to_end",
    "report_deleted",
]
