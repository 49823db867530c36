"""Checks each part that a service needs, and says how to mend it."""

import asyncio
from collections import Counter
from contextlib import suppress
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from dastream.adaptation.folder import records
from dastream.audio.resample import FULL_SCALE
from dastream.config import Config, MicrophoneConfig
from dastream.errors import BadMessage, DastreamError
from dastream.inputs import Audio, Transcript
from dastream.runtime.link import Link, Message
from dastream.runtime.microphone import Microphone
from dastream.runtime.status import WorkerStatus, worker_topic
from dastream.tagging.model import Model

QUIET_DB = -40.0
"""Speech whose loudest moment is below this is lost in a hall."""
CLIPPED_SHARE = 0.001


class Finding(NamedTuple):
    """One line of the result."""

    verdict: Literal["ok", "note", "FAIL"]
    part: str
    detail: str


async def check(config: Config, seconds: float) -> list[Finding]:
    """Listen to the microphones and the broker together, for this long."""
    listening = [_microphone(microphone, config.site, seconds) for microphone in config.microphones]
    found = _files(config)
    for findings in await asyncio.gather(*listening, _broker(config, seconds)):
        found += findings
    return found


def _files(config: Config) -> list[Finding]:
    try:
        model = Model.load(config.model)
        kind = "words and prosody" if model.fusion else "words only"
        found = [Finding("ok", "model", f"{model.name}: {len(model.labels)} labels, {kind}")]
    except DastreamError as error:
        found = [Finding("FAIL", "model", str(error))]
    if config.profiles:
        try:
            count = len(list(records(config.profiles))) if config.profiles.exists() else 0
            found.append(Finding("ok", "profiles", f"{count} in {config.profiles}"))
        except DastreamError as error:
            found.append(Finding("FAIL", "profiles", str(error)))
    return found


async def _microphone(config: MicrophoneConfig, site: str, seconds: float) -> list[Finding]:
    blocks: dict[str, list[np.ndarray]] = {speaker: [] for speaker in config.speakers}

    def keep(audio: Audio) -> None:
        blocks[audio.speaker].append(np.frombuffer(audio.samples, np.int16) / FULL_SCALE)

    microphone = Microphone(config, site, keep)
    microphone.quiet = True
    capturing = asyncio.create_task(microphone.run())
    await microphone.tried.wait()
    if not microphone.problem:
        await asyncio.sleep(seconds)
    capturing.cancel()
    await asyncio.wait([capturing])
    if microphone.state in ("absent", "frozen"):
        return [Finding("FAIL", "microphone", str(microphone.problem))]
    chosen = Finding(
        "ok", "microphone", f"{microphone.device!r}, of {', '.join(map(repr, microphone.devices))}"
    )
    return [chosen, *(level(speaker, heard) for speaker, heard in blocks.items())]


def level(speaker: str, blocks: list[np.ndarray]) -> Finding:
    """Judge one channel by its blocks of samples, with full scale at 1."""
    loudest = max((float(np.mean(block**2)) for block in blocks), default=0.0)
    if not loudest:
        return Finding(
            "FAIL", "level", f"{speaker} is only zeros: unmute it (alsamixer), or name another device"
        )
    decibels = 10 * np.log10(loudest)
    peak = f"{speaker} reaches {decibels:.0f} dBFS"
    if np.mean(np.abs(np.concatenate(blocks)) > 0.99) > CLIPPED_SHARE:
        return Finding("FAIL", "level", f"{peak} and clips: lower the gain (alsamixer)")
    if decibels < QUIET_DB:
        return Finding("FAIL", "level", f"{peak}: if you spoke, raise the gain (alsamixer) or move it closer")
    return Finding("ok", "level", peak)


async def _broker(config: Config, seconds: float) -> list[Finding]:
    mqtt = config.mqtt
    router = config.router()
    filters = [name for name, _ in router.filters]
    heard: Counter[str] = Counter()
    faults: dict[str, str] = {}
    online: dict[str, bool] = {}

    def read(message: Message) -> None:
        if message.topic.startswith(f"{mqtt.prefix}/_worker/"):
            with suppress(ValueError, RecursionError):
                status = msgspec.json.decode(message.payload, type=WorkerStatus)
                online[status.worker] = status.online
        elif message.retained:
            faults[message.topic] = f"{message.topic} is retained, and so ignored: publish without that flag"
        else:
            try:
                inputs = router.read(message.topic, message.payload, asyncio.get_running_loop().time())
                heard.update(f"{item.site}/{item.speaker}" for item in inputs if isinstance(item, Transcript))
            except BadMessage as error:
                faults[message.topic] = str(error)

    try:
        link = Link(mqtt, [*router.filters, worker_topic(mqtt.prefix, "+")], read)
    except DastreamError as error:
        return [Finding("FAIL", "broker", str(error))]
    link.quiet = True
    async with link:
        await link.tried.wait()
        if link.problem and mqtt.broker is None:
            advice = "`dastream run` starts the embedded one; check again then, to test the recogniser"
            return [Finding("note", "broker", f"none at {mqtt.address}: {advice}")]
        if link.problem:
            return [Finding("FAIL", "broker", link.problem)]
        await asyncio.sleep(seconds)
    found = [Finding("ok", "broker", str(mqtt.address))]
    found += [Finding("FAIL", "broker", f"it refuses {name}: allow that in its ACL") for name in link.refused]
    found += [Finding("FAIL", "recogniser", fault) for fault in list(faults.values())[:5]]
    if heard:
        found.append(Finding("ok", "recogniser", f"transcripts from {', '.join(sorted(heard)[:10])}"))
    elif not faults:
        advice = "start one, such as `dastream recognize`, and check its topic and the broker's ACL"
        found.append(Finding("FAIL", "recogniser", f"no transcript on {', '.join(filters[:4])}: {advice}"))
    workers = ", ".join(sorted(name for name, up in online.items() if up))
    found.append(
        Finding("ok", "tagger", workers) if workers else Finding("note", "tagger", "none is running")
    )
    return found
