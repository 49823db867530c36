"""Words as a recogniser spells them, and as the models see them."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter

import msgspec


class Word(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """One word in the recogniser's own spelling. In JSON it is `[text, start, end]`."""

    text: str
    start: float | None = None
    """Seconds, on a clock that the holder of the word names."""
    end: float | None = None
    estimated: bool = False
    """The times are a guess: good enough to find the word's pitch, not to measure a pause."""


_NOT_SPOKEN = re.compile(r"[^\w'-]|^[\W_]+|_")
_text = attrgetter("text")


@lru_cache(maxsize=16_384)
def normalise(text: str) -> str:
    """The word without case or punctuation; empty if it is nothing else.

    Apostrophes and hyphens stay: "we'll" is not "well", and meeting corpora write a cut-off word as "wh-".
    """
    folded = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    return _NOT_SPOKEN.sub("", folded).strip("'").lstrip("-")


def split(text: str) -> list[Word]:
    """The untimed words of a text."""
    return spoken([Word(piece) for piece in text.split()])


def spoken(words: list[Word]) -> list[Word]:
    """The words, with each piece of bare punctuation joined to its neighbour."""
    if all(map(normalise, map(_text, words))):
        return words
    kept: list[Word] = []
    opening = ""
    for word in words:
        if normalise(word.text):
            kept.append(msgspec.structs.replace(word, text=opening + word.text) if opening else word)
            opening = ""
        elif kept:
            kept[-1] = msgspec.structs.replace(kept[-1], text=f"{kept[-1].text} {word.text}".rstrip())
        elif word.text.strip():
            opening += word.text + " "
    return kept


def spread(words: Sequence[Word], start: float, end: float) -> list[Word]:
    """The words with estimated times that share out `start` to `end` by their length."""
    sizes = [len(normalise(word.text)) + 2 for word in words]
    total, done, placed = sum(sizes), 0, []
    for word, size in zip(words, sizes, strict=True):
        first = start + (end - start) * done / total
        done += size
        placed.append(Word(word.text, first, end - (end - start) * (total - done) / total, estimated=True))
    return placed
