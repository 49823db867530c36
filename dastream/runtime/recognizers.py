"""The bundled recogniser as child processes, fed from the microphones that the service has open."""

import asyncio
import logging
import sys
from collections.abc import Sequence
from contextlib import suppress
from subprocess import PIPE

from dastream.errors import DastreamError
from dastream.inputs import SAMPLE_RATE, Audio, Input
from dastream.runtime.retries import Backoff

MAX_UNREAD_BYTES = 10 * 2 * SAMPLE_RATE
FINISH_SECONDS = 3.0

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
            # In its own session, Ctrl-C does not reach it: it finishes its utterance when the pipe closes.
            process = await asyncio.create_subprocess_exec(
                sys.executable, *self._command, stdin=PIPE, start_new_session=True
            )
            assert process.stdin
            self._pipe = process.stdin
            try:
                status = await process.wait()
            finally:
                self._pipe.close()
                with suppress(TimeoutError):
                    await asyncio.wait_for(process.wait(), FINISH_SECONDS)
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()
            if status > 0:
                raise DastreamError(
                    "the recogniser has stopped: mend what it reports, or leave out --recognize"
                )
            log.warning("the recogniser was ended by signal %d: starting it again", -status)
            await backoff.wait()
