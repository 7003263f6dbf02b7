"""Logs as one JSON object a line, on standard error."""

import logging
import sys

import structlog
from structlog import processors, stdlib


def configure_logs(level: int = logging.INFO) -> None:
    stamped: list[structlog.typing.Processor] = [
        stdlib.add_log_level,
        processors.TimeStamper(fmt="iso", utc=True),
        processors.format_exc_info,  # a plain traceback, which shows no variable's value
    ]
    structlog.configure(
        processors=[stdlib.filter_by_level, *stamped, stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    as_json = processors.JSONRenderer(ensure_ascii=False)
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(stdlib.ProcessorFormatter(as_json, foreign_pre_chain=stamped))
    logging.basicConfig(handlers=[handler], level=level, force=True)
    for talkative in ("alembic", "httpx"):
        logging.getLogger(talkative).setLevel(logging.WARNING)
