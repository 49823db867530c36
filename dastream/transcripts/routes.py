"""The topics that we listen to, and how each names its site and speaker."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from dastream.errors import BadMessage
from dastream.inputs import Control
from dastream.topics import check_name
from dastream.transcripts.formats import hermes
from dastream.transcripts.formats.common import Memory
from dastream.transcripts.payloads import READERS, Format, Reader

SPEAKER = "visitor"
_WILDCARDS = {"{site}": "(?P<site>[^/]*)", "{speaker}": "(?P<speaker>[^/]*)", "+": "[^/]*"}


class Subscription(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Transcripts on a topic of the recogniser's own. A name comes from the topic, a field, or is fixed."""

    topic: str
    """An MQTT filter, in which a level may be `{site}` or `{speaker}`."""
    site: str | None = None
    """By default, the service's own."""
    speaker: str = SPEAKER
    site_field: str | None = None
    """A path into the payload, such as `device.id`."""
    speaker_field: str | None = None
    format: Format | None = None
    """By default, the payload's shape tells."""

    def __post_init__(self) -> None:
        *levels, last = self.topic.split("/")
        named = [level for level in (*levels, last) if level.startswith("{")]
        odd = [level for level in (*levels, last.removeprefix("#")) if level not in _WILDCARDS]
        if (
            not self.topic
            or re.search(r"[+#{}\0]", "/".join(odd))
            or re.match("#.", last)
            or len(set(named)) < len(named)
        ):
            raise ValueError("in a topic, +, {site} and {speaker} are each a whole level, and # is the last")
        try:
            check_name("speaker", self.speaker)
            check_name("site", SPEAKER if self.site is None else self.site)
        except BadMessage as error:
            raise ValueError(str(error)) from error


class Hermes(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Which of Rhasspy's or Snips's messages to take. Each `siteId` is a site."""

    transcripts: bool = True
    audio: bool = True
    prompts: bool = True
    dialogs: bool = True
    speaker: str = SPEAKER


class Route(NamedTuple):
    """One kind of inbound message."""

    source: Subscription
    reader: Reader | None = None
    """None where the payload's shape tells, and plain text is welcome."""
    expected: str = ""
    audio: bool = False

    def filter(self, site: str = "+") -> str:
        """What to subscribe to."""
        return self.source.topic.replace("{speaker}", "+").replace("{site}", site)

    def pattern(self) -> re.Pattern[str]:
        """What matches its topics."""
        levels = [_WILDCARDS.get(level) or re.escape(level) for level in self.source.topic.split("/")]
        return re.compile(re.sub(r"(/?)\\#$", r"(?:\1.*)?", "/".join(levels)), re.DOTALL)


SAY, SAID = "hermes/tts/say", "hermes/tts/sayFinished"


def routes(prefix: str, subscriptions: list[Subscription], options: Hermes | None) -> Iterator[Route]:
    """All routes. The first that matches a topic takes it."""
    yield Route(Subscription(topic=f"{prefix}/{{site}}/control"), _read_control, "a control message")
    ours = Subscription(topic=f"{prefix}/{{site}}/transcript/{{speaker}}")
    # Only a subscription that names our prefix may take a topic from us.
    for source in sorted([*subscriptions, ours], key=lambda each: not each.topic.startswith(f"{prefix}/")):
        yield (
            Route(source, READERS[source.format], f"a {source.format} message")
            if source.format
            else Route(source)
        )
    if options is None:
        return
    readers: list[tuple[bool, str, Reader]] = [
        (options.transcripts, "hermes/asr/textCaptured", hermes.read),
        (options.transcripts, "hermes/asr/partialTextCaptured", hermes.read_partial),
        (options.prompts, SAY, hermes.read_say),
        (options.prompts, SAID, hermes.read_said),
        (options.dialogs, "hermes/dialogueManager/sessionStarted", hermes.read_session_started),
        (options.dialogs, "hermes/dialogueManager/sessionEnded", hermes.read_session_ended),
    ]
    for wanted, topic, reader in readers:
        if wanted:
            source = Subscription(topic=topic, site="default", site_field="siteId", speaker=options.speaker)
            yield Route(source, reader, "a hermes message")
    if options.audio:
        yield Route(
            Subscription(topic="hermes/audioServer/{site}/audioFrame", speaker=options.speaker), audio=True
        )


def _read_control(payload: dict[str, Any], memory: Memory) -> list[Control]:
    try:
        return [msgspec.convert(payload, Control)]
    except msgspec.ValidationError as error:
        types = ", ".join(str(kind.__struct_config__.tag) for kind in Control.__args__)
        raise BadMessage(
            f"expected a control message, whose `type` is one of {types} ({error!s:.100})"
        ) from error
