"""Hermes, as Rhasspy and Snips speak it. Word times count from the utterance's start."""

from typing import Any

import msgspec

from dastream.inputs import EndDialog, PromptEnded, PromptStarted, StartDialog, Transcript
from dastream.transcripts.formats.common import Memory, transcript
from dastream.words import Word


class _Time(msgspec.Struct):
    start: float
    end: float


class _Token(msgspec.Struct):
    value: str
    time: _Time | None = None


class _Captured(msgspec.Struct, rename="camel"):
    text: str
    session_id: str | None = None
    asr_tokens: list[list[_Token]] | None = None
    tokens: list[_Token] | None = None


class _Say(msgspec.Struct):
    text: str
    id: str | None = None


class _Named(msgspec.Struct, rename="camel"):
    id: str | None = None
    session_id: str | None = None


def read(payload: dict[str, Any], memory: Memory, final: bool = True) -> list[Transcript]:
    """`asr/textCaptured`."""
    said = msgspec.convert(payload, _Captured)
    tokens = (said.asr_tokens[0] if said.asr_tokens else said.tokens) or []
    words = [Word(token.value, token.time.start, token.time.end) for token in tokens if token.time]
    if len(words) < len(tokens) or not words:
        return [transcript(said.text, final=final)]
    # A session can hold two of "yes", so only together with the times does its id mark a repeat.
    return [transcript(said.text, words, final=final, id=said.session_id or None)]


def read_partial(payload: dict[str, Any], memory: Memory) -> list[Transcript]:
    """`asr/partialTextCaptured`."""
    return read(payload, memory, final=False)


def read_say(payload: dict[str, Any], memory: Memory) -> list[PromptStarted]:
    """`tts/say`."""
    say = msgspec.convert(payload, _Say)
    return [PromptStarted(say.text, say.id or None)]


def read_said(payload: dict[str, Any], memory: Memory) -> list[PromptEnded]:
    """`tts/sayFinished`."""
    return [PromptEnded(msgspec.convert(payload, _Named).id or None)]


def read_session_started(payload: dict[str, Any], memory: Memory) -> list[StartDialog]:
    """`dialogueManager/sessionStarted`."""
    return [StartDialog(msgspec.convert(payload, _Named).session_id)]


def read_session_ended(payload: dict[str, Any], memory: Memory) -> list[EndDialog]:
    """`dialogueManager/sessionEnded`."""
    return [EndDialog()]
