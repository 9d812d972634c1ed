"""Keeps Snakemake's bookkeeping off the terminal. Its log file still has all of it."""

import logging
import re

_BOOKKEEPING_EVENTS = ("run_info", "resources_info", "progress", "job_finished", "job_started")
_BOOKKEEPING = re.compile(
    r"Assuming unrestricted|Building DAG|Using shell|Select jobs|Execute \d+ jobs|Touching output"
    r"|Elapsed time|Provided cores|Rules claiming|Updating checkpoint|DAG of jobs will be"
)
_INTERRUPTION = re.compile(r"Terminating processes on user request|.*exit status 130\.", re.DOTALL)


class Terminal(logging.Filter):
    def __init__(self, is_brief: bool) -> None:
        super().__init__()
        self._is_brief = is_brief
        self.was_interrupted = self.has_failed = False

    def attach(self, logger: logging.Logger) -> None:
        for handler in logger.handlers:
            is_file = isinstance(handler, logging.FileHandler)
            if isinstance(handler, logging.StreamHandler) and not is_file:
                handler.addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        text = str(record.msg)
        self.was_interrupted |= bool(_INTERRUPTION.match(text))
        self.has_failed |= record.levelno >= logging.ERROR
        if self.was_interrupted:  # What follows only says that the jobs did not finish.
            return False
        if not self._is_brief:
            return True
        if text.startswith("Complete log"):
            return self.has_failed
        event = getattr(record, "event", None)
        return event not in _BOOKKEEPING_EVENTS and not _BOOKKEEPING.match(text)
