"""What the readers share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from dastream.inputs import Transcript
from dastream.words import Word

_NOT_A_WORD = re.compile(r"\[[\w ]{1,30}\]|<\w{1,30}>")


@dataclass(slots=True)
class Memory:
    """The utterance in progress, for formats whose messages do not stand alone."""

    text: str = ""
    segment: int | None = None
    partial: Transcript | None = None


class TimedWord(msgspec.Struct):
    """A word as most recognisers write it."""

    word: str
    start: float | None = None
    end: float | None = None


def transcript(
    text: str,
    words: Iterable[Word] = (),
    *,
    final: bool = True,
    ends: bool | None = None,
    id: str | None = None,
) -> Transcript:
    """A transcript without a recogniser's marks for what is no word, such as `[unk]` or `[BLANK_AUDIO]`."""
    kept = [word for word in words if not _NOT_A_WORD.fullmatch(word.text)]
    return Transcript(_NOT_A_WORD.sub("", text).strip(), final, kept or None, id, ends)


def timed(words: Iterable[TimedWord] | None) -> list[Word]:
    """Our words for theirs."""
    return [Word(word.word.strip(), word.start, word.end) for word in words or ()]
