"""The corpus format: JSON Lines, one act a line, in dialog order."""

import msgspec

from dastream.words import Word, split, spoken, spread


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
