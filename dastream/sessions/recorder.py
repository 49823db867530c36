"""Records a live run from a thread of its own, so that a slow or full disk never holds up tagging."""

import errno
import logging
import threading
from collections import deque
from collections.abc import Callable, Mapping

from dastream.config import RecordConfig
from dastream.errors import DastreamError
from dastream.inputs import Audio, Input, Transcript
from dastream.sessions.layout import Header
from dastream.sessions.writer import SessionWriter
from dastream.tagging.profile import Profile

FLUSH_SECONDS = 0.25
MAX_WAITING_BYTES = 32 * 2**20
CLOSE_SECONDS = 5.0

log = logging.getLogger(__name__)


class Recorder:
    """Stops for good at the first failure: with a hole in it, a session would not replay."""

    def __init__(self, config: RecordConfig, header: Header, profiles: Mapping[str, Profile]) -> None:
        assert config.folder
        self.problem: str | None = None
        """Why it has stopped."""
        self._waiting: deque[tuple[Callable[[], None], int]] = deque()
        self._added = self._taken = 0  # bytes; each is counted by one thread only
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="recorder", daemon=True)
        try:
            self._writer = SessionWriter(
                config.folder, header, profiles=profiles, max_bytes=config.max_mb * 1e6
            )
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise DastreamError(
                    f"cannot record in {config.folder} ({error.strerror}): name another folder"
                ) from error
            self._fail(str(error.strerror))
        self._thread.start()

    def write(self, now: float, input: Input) -> None:
        """Record an input."""
        size = len(input.samples) if isinstance(input, Audio) else 0
        size += 50 * len(input.text) if isinstance(input, Transcript) else 0  # its words are objects
        self._add(lambda: self._writer.write(now, input), size)

    def set_profile(self, now: float, name: str, profile: Profile | None) -> None:
        """Record a change of profile."""
        self._add(lambda: self._writer.set_profile(now, name, profile))

    def close(self, now: float) -> None:
        """Record the closing, and wait a little for the disk."""
        self._add(lambda: self._writer.end(now))
        self._closing.set()
        self._thread.join(CLOSE_SECONDS)

    def _add(self, step: Callable[[], None], size: int = 0) -> None:
        if self._added - self._taken > MAX_WAITING_BYTES:
            self._fail("the disk cannot keep up")
        if not self.problem:
            self._added += size + 500
            self._waiting.append((step, size + 500))

    def _work(self) -> None:
        last = False
        while not last:
            last = self._closing.wait(FLUSH_SECONDS) or self.problem is not None
            try:
                if self._waiting:
                    for _ in range(len(self._waiting)):
                        step, size = self._waiting.popleft()
                        step()
                        self._taken += size
                    self._writer.flush()
            except Exception as error:
                self._fail(getattr(error, "strerror", None) or type(error).__name__)
                self._waiting.clear()
                return

    def _fail(self, cause: str) -> None:
        if not self.problem:
            self.problem = f"recording has stopped ({cause}): make room on the disk, and restart"
            log.error("%s", self.problem)
