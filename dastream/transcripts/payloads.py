"""A message's bytes as a JSON object, and the format that its shape tells."""

import ast
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal

import msgspec

from dastream.errors import BadMessage
from dastream.inputs import Control, Transcript
from dastream.transcripts.formats import deepgram, hermes, own, sherpa, vosk, whisper, wyoming
from dastream.transcripts.formats.common import Memory

Format = Literal["dastream", "hermes", "vosk", "whisper", "sherpa-onnx", "deepgram", "wyoming"]
Reader = Callable[[dict[str, Any], Memory], Sequence[Transcript | Control]]

READERS: dict[str, Reader] = {
    "dastream": own.read,
    "hermes": hermes.read,
    "vosk": vosk.read,
    "whisper": whisper.read,
    "sherpa-onnx": sherpa.read,
    "deepgram": deepgram.read,
    "wyoming": wyoming.read,
}
DEEPEST = 16
"""Levels of nesting."""
LONGEST_PRINTED = 16_384
"""Bytes in a printed Python dictionary, which is slow to parse."""

# The first format that has one of the payload's keys is the payload's.
_TELLING_KEYS: list[tuple[Format, set[str]]] = [
    ("dastream", {"final", "end_of_utterance", "typed"}),
    ("hermes", {"likelihood", "asrTokens"}),
    ("vosk", {"partial", "result", "alternatives"}),
    ("whisper", {"segments"}),
    ("sherpa-onnx", {"segment", "timestamps"}),
]
_STRUCTURED = re.compile(r"\{|\[(?![A-Za-z])")  # but "[noise] hello" is text
_TOO_DEEP = f"it is nested more than {DEEPEST} levels deep"


def parse(payload: bytes) -> dict[str, Any] | str:
    """The object in a payload, or its plain text."""
    try:
        text = payload.decode("utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise BadMessage("it is not UTF-8: expected JSON or plain text") from error
    if "\0" in text:
        raise BadMessage("it is binary: expected JSON or plain text")
    if not _STRUCTURED.match(text):
        return text
    try:
        found = _printed(text) if text.startswith("{'") else _json(text)
    except RecursionError as error:
        raise BadMessage(_TOO_DEEP) from error
    if text.count("[") + text.count("{") > DEEPEST and _too_deep(found):
        raise BadMessage(_TOO_DEEP)
    if not isinstance(found, dict):
        raise BadMessage("expected a JSON object or plain text, not a list")
    return found


def format_of(payload: dict[str, Any]) -> Format:
    """The recogniser whose shape the payload has."""
    if isinstance(kind := payload.get("type"), str):
        if kind in deepgram.TYPES:
            return "deepgram"
        if kind in wyoming.TYPES and "text" not in payload:
            return "wyoming"
    for name, keys in _TELLING_KEYS:
        if not keys.isdisjoint(payload):
            return name
    if "text" not in payload:
        if isinstance(payload.get("channel"), dict):
            return "deepgram"
        raise BadMessage(
            'its shape is unknown: expected {"text": ..., "final": ...}, plain text, or a message from '
            + ", ".join(list(READERS)[1:])
        )
    if "is_final" in payload:
        return "sherpa-onnx"
    words = payload.get("words")
    return "whisper" if isinstance(words, list) and words and isinstance(words[0], dict) else "dastream"


def field(payload: object, path: str) -> str | None:
    """The name or number at a path such as `channel_index.0`, if there is one."""
    for step in path.split("."):
        if isinstance(payload, list) and step.isdecimal() and int(step) < len(payload):
            payload = payload[int(step)]
        else:
            payload = payload.get(step) if isinstance(payload, dict) else None
    return str(payload) if isinstance(payload, str | int) else None


def _json(text: str) -> object:
    try:
        head, _, rest = text.partition("\n")
        if rest and head.endswith("}") and '"data_length"' in head:  # a Wyoming event, as it is on the wire
            event, data = (msgspec.json.decode(part, type=dict) for part in (head, rest))
            return event | {"data": msgspec.convert(event.get("data") or {}, dict) | data}
        return msgspec.json.decode(text)
    except msgspec.DecodeError as error:
        raise BadMessage(f"expected JSON or plain text ({error})") from error


def _printed(text: str) -> object:
    """What Vosk's MQTT server sends: `str` of a dictionary."""
    if len(text) > LONGEST_PRINTED:
        raise BadMessage(f"a printed dictionary may have up to {LONGEST_PRINTED} bytes: send JSON")
    try:
        with warnings.catch_warnings(action="ignore"):
            return msgspec.json.decode(msgspec.json.encode(ast.literal_eval(text)))
    except (SyntaxError, ValueError, TypeError, MemoryError, OverflowError, msgspec.MsgspecError) as error:
        raise BadMessage("expected JSON, or a printed dictionary of plain values") from error


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(DEEPEST):
        children = (part.values() if isinstance(part, dict) else part for part in level)
        level = [child for part in children for child in part if isinstance(child, dict | list)]  # type: ignore[attr-defined]
        if not level:
            return False
    return True
