"""The kiosk labels, and an act while it is being edited."""

from collections.abc import Sequence
from dataclasses import dataclass

from dastream.corpus.lines import Line
from dastream.words import Word, normalise

LABELS = (
    "statement",
    "order",
    "yes_no_question",
    "other_question",
    "yes",
    "no",
    "backchannel",
    "floor",
    "disruption",
    "repeat_request",
    "greeting",
    "thanks",
    "goodbye",
)
ANY_QUESTION = "yes_no_question|other_question"


@dataclass(slots=True)
class Act:
    """Words with the source's punctuation, and their label: one, several joined by `|`, or None."""

    words: list[Word]
    label: str | None

    def line(self, dialog: str, speaker: str) -> Line:
        """The act in the corpus format, with word times if it has them."""
        start, end = self.words[0].start, self.words[-1].end
        text = " ".join(word.text for word in self.words)
        return Line(text, dialog, speaker, self.label, start, end, None if start is None else self.words)


def plain(words: Sequence[Word]) -> str:
    """The words as the rules match them: lower case, no punctuation, one space between two words."""
    return " ".join(normalise(word.text) for word in words)


def either(*labels: str) -> str:
    """The partial label that allows all of these."""
    allowed = {part for label in labels for part in label.split("|")}
    return "|".join(sorted(allowed, key=LABELS.index))
