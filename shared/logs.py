"""One line an event, with no secret and no message text in it."""

import asyncio
import logging
import sys
import traceback
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import structlog
from structlog.typing import EventDict, WrappedLogger

log = structlog.get_logger()

_FRAMES_SHOWN = 4


def configure_logs(service: str, level: str, secrets: Sequence[str]) -> None:
    def name_service(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
        return {"service": service, **event}

    def hide_secrets(_: WrappedLogger, __: str, line: str) -> str:
        for secret in secrets:
            line = line.replace(secret, "[secret]")
        return line

    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", key="at"),
            name_service,
            structlog.processors.format_exc_info if level == "debug" else _without_error_text,
            structlog.processors.LogfmtRenderer(key_order=["at", "level", "service", "event"]),
            hide_secrets,  # type: ignore[list-item]  # it takes the rendered line
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryLogs()], force=True)
    logging.captureWarnings(True)


def log_soon(event: str, **facts: object) -> None:
    """When this task next waits, so that writing the line holds up no answer."""
    asyncio.get_running_loop().call_soon(partial(log.info, event, **facts))


def _without_error_text(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    """An exception's text may quote a message, so only its type and place are kept."""
    given = event.pop("exc_info", None)
    error = sys.exception() if given is True else given
    if isinstance(error, BaseException):
        frames = traceback.extract_tb(error.__traceback__)[-_FRAMES_SHOWN:]
        event["error"] = type(error).__name__
        event["where"] = ">".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        if isinstance(error, OSError) and error.strerror:
            event["cause"] = error.strerror
    return event


class _LibraryLogs(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        headline = str(record.msg).partition("\n")[0]  # its arguments may hold anything
        log.warning(headline, library=record.name, exc_info=error)
