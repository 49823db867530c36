"""Edits an English source's acts to the kiosk convention."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from random import Random

from dastream.corpus.lines import Line
from dastream.words import Word
from tools.corpora.acts import ANY_QUESTION, Act, either, plain
from tools.corpora.formulas import formula_act, peel
from tools.corpora.sentences import sentences
from tools.corpora.spelling import vary

ANSWER_WITHIN = 3.0
"""Seconds after a question's end in which a reply counts as its answer."""
JOIN_WITHIN = 0.5
"""Seconds of pause up to which two fillers in a row are one act."""

_FOR_CONFIRMATION = re.compile(r"\b(?:confirm\w*|verify)\b")
_REPEATED = re.compile(r"(?:what|huh|(?:i'm )?sorry|excuse me|what's that|hmm)")


@dataclass(slots=True)
class Reading:
    """One act of a source, and what the source knows about it."""

    dialog: str
    speaker: str
    words: list[Word]
    label: Callable[[str, list[Word]], str | None]
    """Labels a sentence of the act that is no formula, given its plain text and its words."""
    agrees: bool | None = None
    """It accepts something (True), or only listens (False)."""
    question: bool = False
    """It is a question even if no mark shows that."""
    stalls: bool = False
    """It only takes or holds the turn."""


def convert(readings: Iterable[Reading], random: Random) -> Iterator[Line]:
    """The source's dialogs as kiosk acts, in recognisers' spelling."""
    for dialog, group in groupby(readings, key=lambda reading: reading.dialog):
        spoken = _dialog(list(group))
        spoken.sort(key=lambda pair: pair[1].words[0].start or 0)
        for speaker, act in spoken:
            yield Act(vary(act.words, random), act.label).line(dialog, speaker)


def _dialog(readings: list[Reading]) -> list[tuple[str, Act]]:
    spoken: list[tuple[str, Act]] = []
    latest: dict[str, Act] = {}
    question: tuple[str, float | None] | None = None
    answered: set[str] = set()
    for reading in readings:
        speaker = reading.speaker
        for sentence in sentences(reading.words) if reading.words else ():
            pieces = peel(sentence)
            for kind, words in pieces:
                asked = question is not None and question[0] != speaker and speaker not in answered
                asked = asked and question is not None and _near(question[1], words, ANSWER_WITHIN)
                act = _act(reading, kind, words, asked=asked, alone=len(pieces) == 1)
                if act.label != "floor" and kind != "heard":
                    answered.add(speaker)
                if _wants_yes_or_no(act):
                    question, answered = (speaker, words[-1].end), set()
                elif kind is None and (act.label == "other_question" or words[-1].end is None):
                    question = None
                if _continues(latest.get(speaker), act, spoken[-1][1] if spoken else None):
                    latest[speaker].words += words
                else:
                    latest[speaker] = act
                    spoken.append((speaker, act))
    return spoken


def _act(reading: Reading, kind: str | None, words: list[Word], *, asked: bool, alone: bool) -> Act:
    text = plain(words)
    questioning = words[-1].text.endswith("?") or (reading.question and alone)
    if questioning and kind != "repeat" and _REPEATED.fullmatch(text):
        certain = "sorry" in text or reading.label(text, words) == "repeat_request"
        return Act(words, "repeat_request" if certain else either(ANY_QUESTION, "repeat_request"))
    if kind is None:
        return Act(words, reading.label(text, words))
    if questioning and kind in ("okay", "yes", "no", "sure", "praise", "correct", "remark"):
        return Act(words, "yes_no_question")
    if reading.stalls and kind in ("yes", "hum") and not asked:
        return Act(words, "backchannel|floor")
    return formula_act(kind, words, asked=asked, agrees=reading.agrees)


def _wants_yes_or_no(act: Act) -> bool:
    if act.label == "order":
        return bool(_FOR_CONFIRMATION.search(plain(act.words)))
    return act.label == "yes_no_question" and len(act.words) > 1


def _continues(earlier: Act | None, act: Act, previous: Act | None) -> bool:
    """Whether the act is the rest of the speaker's last one: "um | so", "no | thanks", "yes | please"."""
    if earlier is None or not _near(earlier.words[-1].end, act.words, JOIN_WITHIN):
        return False
    last, first = earlier.words[-1].start, act.words[0].start
    # Without times, only neighbours join. With them, MRDA has a few acts that overlap their speaker's last.
    follows = earlier is previous if last is None or first is None else first >= last
    if not follows:
        return False
    if earlier.label == act.label == "floor":
        return True
    joined = plain(earlier.words + act.words) if len(act.words) <= 2 and len(earlier.words) == 1 else ""
    return joined in ("no thanks", "no thank you", "yes please", "yeah please", "sure please")


def _near(end: float | None, words: list[Word], seconds: float) -> bool:
    return end is None or words[0].start is None or words[0].start - end < seconds
