"""Reads the model-written, model-labelled dialogs in `dialogs/`.

Two speakers take turns line by line, and an empty line ends a dialog. Each act follows its label's code, and
several codes mean "any of these":

    # a comment
    G good morning | W what can i do for you
    F um | SO let's try the early train

Every tenth dialog of a file is held out for the dev split.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

from dastream.corpus.lines import Line
from dastream.words import split
from tools.corpora.acts import LABELS, Act, either
from tools.corpora.sentences import evident_label
from tools.corpora.spelling import vary

DIALOGS = Path(__file__).parent / "dialogs"
CODES = dict(zip("SOQWYNBFDRGTZ", LABELS, strict=True))

_ACT = re.compile(rf"([{''.join(CODES)}]+) ([^|]+)")


def dialog_lines(folder: Path, part: str, random: Random) -> Iterator[Line]:
    """The acts of the `train` or `dev` split of one language's folder."""
    for path in sorted(folder.glob("*.txt")):
        text = re.sub(r"(?m)^#.*\n", "", path.read_text(encoding="utf-8"))
        for number, dialog in enumerate(re.split(r"\n\n+", text.strip()), 1):
            if (number % 10 == 0) != (part == "dev"):
                continue
            for index, turn in enumerate(dialog.splitlines()):
                for act in turn.split(" | "):
                    yield _act(act, path, random).line(f"{path.stem}-{number}", "ab"[index % 2])


def _act(written: str, path: Path, random: Random) -> Act:
    if not (match := _ACT.fullmatch(written)):
        raise ValueError(f"{path}: not a code and words: {written!r}")
    label, text = either(*(CODES[code] for code in match[1])), match[2]
    if path.parent.name != "en":
        return Act(split(text), label)
    if label in ("statement", "order") and evident_label(text) == "statement|order":
        label = "statement|order"  # "let me see" is open in all other corpora
    return Act(vary(split(text), random), label)
