"""Keep Snakemake's console to progress and plain errors. Its log file still has everything."""

import logging
import re

CHATTY_EVENTS = ("job_info", "group_info", "job_started", "job_finished", "progress")
USER_ERROR = re.compile(r"LayerlabError in file .*?:\n(.*?)(?:\n  File |\Z)", re.DOTALL)


def quieten(logger: logging.Logger) -> None:
    """Does nothing under --verbose."""
    if not logger.isEnabledFor(logging.DEBUG):
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(_worth_showing)


def _worth_showing(record: logging.LogRecord) -> bool:
    event, message = str(getattr(record, "event", "")), record.getMessage()
    if error := USER_ERROR.search(message):
        record.msg, record.args = f"layerlab: {error[1]}", ()
    if event == "job_error" and not getattr(record, "aux", None):
        return False  # a local job has said what is wrong; a cluster's message names its log
    return event not in CHATTY_EVENTS and not message.startswith("Select jobs")
