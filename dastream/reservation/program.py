"""The reservation dialog as a subscriber: acts in, prompts and the state of its page out."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

import msgspec

from dastream.config import MqttConfig
from dastream.inputs import PromptEnded, PromptStarted
from dastream.reservation.dialog import Dialog, Heard
from dastream.reservation.timetable import example_timetable
from dastream.runtime.link import Link, Message

log = logging.getLogger(__name__)
_decode = msgspec.json.Decoder(Heard).decode


class Reservation:
    """Serves one site while its context lasts. `voice` is a command that speaks its standard input."""

    def __init__(
        self, mqtt: MqttConfig, site: str, speaker: str = "visitor", voice: Sequence[str] = ()
    ) -> None:
        self._site, self._speaker, self._voice = site, speaker, voice
        self._topic = topic = f"{mqtt.prefix}/{site}"
        self._dialog = Dialog(example_timetable(), speaker)
        filters = [f"{topic}/act/{speaker}", f"{topic}/turn/{speaker}", f"{topic}/dialog"]
        will = f"{topic}/reservation", b""
        self.link = Link(mqtt, filters, self._receive, will=will, on_connect=self._connected)
        self._shown = b""
        self._timer: asyncio.TimerHandle | None = None
        self._speech: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        await self.link.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        for pending in (self._timer, self._speech):
            if pending:
                pending.cancel()
        if self.link.connected.is_set():
            self.link.publish(f"{self._topic}/reservation", b"", retain=True)
        await self.link.__aexit__()

    def _connected(self) -> None:
        self._dialog.withdraw_offer()  # a "no" may have been lost while we were away
        self._shown = b""
        self._respond(None)

    def _receive(self, message: Message) -> None:
        if message.retained:
            return
        try:
            prompt = self._dialog.hear(_decode(message.payload), time.time())
        except (ValueError, RecursionError) as error:
            log.warning("skipping a message on %s: %r", message.topic, error)
        else:
            self._respond(prompt)

    def _wake(self) -> None:
        self._respond(self._dialog.wake(time.time()))

    def _respond(self, prompt: PromptStarted | None) -> None:
        if prompt:
            self._control(prompt)
            if self._speech:
                self._speech.cancel()
            self._speech = asyncio.create_task(self._speak(prompt))
        if (state := msgspec.json.encode(self._state())) != self._shown:
            self._shown = state
            self.link.publish(f"{self._topic}/reservation", state, retain=True)
        if self._timer:
            self._timer.cancel()
        if self._dialog.deadline:
            self._timer = asyncio.get_running_loop().call_later(
                self._dialog.deadline - time.time(), self._wake
            )

    async def _speak(self, prompt: PromptStarted) -> None:
        """Without a voice the page shows the prompt, and it is over at once."""
        try:
            if self._voice:
                process = await asyncio.create_subprocess_exec(*self._voice, stdin=asyncio.subprocess.PIPE)
                try:
                    await process.communicate(f"{prompt.text}\n".encode())
                finally:
                    with suppress(ProcessLookupError):
                        process.kill()
        finally:
            self._control(PromptEnded(prompt.id))

    def _control(self, message: PromptStarted | PromptEnded) -> None:
        self.link.publish(f"{self._topic}/control", msgspec.json.encode(message))

    def _state(self) -> dict[str, object]:
        """It is retained, so it holds the slots and the kiosk's words, but none of the visitor's."""
        dialog, booking = self._dialog, self._dialog.booking
        route, departure = booking.route, booking.departure
        return {
            "type": "reservation",
            "site": self._site,
            "speaker": self._speaker,
            "stage": booking.stage,
            "saying": dialog.saying,
            "holding": dialog.holding,
            "origin": booking.timetable.origin,
            "destination": booking.journey.destination,
            "day": booking.journey.day,
            "departure": departure,
            "arrival": route.arrival(departure) if route and departure else None,
            "tickets": booking.tickets,
            "price": booking.price,
            "reference": booking.reference,
            "notes": dialog.notes,
        }
