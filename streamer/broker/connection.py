"""Client settings, and the translation of the client's failures into ours."""

import json
import logging
import math
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, TypeVar

import structlog
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, errors
from kafka.net.compat import KafkaNetClient

from absa_model.errors import AbsaError
from streamer import metrics
from streamer.errors import BrokerError, SettingsError
from streamer.settings import Settings

log = structlog.get_logger()

Client = TypeVar("Client", KafkaAdminClient, KafkaConsumer, KafkaProducer)

_KNOWN = {*KafkaAdminClient.DEFAULT_CONFIG, *KafkaConsumer.DEFAULT_CONFIG, *KafkaProducer.DEFAULT_CONFIG}
# The guarantees rest on these, so they cannot be passed through.
_RESERVED = {
    *("acks", "enable_idempotence", "transactional_id", "batch_size", "group_id", "check_crcs"),
    *("enable_auto_commit", "auto_offset_reset", "isolation_level", "partition_assignment_strategy"),
    *("key_serializer", "value_serializer", "key_deserializer", "value_deserializer"),
}
# A broker that rejects a login or a certificate often just hangs up.
_ALSO_CHECK = {
    "PLAINTEXT": "and --kafka-protocol, or start a broker with `absa local`",
    "SSL": "--kafka-ca-file, and whether the broker wants --kafka-cert-file",
    "SASL_PLAINTEXT": "--kafka-mechanism, --kafka-username and --kafka-password",
    "SASL_SSL": "--kafka-ca-file, --kafka-mechanism, --kafka-username and --kafka-password",
}


class _LastComplaint(logging.Handler):
    """The client raises a bare timeout when it cannot connect, and gives the cause only to its log."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.cause = "no answer"

    def emit(self, record: logging.LogRecord) -> None:
        for argument in record.args or ():
            if isinstance(argument, Exception) and not isinstance(argument, errors.KafkaTimeoutError):
                self.cause = " ".join(str(argument).split())


def connect(kind: type[Client], settings: Settings, **config: Any) -> Client:
    """A connected client: our settings, then `config`, then what the user passes through."""
    passed = {name: value for name, value in _passed_through(settings) if name in kind.DEFAULT_CONFIG}
    config = _shared_config(settings) | config | passed
    with _complaints() as complaint, ExitStack() as on_failure:

        def network(**options: Any) -> Any:
            """A client that fails to connect would leave this open, with its thread and sockets."""
            return on_failure.enter_context(closing(KafkaNetClient(**options)))

        try:
            client = kind(**config, kafka_client=network)
        except (errors.KafkaConfigurationError, ValueError, TypeError) as error:
            raise SettingsError(f"Check --kafka-bootstrap and --kafka-option: {error}") from error
        except errors.KafkaError as error:
            raise BrokerError(
                f"Cannot reach Kafka at {settings.kafka_bootstrap} over {settings.kafka_protocol} "
                f"({complaint.cause}). Check --kafka-bootstrap, {_ALSO_CHECK[settings.kafka_protocol]}."
            ) from error
        on_failure.pop_all()
    return client


@contextmanager
def _complaints() -> Iterator[_LastComplaint]:
    handler, logger = _LastComplaint(), logging.getLogger("kafka.net")
    logger.addHandler(handler)
    try:
        yield handler
    finally:
        logger.removeHandler(handler)


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except errors.AuthorizationError as error:
        raise SettingsError(f"Kafka denied access ({error}). Grant this user the missing ACL.") from error
    except AbsaError:
        raise
    except Exception as error:  # Under faults the client raises plain errors as well as its own.
        cause = error if isinstance(error, errors.KafkaError) else repr(error)
        raise BrokerError(f"Kafka failed: {cause}") from error


def keep_connected(session: Callable[[], None], stop: threading.Event, seconds: float = math.inf) -> None:
    """Run `session`, which makes its own clients, and again after each `BrokerError` until `stop` is set.

    An error that comes after `seconds` is raised.
    """
    deadline = time.monotonic() + seconds
    while not stop.is_set():
        try:
            return session()
        except BrokerError as error:
            if time.monotonic() > deadline:
                raise
            metrics.RECONNECTS.inc()
            log.warning("reconnecting to Kafka", cause=str(error))
            stop.wait(1)
    return None


def _shared_config(settings: Settings) -> dict[str, Any]:
    config: dict[str, Any] = {
        "bootstrap_servers": [address.strip() for address in settings.kafka_bootstrap.split(",")],
        "bootstrap_timeout_ms": settings.kafka_connect_seconds * 1000,
        "client_id": "absa",
        "reconnect_backoff_max_ms": 1000,
        "request_timeout_ms": 15_000,
        "security_protocol": settings.kafka_protocol,
    }
    if settings.kafka_protocol.endswith("SSL"):
        config["ssl_context"] = _tls_context(settings)
    elif settings.kafka_ca_file or settings.kafka_cert_file:
        raise SettingsError("Certificates are set but TLS is off: set --kafka-protocol to SSL or SASL_SSL.")
    if settings.kafka_protocol.startswith("SASL"):
        if not (settings.kafka_username and settings.kafka_password):
            raise SettingsError(
                "SASL needs --kafka-username and --kafka-password (or --kafka-password-file)."
            )
        config["sasl_mechanism"] = settings.kafka_mechanism
        config["sasl_plain_username"] = settings.kafka_username
        config["sasl_plain_password"] = settings.kafka_password
    elif settings.kafka_username or settings.kafka_password:
        raise SettingsError("A Kafka user is set but SASL is off: set --kafka-protocol to SASL_SSL.")
    return config


def _tls_context(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_cert_file:
            # An empty password, unlike None, keeps OpenSSL from prompting on the terminal.
            password = settings.kafka_key_password or ""
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file, password)
    except OSError as error:
        raise SettingsError(
            f"Cannot load the TLS files ({error}). Check that --kafka-ca-file, --kafka-cert-file and "
            "--kafka-key-file are PEM, and --kafka-key-password."
        ) from error
    context.check_hostname = dict(_passed_through(settings)).get("ssl_check_hostname", True)
    return context


def _passed_through(settings: Settings) -> Iterator[tuple[str, Any]]:
    for option in settings.kafka_option:
        name, equals, text = option.partition("=")
        if not equals:
            raise SettingsError("--kafka-option takes NAME=VALUE.")
        name = name.replace(".", "_")
        if name not in _KNOWN:
            raise SettingsError(f"--kafka-option: kafka-python has no setting named {name}.")
        if name in _RESERVED:
            raise SettingsError(f"--kafka-option cannot set {name}: the delivery guarantee depends on it.")
        try:
            yield name, json.loads(text)
        except json.JSONDecodeError:
            yield name, text
