"""The reference pages that are made from the code: `python -m streamer.reference docs` rewrites them."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import Field, fields
from itertools import groupby
from pathlib import Path
from typing import Any

import click
import msgspec
from prometheus_client.metrics import MetricWrapperBase

from streamer import metrics
from streamer.cli.options import flag
from streamer.events import LabelledEvent
from streamer.settings import Settings, variable

_MADE = "<!-- Made from streamer/{}.py by `python -m streamer.reference docs`. -->"

_SETTINGS = """\
Each setting is a flag and an environment variable, and the flag wins. `absa COMMAND --help` lists those that
a command takes.

A **secret** can also be read from a file: add `-file` to its flag or `_FILE` to its variable. Prefer that to
the flag, which other users of the machine can see. [Operations](operations.md) has examples."""

_METRICS = """\
Each `absa run` process serves these on `ABSA_METRICS_PORT` (9464), beside the standard `process_*` and
`python_*` series. Each category's series exist from start-up. No label holds review text.

| Path | Answers |
|---|---|
| `/metrics` | The Prometheus text format. |
| `/healthz` | 200, or 503 once a loop has been stuck for half of `ABSA_STALL_SECONDS`. |
| `/readyz` | 200 while the model is loaded and each loop is connected to Kafka. Redis may be down. |
"""


def pages() -> dict[str, str]:
    return {
        "settings.md": "\n".join(_settings_page()) + "\n",
        "metrics.md": "\n".join(_metrics_page()) + "\n",
        "labelled-event.schema.json": json.dumps(_event_schema(), indent=2) + "\n",
    }


def _settings_page() -> Iterator[str]:
    yield from (_MADE.format("settings"), "# Settings", "", _SETTINGS)
    for section, members in groupby(fields(Settings), lambda each: str(each.metadata["section"])):
        yield from ("", f"## {section.capitalize()}", "")
        yield from _table(("Flag", "Variable", "Default", "Meaning"), map(_setting_row, members))


def _setting_row(setting: Field[Any]) -> Sequence[str]:
    about = setting.metadata
    meaning = about["help"] + (" **Secret.**" if about["secret"] else "")
    if isinstance(about["type"], click.Choice):
        meaning += " One of " + ", ".join(f"`{choice}`" for choice in about["type"].choices) + "."
    default = "" if setting.default in (None, ()) else f"`{setting.default}`"
    return f"`{flag(setting.name)}`", f"`{variable(setting.name)}`", default, meaning


def _metrics_page() -> Iterator[str]:
    yield from (_MADE.format("metrics"), "# Metrics", "", _METRICS)
    defined = [each for each in vars(metrics).values() if isinstance(each, MetricWrapperBase)]
    yield from _table(("Metric", "Type", "Labels", "Meaning"), map(_metric_row, defined))


def _metric_row(metric: MetricWrapperBase) -> Sequence[str]:
    (family,) = metric.describe()
    name = family.name + ("_total" if family.type == "counter" else "")
    return (
        f"`{name}`",
        family.type,
        ", ".join(f"`{each}`" for each in metric._labelnames),
        family.documentation,
    )


def _event_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(LabelledEvent)}


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield f"| {' | '.join(headings)} |"
    yield "|---" * len(headings) + "|"
    yield from (f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    for name, page in pages().items():
        Path(sys.argv[1], name).write_text(page, encoding="utf-8")
