"""dastream's own transcript message."""

from typing import Any

import msgspec

from dastream.inputs import Transcript
from dastream.transcripts.formats.common import Memory
from dastream.words import Word


class TranscriptMessage(msgspec.Struct, omit_defaults=True):
    """A recogniser's hypothesis. A partial one replaces the speaker's previous partial."""

    text: str
    final: bool = True
    words: list[Word] | None = None
    id: str | int | None = None
    end_of_utterance: bool | None = None
    typed: bool = False


def read(payload: dict[str, Any], memory: Memory) -> list[Transcript]:
    """The one transcript that the message is."""
    said = msgspec.convert(payload, TranscriptMessage)
    id = None if said.id is None else str(said.id)
    return [Transcript(said.text, said.final, said.words, id, said.end_of_utterance, typed=said.typed)]


def write(said: Transcript) -> bytes:
    """The payload that `read` turns back into the transcript."""
    message = TranscriptMessage(said.text, True, said.words, said.id, said.end_of_utterance, said.typed)
    return msgspec.json.encode({**msgspec.to_builtins(message), "final": said.final})
