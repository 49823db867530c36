"""Turns each inbound MQTT message into the engine's inputs, or refuses it."""

import re
from collections import OrderedDict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from dastream.errors import BadMessage, Flooding
from dastream.inputs import SAMPLE_RATE, Audio, Control, Input, Transcript
from dastream.settings import Settings
from dastream.topics import PREFIX, check_name
from dastream.transcripts import payloads
from dastream.transcripts.formats.common import Memory
from dastream.transcripts.routes import SAID, SAY, Hermes, Route, Subscription, routes

if TYPE_CHECKING:
    from dastream.transcripts.frames import Frames

__all__ = ["Hermes", "Router", "Subscription"]

LONGEST_TOPIC = 512
_BURST = 60.0  # seconds of its rate that a site may use at once
_WORDS, _BYTES, _AUDIO = 25, 2048, 0.1  # what counts as one more message; audio in seconds
_UTTERANCE = 30.0  # seconds after which a reader forgets an utterance that never ended
_KEPT_PROMPTS = 1000


class _Match(NamedTuple):
    route: Route
    site: str | None
    speaker: str | None


@dataclass(slots=True)
class _Sender:
    """What is kept of one site."""

    allowance: float
    seen: float
    memories: dict[str, tuple[float, Memory]] = field(default_factory=dict)
    frames: "Frames | None" = None


