"""Dialogs drawn from the model-written, model-labelled examples."""

from collections.abc import Iterator
from itertools import count
from random import Random

from dastream.corpus.lines import Line
from dastream.words import split
from tools.corpora.acts import Act
from tools.corpora.spelling import vary
from tools.corpora.templates import EXAMPLES, Grammar, read_sections

ACTS = {"train": 48_000, "dev": 3_000}


def written_lines(language: str, part: str, random: Random, acts: int | None = None) -> Iterator[Line]:
    """Whole dialogs of the `train` or `dev` split, until there are enough acts."""
    grammar = Grammar(read_sections(EXAMPLES / language), part, random)
    left = acts or ACTS[part]
    for number in count():
        for speaker, label, text in grammar.dialog():
            words = vary(split(text), random) if language == "en" else split(text)
            yield Act(words, label).line(f"written-{part}-{number}", "ab"[speaker])
            left -= 1
        if left <= 0:
            return
