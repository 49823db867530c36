"""A microphone that outlasts its device: it reports what is wrong and keeps trying."""

import asyncio
import json
import logging
from collections.abc import Callable
from subprocess import DEVNULL, PIPE

import numpy as np

from dastream.audio.resample import Resampler
from dastream.config import MicrophoneConfig
from dastream.inputs import Audio
from dastream.runtime import capture
from dastream.runtime.children import python_child
from dastream.runtime.logs import Complaints
from dastream.runtime.retries import Backoff
from dastream.runtime.status import MicrophoneState

OPEN_SECONDS = 10.0
FROZEN_SECONDS = 2.0
"""No samples for this long mean that the device has hung."""
ZEROS_SECONDS = 3.0
"""Nothing but zeros for this long is reported; a real room is never that quiet."""
REOPEN_SECONDS = 60.0
"""After so many seconds of zeros the device is opened again, which revives some."""

log = logging.getLogger(__name__)


class Microphone:
    """Delivers one `Audio` input for each channel and block of a device."""

    def __init__(self, config: MicrophoneConfig, site: str, deliver: Callable[[Audio], object]) -> None:
        self.site = config.site or site
        self.speakers = config.speakers
        self.device = config.device or "default"
        self.devices: list[str] = []
        """All that were there to choose from."""
        self.state: MicrophoneState = "opening"
        self.problem: str | None = None
        """What is wrong, and what to do about it."""
        self.tried = asyncio.Event()
        """Set once the first attempt has given audio or failed."""
        self.quiet = False
        """Leave it to the caller to report `problem`."""
        self._name, self._deliver = config.device or "", deliver
        self._backoff = Backoff()
        self._complaints = Complaints(log)

    async def run(self) -> None:
        """Capture until cancelled."""
        command = capture.__file__, self._name, str(len(self.speakers))
        while True:
            # ALSA prints a page about every device that it lacks.
            async with python_child(*command, grace=0.5, stdout=PIPE, stderr=DEVNULL) as process:
                assert process.stdout
                try:
                    await self._listen(process.stdout)
                except TimeoutError:
                    self._report(
                        "frozen", f"the microphone {self.device!r} has hung: replug it if this lasts"
                    )
                except asyncio.IncompleteReadError:
                    self._report("absent", f"the microphone {self.device!r} has gone: plug it in again")
            await self._backoff.wait()

    async def _listen(self, pipe: asyncio.StreamReader) -> None:
        async with asyncio.timeout(OPEN_SECONDS):
            opened = json.loads(await pipe.readuntil())
        if "error" in opened:
            self._report("absent", opened["error"])
            return
        self.device, self.devices, channels = opened["device"], opened["devices"], len(self.speakers)
        resampler = Resampler(opened["rate"], channels)
        gap, heard, zeros = True, 0.0, 0.0
        while zeros < REOPEN_SECONDS:
            async with asyncio.timeout(FROZEN_SECONDS):
                block = await pipe.readexactly(1 + 2 * channels * opened["block"])
            gap |= bool(block[0])
            heard += capture.BLOCK_SECONDS
            if heard > 1.0:  # a device that fails as soon as it opens is still backed off from
                self._backoff.reset()
            frames = np.frombuffer(block, np.int16, offset=1).reshape(-1, channels)
            zeros = 0.0 if frames.any() else zeros + capture.BLOCK_SECONDS
            if zeros > ZEROS_SECONDS:
                self._report(
                    "silent", f"the microphone {self.device!r} gives only zeros: unmute it, or name another"
                )
            elif self.state != "silent" or not zeros:
                self._report("ok", None)
            samples = resampler.push(frames).reshape(-1, channels)
            if len(samples):
                for speaker, channel in zip(self.speakers, samples.T, strict=True):
                    self._deliver(Audio(channel.tobytes(), gap, self.site, speaker))
                gap = False

    def _report(self, state: MicrophoneState, problem: str | None) -> None:
        if (state, problem) == (self.state, self.problem):
            return
        change = f"{self.problem} {problem}"
        self.state, self.problem = state, problem
        self.tried.set()
        if not self.quiet:
            line = problem or f"listening to {self.device!r}"
            self._complaints.add(change, line, logging.WARNING if problem else logging.INFO)
