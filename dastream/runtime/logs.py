"""Log lines that suit a terminal or the journal, and that a flood cannot multiply."""

import logging
import os
import sys
import time
import traceback
from pathlib import Path

from dastream.terminal import printable

REPEAT_SECONDS = 30.0
MAX_SUBJECTS = 20
"""Different complaints that one part may log in that time."""

_PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = printable(record.getMessage())
        if record.exc_info and record.exc_info[1]:
            line += f" ({_place_of(record.exc_info[1])})"
        if (
            "JOURNAL_STREAM" in os.environ and not sys.stderr.isatty()
        ):  # it adds the time, and reads the level
            return f"<{_PRIORITIES.get(record.levelno, 3)}>{line}"
        level = "" if record.levelno < logging.WARNING else f"{record.levelname.lower()}: "
        return f"{self.formatTime(record, '%H:%M:%S')} {level}{line}"


def start_logging() -> None:
    """Send our own log, and other libraries' warnings, to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("dastream").setLevel(logging.INFO)
    engine_log = logging.getLogger("dastream.site")  # the engine has no clock to pace its own lines by
    complaints = Complaints(engine_log)
    engine_log.filters = [lambda record: complaints.is_news(record.getMessage())]


class Complaints:
    """Logs a warning about each subject at most once in `REPEAT_SECONDS`."""

    def __init__(self, log: logging.Logger) -> None:
        self._log = log
        self._since = float("-inf")
        self._subjects: set[str] = set()

    def add(self, subject: str, line: str, level: int = logging.WARNING) -> None:
        """Log the line, unless its subject is stale news."""
        if self.is_news(subject):
            self._log.log(level, "%s", line)

    def is_news(self, subject: str) -> bool:
        """Whether to log something about this subject now."""
        if time.monotonic() - self._since > REPEAT_SECONDS:
            self._since, self._subjects = time.monotonic(), set()
        if subject in self._subjects or len(self._subjects) >= MAX_SUBJECTS:
            return False
        self._subjects.add(subject)
        return True

    def bug(self, error: Exception) -> None:
        """Log a failure of our own."""
        place = _place_of(error)
        self.add(place, f"internal error, please report it: {place}", logging.ERROR)


def _place_of(error: BaseException) -> str:
    """The kind of error and where it arose, but not its message, which may quote what someone said."""
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    return " ".join(
        [type(error).__name__, *(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)]
    )
