"""Structured logs on standard error. Secrets and review text never go into them."""

import logging
import sys

import structlog
from structlog.typing import EventDict

from streamer.settings import Settings


def configure(settings: Settings) -> None:
    terminal = sys.stderr.isatty()
    as_text = settings.log_format == "text" or (settings.log_format == "auto" and terminal)
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", key="time"),
            structlog.processors.format_exc_info,
            _headline_first,
            structlog.dev.ConsoleRenderer(colors=terminal, timestamp_key="time")
            if as_text
            else structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(settings.log_level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    if settings.log_level == "debug":
        # Never below WARNING: there the client prints passwords and records.
        logging.getLogger("kafka").addHandler(_Forward(logging.WARNING))


def _headline_first(_logger: object, _method: str, entry: EventDict) -> EventDict:
    return {"time": entry["time"], "level": entry["level"], "event": entry["event"], **entry}


class _Forward(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        structlog.get_logger().debug("kafka client", message=record.getMessage())