class Router:
    """Knows every inbound topic. `now` is seconds on any clock that does not go back."""

    def __init__(
        self,
        prefix: str = PREFIX,
        subscriptions: Iterable[Subscription] = (),
        *,
        settings: Settings | None = None,
        hermes: Hermes | None = None,
        sites: Collection[str] | None = None,
        site: str = "kiosk",
    ) -> None:
        """Only `sites` are served, if given. `site` is for a subscription that names none."""
        self._settings, self._site = settings or Settings(), site
        self._sites = None if sites is None else frozenset(sites)
        self._routes = [(route.pattern(), route) for route in routes(prefix, list(subscriptions), hermes)]
        served = ["+"] if sites is None else sites
        self.filters = list(
            dict.fromkeys(
                (route.filter(name), int(not route.audio)) for _, route in self._routes for name in served
            )
        )
        """What to subscribe to, and at which QoS."""
        published = "(act|turn|contour)/[^/]+|dialog|status|correction"
        self._ours = re.compile(rf"{re.escape(prefix)}/(_worker/.*|[^/]+/({published}))")
        self._match = lru_cache(maxsize=8192)(self._find)
        self._senders: OrderedDict[str, _Sender] = OrderedDict()
        self._prompt_sites: OrderedDict[int, str] = OrderedDict()

    def site_of(self, topic: str, payload: bytes) -> str | None:
        """The site that a message is for, if it names a valid one."""
        try:
            match = self._match(topic[: LONGEST_TOPIC + 1])
            return self._locate(match, payload)[0] if match else None
        except BadMessage:
            return None

    def read(self, topic: str, payload: bytes, now: float, late: bool = False) -> list[Input]:
        """The inputs in a message: none if it is not for us. A `late` one waited on the broker."""
        site = None
        try:
            match = self._match(topic[: LONGEST_TOPIC + 1])
            if match is None:
                return []
            site, parsed = self._locate(match, payload)
            if self._sites is not None and site not in self._sites:
                return []
            self._check_size(payload)
            sender = self._sender(site, now)
            # A backlog is as large as the broker lets it grow, and none of it may be lost.
            if sender.allowance <= 0 and not late:
                raise self._flooding()
            if match.route.audio:
                return [] if late else self._audio(match.route, payload, site, sender)
            sender.allowance -= 0 if late else 1 + len(payload) / _BYTES
            items = self._items(
                match, payloads.parse(payload) if parsed is None else parsed, site, sender, late
            )
            for item in items:
                if isinstance(item, Transcript) and not late:
                    # Partials give way first, which leaves the rest of the allowance to finals.
                    if not item.final and len(items) == 1 and sender.allowance < self._settings.max_rate:
                        sender.allowance += 0.9
                        raise self._flooding()
                    sender.allowance -= max(item.text.count(" "), len(item.words or ())) / _WORDS
            return items
        except BadMessage as error:
            raise type(error)(f"{topic[:200]!r}: {error}", site) from None

    def _find(self, topic: str) -> _Match | None:
        if len(topic) > LONGEST_TOPIC:
            raise BadMessage(f"a topic may have up to {LONGEST_TOPIC} characters")
        if self._ours.fullmatch(topic):  # a wide subscription must not feed our acts back to us
            return None
        for pattern, route in self._routes:
            if found := pattern.fullmatch(topic):
                return _Match(route, found.groupdict().get("site"), found.groupdict().get("speaker"))
        return None

    def _locate(self, match: _Match, payload: bytes) -> tuple[str, dict[str, Any] | str | None]:
        """The site, and the parsed payload if that had to tell it."""
        source, site, parsed = match.route.source, match.site, None
        if site is None and source.site_field:
            self._check_size(payload)
            parsed = payloads.parse(payload)
            site = payloads.field(parsed, source.site_field)
            # Snips ends a prompt by its id alone.
            if source.topic in (SAY, SAID) and (id := payloads.field(parsed, "id")):
                if site is None:
                    site = self._prompt_sites.get(hash(id))
                else:
                    _remember(self._prompt_sites, hash(id), check_name("site", site), _KEPT_PROMPTS)
        return check_name("site", (source.site or self._site) if site is None else site), parsed

    def _check_size(self, payload: bytes) -> None:
        if len(payload) > self._settings.max_bytes:
            raise BadMessage(f"its {len(payload)} bytes are more than {self._settings.max_bytes} (max_bytes)")

    def _sender(self, site: str, now: float) -> _Sender:
        rate = self._settings.max_rate
        sender = self._senders.get(site) or _Sender(rate * _BURST, now)
        _remember(self._senders, site, sender, 2 * self._settings.max_sites)
        sender.allowance, sender.seen = min(sender.allowance + rate * (now - sender.seen), rate * _BURST), now
        return sender

    def _flooding(self) -> Flooding:
        return Flooding(f"the site sends more than {self._settings.max_rate:g} messages a second (max_rate)")

    def _audio(self, route: Route, payload: bytes, site: str, sender: _Sender) -> list[Input]:
        if sender.frames is None:
            from dastream.transcripts.frames import Frames  # numpy is slow to import

            sender.frames = Frames()
        sender.allowance -= 0.25
        samples = sender.frames.read(payload)
        sender.allowance -= len(samples) / (2 * SAMPLE_RATE * _AUDIO)
        return [Audio(samples, site=site, speaker=route.source.speaker)] if samples else []

    def _items(
        self, match: _Match, parsed: dict[str, Any] | str, site: str, sender: _Sender, late: bool
    ) -> list[Input]:
        source, reader, expected, _ = match.route
        speaker = match.speaker
        if speaker is None:
            speaker = (
                source.speaker_field and payloads.field(parsed, source.speaker_field)
            ) or source.speaker
        check_name("speaker", speaker)
        if isinstance(parsed, str):
            if reader:
                raise BadMessage(f"expected {expected} in JSON, not plain text")
            return [Transcript(parsed, site=site, speaker=speaker, late=late)]
        if reader is None:
            name = payloads.format_of(parsed)
            reader, expected = payloads.READERS[name], f"a {name} transcript"
        try:
            items = reader(parsed, self._memory(sender, speaker))
        except msgspec.ValidationError as error:
            raise BadMessage(f"expected {expected} ({error})") from error
        return [_addressed(item, site, speaker, late) for item in items]

    def _memory(self, sender: _Sender, speaker: str) -> Memory:
        used, memory = sender.memories.pop(speaker, (-_UTTERANCE, None))
        if memory is None or sender.seen - used > _UTTERANCE:
            memory = Memory()
        if len(sender.memories) > self._settings.max_speakers:
            del sender.memories[next(iter(sender.memories))]
        sender.memories[speaker] = sender.seen, memory
        return memory


def _addressed(item: Transcript | Control, site: str, speaker: str, late: bool) -> Input:
    if isinstance(item, Transcript):
        return msgspec.structs.replace(item, site=site, speaker=speaker, late=late)
    return msgspec.structs.replace(item, site=site)


def _remember(table: OrderedDict[Any, Any], key: object, value: object, most: int) -> None:
    table[key] = value
    table.move_to_end(key)
    if len(table) > most:
        table.popitem(last=False)
