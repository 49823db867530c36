"""Wyoming's events. They have no times."""

from typing import Any

import msgspec

from dastream.errors import BadMessage
from dastream.inputs import PromptEnded, PromptStarted, Transcript
from dastream.transcripts.formats.common import Memory, transcript

TYPES = frozenset(
    {"transcript", "transcript-start", "transcript-chunk", "transcript-stop", "synthesize", "played"}
    | {"transcribe", "voice-started", "voice-stopped", "audio-start", "audio-stop"}
)
_LONGEST = 20_000  # characters that chunks may add up to


class _Data(msgspec.Struct):
    text: str


class _Event(msgspec.Struct):
    data: _Data


def read(payload: dict[str, Any], memory: Memory) -> list[Transcript | PromptStarted | PromptEnded]:
    """Chunks add up to a partial, the transcript is final, and `synthesize` is the kiosk's prompt."""
    match payload.get("type"):
        case "transcript":
            memory.text = ""
            return [transcript(_text(payload))]
        case "transcript-chunk":
            if len(memory.text) > _LONGEST:
                raise BadMessage(f"its chunks add up to more than {_LONGEST} characters with no transcript")
            memory.text += _text(payload)
            return [transcript(memory.text, final=False)]
        case "transcript-start" | "transcript-stop":
            memory.text = ""
        case "synthesize":
            return [PromptStarted(_text(payload))]
        case "played":
            return [PromptEnded()]
    return []


def _text(payload: dict[str, Any]) -> str:
    return msgspec.convert(payload, _Event).data.text
