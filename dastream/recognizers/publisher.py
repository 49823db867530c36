"""Runs recognisers on a source of audio, and publishes what they hear."""

import asyncio
import logging
import os
import queue
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from dastream.audio.files import read_audio
from dastream.config import Config
from dastream.errors import DastreamError
from dastream.inputs import SAMPLE_RATE, Audio, Transcript
from dastream.recognizers.transcriber import Transcriber
from dastream.runtime.link import Link
from dastream.runtime.logs import Complaints
from dastream.runtime.microphone import Microphone
from dastream.runtime.notify import Notifier
from dastream.transcripts.formats import own

_BLOCK = 960  # bytes: 30 ms
_BACKLOG = 1000  # blocks that a microphone may be ahead of the recogniser

log = logging.getLogger(__name__)


def file_blocks(path: Path, paced: bool) -> Iterator[bytes]:
    """A file's samples, each block when it would have been heard if `paced`."""
    samples = read_audio(path).tobytes()

    def blocks() -> Iterator[bytes]:
        start = time.monotonic()
        for at in range(0, len(samples), _BLOCK):
            if paced:
                time.sleep(max(start + (at + _BLOCK) / (2 * SAMPLE_RATE) - time.monotonic(), 0))
            yield samples[at : at + _BLOCK]

    return blocks()  # a bad file is refused at once, not on the first block


def stdin_blocks() -> Iterator[bytes]:
    """The bytes of standard input as they come."""
    return iter(lambda: os.read(0, 16 * _BLOCK), b"")


def transcribe(
    source: Iterable[Audio], transcribers: dict[tuple[str, str], Transcriber]
) -> Iterator[Transcript]:
    """What each site's and speaker's transcriber makes of their audio."""
    for audio in source:
        yield from transcribers[audio.site, audio.speaker].push(audio.samples)
    for transcriber in transcribers.values():
        yield from transcriber.flush()


class Microphones:
    """The configured microphones, as a source that a thread can wait on."""

    def __init__(self, config: Config, speaker: str | None, notifier: Notifier) -> None:
        """`speaker` renames the only channel."""
        devices = config.microphones
        if speaker:
            if sum(len(device.speakers) for device in devices) > 1:
                raise DastreamError("--speaker names one channel, and the config has several: leave it out")
            devices = [msgspec.structs.replace(devices[0], speakers=[speaker])]
        self.devices = [Microphone(device, config.site, self._put) for device in devices]
        self._queue: queue.Queue[Audio] = queue.Queue(_BACKLOG)
        self._notifier, self._complaints = notifier, Complaints(log)

    def __iter__(self) -> Iterator[Audio]:
        while True:
            self._notifier.alive()  # waiting for a device is no fault, but a decoder that hangs is
            with suppress(queue.Empty):
                yield self._queue.get(timeout=1)

    def _put(self, audio: Audio) -> None:
        try:
            self._queue.put_nowait(audio)
        except queue.Full:
            self._complaints.add(
                "behind", "the recogniser cannot keep up, and drops audio: use a smaller model"
            )


async def publish(
    config: Config,
    transcripts: Iterator[Transcript],
    devices: list[Microphone],
    notifier: Notifier,
    patient: bool,
) -> None:
    """Publish until the transcripts end. Unless `patient`, a broker that is away is an error."""
    loop = asyncio.get_running_loop()
    done: asyncio.Future[None] = loop.create_future()

    def send(said: Transcript) -> None:
        topic = f"{config.mqtt.prefix}/{said.site}/transcript/{said.speaker}"
        link.publish(topic, own.write(said), qos=int(said.final))

    def work() -> None:
        try:
            for said in transcripts:
                loop.call_soon_threadsafe(send, said)
            loop.call_soon_threadsafe(done.set_result, None)
        except Exception as error:
            with suppress(RuntimeError):  # the loop has been stopped
                loop.call_soon_threadsafe(done.set_exception, error)

    link = Link(config.mqtt)
    link.quiet = not patient
    async with link:
        await link.tried.wait()
        if link.problem and not patient:
            raise DastreamError(link.problem)
        link.quiet = False
        notifier.ready()
        # A daemon, so that neither a long decoding nor a silent pipe holds up Ctrl-C.
        threading.Thread(target=work, daemon=True).start()
        await asyncio.gather(done, *(device.run() for device in devices))
    if link.backlog:
        raise DastreamError(f"{link.backlog} transcripts did not reach the broker: {link.problem}")
