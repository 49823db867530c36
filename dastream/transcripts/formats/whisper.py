"""Whisper's result for one clip, hosted or open source. Times count from the clip's start."""

import re
from typing import Any

import msgspec

from dastream.inputs import Transcript
from dastream.transcripts.formats.common import Memory, TimedWord, timed, transcript
from dastream.words import Word, split, spread

SOUND = re.compile(r"\s*[(\[*][^()\[\]*]*[)\]*]\W*")  # such as "(upbeat music)"


class _Segment(msgspec.Struct):
    text: str
    start: float
    end: float
    words: list[TimedWord] | None = None
    no_speech_prob: float = 0.0
    avg_logprob: float = 0.0

    def is_speech(self) -> bool:
        """By the rule that Whisper's own package uses."""
        return not (self.no_speech_prob > 0.6 and self.avg_logprob < -1) and not SOUND.fullmatch(self.text)


class _Result(msgspec.Struct):
    text: str = ""
    segments: list[_Segment] | None = None
    words: list[TimedWord] | None = None


def read(payload: dict[str, Any], memory: Memory) -> list[Transcript]:
    """One final, without the segments that Whisper takes for silence or noise."""
    result = msgspec.convert(payload, _Result)
    words = timed(result.words)
    if not result.segments:
        return [transcript("") if SOUND.fullmatch(result.text) else transcript(result.text, words)]
    speech = [segment for segment in result.segments if segment.is_speech()]
    if not words:
        words = [word for segment in speech for word in _words(segment)]
    elif len(speech) < len(result.segments):
        words = _within(words, speech)
    return [transcript(" ".join(segment.text.strip() for segment in speech), words)]


def _words(segment: _Segment) -> list[Word]:
    return timed(segment.words) or spread(split(segment.text), segment.start, segment.end)


def _within(words: list[Word], segments: list[_Segment]) -> list[Word]:
    kept, ahead = [], segments[::-1]
    for word in words:
        middle = ((word.start or 0) + (word.end or 0)) / 2
        while ahead and ahead[-1].end < middle:
            ahead.pop()
        if ahead and ahead[-1].start <= middle:
            kept.append(word)
    return kept
