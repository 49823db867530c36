"""Vosk's results. Word times count the audio that the recogniser has been fed."""

from typing import Any

import msgspec

from dastream.inputs import Transcript
from dastream.transcripts.formats.common import Memory, TimedWord, timed, transcript


class _Final(msgspec.Struct):
    text: str
    result: list[TimedWord] | None = None


class _Partial(msgspec.Struct):
    partial: str
    partial_result: list[TimedWord] | None = None


class _Alternatives(msgspec.Struct):
    alternatives: list[_Final]


def read(payload: dict[str, Any], memory: Memory) -> list[Transcript]:
    """A partial, or a final: the best of its alternatives, if it has some."""
    if "partial" in payload:
        partial = msgspec.convert(payload, _Partial)
        return [transcript(partial.partial, timed(partial.partial_result), final=False)]
    if "alternatives" in payload:
        best = next(iter(msgspec.convert(payload, _Alternatives).alternatives), _Final(""))
    else:
        best = msgspec.convert(payload, _Final)
    return [transcript(best.text, timed(best.result))]
