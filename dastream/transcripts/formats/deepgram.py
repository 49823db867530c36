"""Deepgram's live messages, versions 1 and 2. Times count from the stream's start."""

from typing import Any

import msgspec

from dastream.inputs import Transcript
from dastream.transcripts.formats.common import Memory, TimedWord, timed, transcript
from dastream.words import Word

TYPES = frozenset({"Results", "UtteranceEnd", "SpeechStarted", "Metadata", "TurnInfo", "Connected"})


class _Word(TimedWord):
    punctuated_word: str | None = None


class _Alternative(msgspec.Struct):
    transcript: str
    words: list[_Word] | None = None


class _Channel(msgspec.Struct):
    alternatives: list[_Alternative]


class _Results(msgspec.Struct):
    channel: _Channel
    is_final: bool | None = None
    speech_final: bool | None = None
    from_finalize: bool | None = None


class _TurnInfo(msgspec.Struct):
    event: str
    transcript: str
    words: list[TimedWord] | None = None
    request_id: str | None = None
    turn_index: int = 0


def read(payload: dict[str, Any], memory: Memory) -> list[Transcript]:
    """`is_final` makes words final, and only `speech_final` or `UtteranceEnd` ends their utterance."""
    match payload.get("type", "Results"):
        case "Results":
            results = msgspec.convert(payload, _Results)
            best = next(iter(results.channel.alternatives), _Alternative(""))
            words = [
                Word(word.punctuated_word or word.word, word.start, word.end) for word in best.words or ()
            ]
            ends = results.from_finalize or results.speech_final
            return [transcript(best.transcript, words, final=results.is_final is not False, ends=ends)]
        case "UtteranceEnd":
            return [transcript("")]
        case "TurnInfo":
            turn = msgspec.convert(payload, _TurnInfo)
            id = turn.request_id and f"{turn.request_id}-{turn.turn_index}"
            return [transcript(turn.transcript, timed(turn.words), final=turn.event == "EndOfTurn", id=id)]
    return []
