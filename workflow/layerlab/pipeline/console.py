"""Keep Snakemake's console to progress and plain errors."""

import logging
import sys
from collections.abc import Callable

from snakemake_interface_logger_plugins.common import LogEvent

explanations: list[str] = []  # of failed jobs, each shown in place of Snakemake's traceback
before_line: list[Callable[[], None]] = []  # such as clearing a progress bar


def say(line: str) -> None:
    _make_room()
    sys.stderr.write(line + "\n")


def quieten(logger: logging.Logger) -> None:
    """Does nothing under --verbose, or to a logger plugin."""
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler" and not logger.isEnabledFor(logging.DEBUG):
            handler.addFilter(_worth_showing)
            handler.addFilter(_make_room)


def _make_room(*_: object) -> bool:
    for step in before_line:
        step()
    return True


def _worth_showing(record: logging.LogRecord) -> bool:
    event = getattr(record, "event", None)
    if (
        event == LogEvent.ERROR
        and vars(record).get("exception") == "RuleException"
        and explanations
    ):
        record.msg, record.args = f"layerlab: {explanations.pop()}", ()
    if event == LogEvent.JOB_ERROR:  # a local job has explained itself; a cluster's names its log
        return bool(vars(record).get("aux"))
    return record.levelno > logging.INFO or not (
        event or record.module in ("dag", "jobs", "job_scheduler")
    )
