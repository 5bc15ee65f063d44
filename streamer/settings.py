"""Every setting, declared once. Flags, `ABSA_` variables and the settings page are made from this class."""

import os
import re
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

import click

from absa_model.shipped import DEFAULT_MODEL
from streamer.errors import SettingsError

T = TypeVar("T")

FILE = click.Path(exists=True, dir_okay=False)
PORT = click.IntRange(0, 65535)
SECONDS = click.FloatRange(min=0, min_open=True)


def setting(section: str, default: T, help: str, type: Any = str, *, secret: bool = False) -> T:
    """`type` is a click type. A tuple default makes the flag repeatable; a secret gains a `-file` twin."""
    metadata = {"section": section, "help": help, "type": type, "secret": secret}
    return field(default=default, repr=not secret, metadata=metadata)


def variable(name: str) -> str:
    return f"ABSA_{name.upper()}"


@dataclass(frozen=True, kw_only=True)
class Settings:
    model: str = setting("model", DEFAULT_MODEL, "A shipped model's name, or a trained folder.")
    spacy_pipeline: str | None = setting(
        "model", None, "Another spaCy pipeline than the model's own, by name or folder."
    )

    text_field: str | None = setting(
        "fields", None, "The field with the review, as a name or a dotted path. In events: text."
    )
    id_field: str | None = setting("fields", None, "The field with the review's id. In events: id.")
    time_field: str | None = setting("fields", None, "The field with the review's time. In events: time.")
    meta_fields: str = setting(
        "fields", "product,rating", "Fields to copy into `meta`, with commas between. No others travel on."
    )

    group: str = setting(
        "topics", "absa", "The deployment's name: its consumer group and the prefix of its Redis keys."
    )
    input_topic: str = setting("topics", "reviews", "Where reviews arrive.")
    output_topic: str = setting("topics", "reviews.labelled", "Where labelled events go.")
    feedback_topic: str = setting("topics", "reviews.feedback", "Where labelled examples arrive.")
    dead_topic: str = setting("topics", "reviews.dead", "Where records that cannot be used go.")
    partitions: int = setting(
        "topics", 6, "Partitions for the input and output topics, if they are missing.", click.IntRange(min=1)
    )

    kafka_bootstrap: str = setting("kafka", "localhost:9092", "Brokers as host:port, with commas between.")
    kafka_protocol: str = setting(
        "kafka",
        "PLAINTEXT",
        "How to connect.",
        click.Choice(["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]),
    )
    kafka_ca_file: str | None = setting(
        "kafka", None, "Authorities that sign the brokers' certificates (PEM), if not the system's.", FILE
    )
    kafka_cert_file: str | None = setting("kafka", None, "Our certificate, for mutual TLS (PEM).", FILE)
    kafka_key_file: str | None = setting("kafka", None, "Our certificate's private key (PEM).", FILE)
    kafka_key_password: str | None = setting("kafka", None, "The private key's password.", secret=True)
    kafka_mechanism: str = setting(
        "kafka", "PLAIN", "The SASL mechanism.", click.Choice(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
    )
    kafka_username: str | None = setting("kafka", None, "The SASL user.")
    kafka_password: str | None = setting("kafka", None, "The SASL password.", secret=True)
    kafka_connect_seconds: float = setting("kafka", 10.0, "How long to try for a first answer.", SECONDS)
    kafka_option: tuple[str, ...] = setting(
        "kafka", (), "Any other kafka-python setting, as NAME=VALUE. Repeat it; in the variable, use spaces."
    )

    redis_url: str = setting(
        "redis", "redis://localhost:6379/0", "The Redis server; rediss:// for TLS.", secret=True
    )
    redis_password: str | None = setting("redis", None, "The password, if not in the URL.", secret=True)

    role: str = setting(
        "service", "all", "What this process does.", click.Choice(["all", "tagger", "learner"])
    )
    guarantee: str = setting(
        "service",
        "exactly-once",
        "at-least-once is for brokers without transactions: a crash can then repeat events.",
        click.Choice(["exactly-once", "at-least-once"]),
    )
    stall_seconds: float = setting(
        "service", 120.0, "A loop that is stuck for this long ends the process.", click.FloatRange(min=5)
    )
    metrics_host: str = setting("service", "127.0.0.1", "The address of /metrics, /healthz and /readyz.")
    metrics_port: int = setting("service", 9464, "Their port; 0 takes any free one.", PORT)

    refresh_seconds: float = setting(
        "learning", 10.0, "The least time between refreshes, unless feedback has piled up.", SECONDS
    )
    self_label_share: float = setting(
        "learning",
        0.05,
        "The share of reviews whose confident labels are learned from; 0 for none.",
        click.FloatRange(0, 1),
    )
    feedback_megabytes: int = setting(
        "learning", 256, "Room in Redis for feedback examples. More are set aside.", click.IntRange(min=1)
    )

    dashboard_host: str = setting(
        "dashboard", "127.0.0.1", "The dashboard's address. Any but loopback needs --dashboard-token."
    )
    dashboard_port: int = setting("dashboard", 8050, "Its port; 0 takes any free one.", PORT)
    dashboard_token: str | None = setting(
        "dashboard", None, "What a visitor signs in with: 16 characters or more.", secret=True
    )
    dashboard_reviews: int = setting(
        "dashboard", 1_000_000, "How many of the newest reviews it keeps.", click.IntRange(1, 20_000_000)
    )
    dashboard_product_field: str = setting("dashboard", "product", "The field of `meta` with the product.")

    log_level: str = setting(
        "logs",
        "info",
        "debug adds the Kafka client's own warnings.",
        click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
    )
    log_format: str = setting(
        "logs",
        "auto",
        "auto is text on a terminal and JSON elsewhere.",
        click.Choice(["auto", "text", "json"]),
    )

    def __post_init__(self) -> None:
        topics = [self.input_topic, self.output_topic, self.feedback_topic, self.dead_topic]
        if len(set(topics)) < len(topics):
            raise SettingsError("The input, output, feedback and dead topics need four different names.")
        if not self.group:
            raise SettingsError("--group cannot be empty.")

    def environment(self) -> dict[str, str]:
        """An environment for a child `absa` process: ours, with these settings as its only variables."""
        variables = {name: value for name, value in os.environ.items() if not name.startswith("ABSA_")}
        for each in fields(self):
            if (value := getattr(self, each.name)) != each.default:
                variables[variable(each.name)] = " ".join(value) if isinstance(value, tuple) else str(value)
        return variables

    @property
    def control_topic(self) -> str:
        return re.sub(r"[^A-Za-z0-9._-]", lambda odd: f"-{ord(odd[0]):x}", self.group) + ".control"

    @property
    def meta_names(self) -> list[str]:
        return [name.strip() for name in self.meta_fields.split(",") if name.strip()]
