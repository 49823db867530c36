"""The corpus format: JSON Lines, one act a line, in dialog order."""

from collections.abc import Sequence
from itertools import pairwise

import msgspec

from dastream.words import Word, normalise, split, spoken, spread


class Line(msgspec.Struct, omit_defaults=True):
    """One act of a corpus."""

    text: str
    dialog: str = ""
    speaker: str = ""
    label: str | None = None
    """Null is input like any other, but not scored."""
    start: float | None = None
    """Seconds into the dialog, and into `audio`."""
    end: float | None = None
    words: list[Word] | None = None
    audio: str | None = None
    """In the file, relative to the corpus; once read, a path that opens."""

    def spoken_words(self) -> list[Word]:
        """The words that the tagger gets, with the best times that the line has."""
        if self.words:
            return spoken(self.words)
        if self.start is None or self.end is None:
            return split(self.text)
        return spread(split(self.text), self.start, self.end)


def bare(line: Line) -> Line:
    """The line without case and punctuation, which give its label away."""
    words = line.words and [
        Word(text, word.start, word.end, word.estimated)
        for word in line.words
        if (text := normalise(word.text))
    ]
    text = " ".join(filter(None, map(normalise, line.text.split())))
    return Line(text, line.dialog, line.speaker, line.label, line.start, line.end, words, line.audio)


def line_of(words: Sequence[Word], dialog: str, speaker: str, label: str | None) -> Line:
    """The line of at least one word. It lists the words only if all their times are true ones."""
    start, end = words[0].start, words[-1].end
    timed = all(word.start is not None and word.end is not None and not word.estimated for word in words)
    text = " ".join(word.text for word in words)
    return Line(text, dialog, speaker, label, start, end, list(words) if timed else None)


def is_list(dialog: Sequence[Line]) -> bool:
    """Whether a dialog's lines are examples, perhaps sorted by label: untimed, and hardly taking turns."""
    changes = sum(a.speaker != b.speaker for a, b in pairwise(dialog))
    return changes <= len(dialog) // 10 and all(line.end is None and not line.words for line in dialog)
