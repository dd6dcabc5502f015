"""One JSON object a line on standard error, from our code and from the libraries alike."""

import logging
import re

import structlog
from structlog.typing import EventDict, WrappedLogger

from envtriage.collector.masking import mask_secrets

# Our code logs no credential, but an error from a library or a server may quote one.
# They look like generated secrets, and are what an operator searches for.
_IDS = ("delivery", "replica")
_CREDENTIAL = re.compile(r"\bgh[a-z]_[\w.-]+|\beyJ[\w-]+\.[\w.-]+|(?<=://)[^/\s:@\"]*:[^/\s@\"]+(?=@)")


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.contextvars.merge_contextvars,
                structlog.stdlib.add_log_level,
                structlog.stdlib.add_logger_name,
                structlog.processors.TimeStamper(fmt="iso"),
                structlog.processors.format_exc_info,
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                _redact,
                structlog.processors.JSONRenderer(),
            ]
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("envtriage").setLevel(logging.INFO)
    # It would warn of every request that has to wait for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    # These install a plain-text handler of their own unless they find one.
    for name in ("dbos", "github", "flask-limiter"):
        logging.getLogger(name).handlers = [logging.NullHandler()]
    structlog.configure(
        processors=[structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
        cache_logger_on_first_use=True,
    )


def _redact(_logger: WrappedLogger, _level: str, event: EventDict) -> EventDict:
    return {
        key: mask_secrets(_CREDENTIAL.sub("***", value)) if isinstance(value, str) and key not in _IDS else value
        for key, value in event.items()
    }
