"""The log: a JSON object a line, or plain text for a terminal. It goes to standard error."""

import json
import logging
import sys
import time
from contextvars import ContextVar
from typing import Any

from intently.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def configure_logs(settings: Settings) -> None:
    """Our own records pass from `log_level` up; other libraries' only from warnings, as they name URLs."""
    as_json = settings.log_format == "json" or (settings.log_format == "auto" and not sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter() if as_json else _TextFormatter())
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
    for name in ("intently", "intently_models", "uvicorn", "uvicorn.error"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [], True
        logger.setLevel(level if name.startswith("intently") else max(level, logging.INFO))
    # Its lines hold the whole URL, and so a key or a user's text.
    access = logging.getLogger("uvicorn.access")
    access.handlers, access.propagate = [], False


def log_fields(logger: logging.Logger, message: str, **fields: object) -> None:
    """As `logger.info`, less its search of the stack for the caller, which shows in a query's time."""
    if logger.isEnabledFor(logging.INFO):
        record = logging.LogRecord(logger.name, logging.INFO, "", 0, message, None, None)
        record.fields = fields
        logger.handle(record)


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    fields = {"request_id": request_id.get(), **vars(record).get("fields", {})}
    return {name: value for name, value in fields.items() if value is not None}


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        second = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(record.created))
        line = {
            "time": f"{second}.{int(record.msecs):03d}Z",
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage().rstrip(),
            **_fields(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


class _TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        # repr escapes line breaks and a terminal's control codes.
        fields = [f"{name}={value!r}" for name, value in _fields(record).items()]
        return " ".join(
            [self.formatTime(record, "%H:%M:%S"), f"{record.levelname:7}", record.message, *fields]
        )
