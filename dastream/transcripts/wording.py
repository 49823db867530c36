"""The words of a transcript, with times that can be relied on or none."""

from dastream.inputs import Transcript
from dastream.words import Word, normalise, split, spoken, spread

_LATEST = 1e10  # seconds: Unix time is welcome
_SLOWEST = 30.0  # seconds a word, on average; slower times are in another unit


def words_of(transcript: Transcript) -> list[Word]:
    """The words in the text's own spelling. Either all have times, in order, or none has."""
    if not transcript.words:
        return split(transcript.text)
    given, pieces = transcript.words, transcript.text.split()
    if len(pieces) != len(given):
        given = spoken([part for word in given for part in _parts(word)])
        pieces = [word.text for word in split(transcript.text)]
    if len(pieces) != len(given):  # such as "14" for "one four"
        pieces = [word.text for word in given]
    words, reached = [], -_LATEST
    for word, piece in zip(given, pieces, strict=True):
        start, end = word.start, word.end
        if start is None or end is None or not (-_LATEST < start < _LATEST and -_LATEST < end < _LATEST):
            return split(transcript.text or " ".join(pieces))
        text = piece if piece == word.text or normalise(piece) == normalise(word.text) else word.text
        if start < reached or end < start or text != word.text:
            start = max(start, reached)
            word = Word(text, start, max(end, start), word.estimated)
        words.append(word)
        reached = start
    if not words:
        return words
    assert words[0].start is not None and words[-1].end is not None
    if not 0 < words[-1].end - words[0].start < _SLOWEST * len(words):
        return split(transcript.text or " ".join(pieces))
    return spoken(words)


def _parts(word: Word) -> list[Word]:
    """A phrase that a recogniser times as one, such as "thank you", as words."""
    if " " not in word.text or word.start is None or word.end is None:
        return [word]
    return spread(split(word.text), word.start, word.end)
