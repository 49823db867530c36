"""Fits profiles to corrections in the background, one at a time and in order."""

import asyncio
import logging
import sys

from dastream.adaptation.corrections import Corrections
from dastream.engine import Correction
from dastream.errors import DastreamError
from dastream.events import Event
from dastream.inputs import Input
from dastream.runtime.logs import Complaints
from dastream.runtime.pipeline import Pipeline

MAX_WAITING = 100

log = logging.getLogger(__name__)


class Learner:
    """Takes the engine's corrections, and answers each on the site's correction topic."""

    def __init__(self, store: Corrections, pipeline: Pipeline) -> None:
        self._store, self._pipeline = store, pipeline
        self._waiting: asyncio.Queue[Correction] = asyncio.Queue(MAX_WAITING)
        self._complaints = Complaints(log)
        pipeline.listeners.append(self._collect)

    async def run(self) -> None:
        """Work until cancelled."""
        while True:
            correction = await self._waiting.get()
            # Tagging lets go of the GIL at each system call, and by default waits 5 ms to get it back.
            usual = sys.getswitchinterval()
            sys.setswitchinterval(0.0001)
            try:
                profile = await asyncio.to_thread(
                    self._store.correct,
                    correction.profile,
                    correction.act,
                    correction.label,
                    correction.example,
                )
            except (DastreamError, OSError) as error:
                self._answer(correction, str(error))
            except Exception as error:
                self._complaints.bug(error)
                self._answer(correction, "an internal error")
            else:
                self._pipeline.set_profile(correction.profile, profile)
                self._answer(correction)
            finally:
                sys.setswitchinterval(usual)
                self._waiting.task_done()

    async def finish(self) -> None:
        """Wait for the corrections that have been accepted."""
        await self._waiting.join()

    def _collect(self, _item: Input | None, _events: list[Event]) -> None:
        corrections = self._pipeline.engine.corrections
        while corrections:
            if self._waiting.full():
                self._answer(
                    corrections.popleft(), f"{MAX_WAITING} corrections are waiting: send it again later"
                )
            else:
                self._waiting.put_nowait(corrections.popleft())

    def _answer(self, correction: Correction, reason: str | None = None) -> None:
        if reason:
            self._complaints.add(reason, f"a correction at {correction.site} was not learned: {reason}")
        self._pipeline.answer(correction.site, correction.act, correction.label, correction.profile, reason)
