"""The bundled recogniser as child processes, fed from the microphones that the service has open."""

import asyncio
import logging
from collections.abc import Sequence

from dastream.errors import DastreamError
from dastream.inputs import SAMPLE_RATE, Audio, Input
from dastream.runtime.children import python_child
from dastream.runtime.retries import Backoff

MAX_UNREAD_BYTES = 10 * 2 * SAMPLE_RATE
FINISH_SECONDS = 3.0
"""For its last utterance, when the service stops."""

log = logging.getLogger(__name__)


class Recognizer:
    """`dastream recognize --stdin` for one channel. It publishes to the broker as any other would."""

    def __init__(self, site: str, speaker: str, arguments: Sequence[str]) -> None:
        self._channel = site, speaker
        self._command = [
            "-m",
            "dastream",
            "recognize",
            "--stdin",
            f"--site={site}",
            f"--speaker={speaker}",
            *arguments,
        ]
        self._pipe: asyncio.StreamWriter | None = None

    def hear(self, item: Input | None, _events: object) -> None:
        """Pass on this channel's audio, unless the process is ten seconds behind."""
        pipe = self._pipe
        if not isinstance(item, Audio) or (item.site, item.speaker) != self._channel:
            return
        if pipe and not pipe.is_closing() and pipe.transport.get_write_buffer_size() < MAX_UNREAD_BYTES:
            pipe.write(item.samples)

    async def run(self) -> None:
        """Keep it running until cancelled. If it exits by itself, it has said why, and would do so again."""
        backoff = Backoff()
        while True:
            async with python_child(*self._command, grace=FINISH_SECONDS) as process:
                self._pipe = process.stdin
                status = await process.wait()
            if status > 0:
                raise DastreamError(
                    "the recogniser has stopped: mend what it reports, or leave out --recognize"
                )
            log.warning("the recogniser was ended by signal %d: starting it again", -status)
            await backoff.wait()
