"""What profiles are fitted to: runs of tokens with their true labels. They suit any model."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import msgspec

from dastream.corpus.lines import Line, bare, is_list
from dastream.offline import tag_lines
from dastream.tagging.model import Model
from dastream.tagging.profile import Example
from dastream.tagging.scene import END, Token
from dastream.tagging.schedule import dialogs, turns
from dastream.terminal import progress


class Passage(msgspec.Struct, frozen=True):
    """One speaker's turn, or part of one."""

    tokens: list[Token]
    labels: list[str | None]
    """One for each word; null where unknown."""
    ends: list[bool | None]
    """Whether each word ends an act; null where unknown."""
    continues: bool = False
    """It is the same speaker's next turn after the passage before it."""


def corpus_passages(lines: Sequence[Line], model: Model) -> dict[str, list[Passage]]:
    """Each speaker's turns, in which the context is what `model` makes of the others' acts."""
    lines = [line for line in map(bare, _lists_apart(lines)) if line.spoken_words()]
    context = [""] * len(lines)
    if (model.encoder or "context" in model.groups) and _has_exchanges(lines):
        acts = tag_lines(lines, model, given_segments=True, prosody=False)
        context = [act.label for act in progress(acts, "Tagging", len(lines))]
    found: dict[str, list[Passage]] = {}
    last_dialog: dict[str, str] = {}
    for speaker, tokens, owners in turns(lines, context, model.wait, given=not model.finds_acts):
        dialog = lines[owners[0]].dialog
        labels = [lines[index].label for index in owners]
        ends: list[bool | None] = [this != following for this, following in pairwise([*owners, None])]
        found.setdefault(speaker, []).append(
            Passage(tokens, labels, ends, last_dialog.get(speaker) == dialog)
        )
        last_dialog[speaker] = dialog
    return found


def as_heard(example: Example) -> Passage:
    """A corrected act between its unlabelled neighbours."""
    first, count = example.first, len(example.words)
    words = sum(token.word != END for token in example.tokens)
    labels: list[str | None] = [None] * words
    ends: list[bool | None] = [None] * words
    labels[first : first + count] = [example.label] * count
    ends[first : first + count] = [False] * (count - 1) + [True]
    if first:
        ends[first - 1] = True
    return Passage(example.tokens, labels, ends)


def on_its_own(example: Example) -> Passage:
    """A corrected act as a whole turn, without timing or context."""
    tokens = [Token(token.word) for token in example.tokens[example.first :][: len(example.words)]]
    return as_heard(msgspec.structs.replace(example, tokens=[*tokens, Token(END)], first=0))


def _has_exchanges(lines: Sequence[Line]) -> bool:
    return len({(line.dialog, line.speaker) for line in lines}) > len({line.dialog for line in lines})


def _lists_apart(lines: Sequence[Line]) -> Iterator[Line]:
    """The lines, with each one of a list of examples in a dialog of its own."""
    for number, dialog in enumerate(dialogs(lines).values()):
        members = [lines[index] for index in dialog]
        apart = is_list(members)
        for place, line in enumerate(members):
            yield msgspec.structs.replace(line, dialog=f"{number}/{place * apart}")
