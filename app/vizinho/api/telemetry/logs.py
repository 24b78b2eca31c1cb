"""Logs, as one JSON object a line."""

import logging
import sys
from contextlib import suppress
from typing import Any

import orjson

from vizinho.api.telemetry.requests import RequestRecord


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": record.created,
            "level": record.levelname.lower(),
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return orjson.dumps(entry).decode()


CONFIG: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": JsonFormatter}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"vizinho": {"level": "INFO"}, "uvicorn": {"level": "INFO"}},
}


def log_requests(records: list[RequestRecord]) -> None:
    lines = [orjson.dumps(request, option=orjson.OPT_APPEND_NEWLINE) for request in records]
    # A full disk or a closed pipe costs the log, not the service.
    with suppress(OSError):
        sys.stdout.buffer.write(b"".join(lines))
        sys.stdout.flush()
