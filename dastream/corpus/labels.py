"""Maps a corpus's labels onto a model's."""

import argparse
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path

from dastream.corpus.lines import Line
from dastream.corpus.reader import read_corpus
from dastream.errors import DastreamError

OTHERS = "*"
"""In a label map, stands for each label that is neither in the map nor the model's."""
PARTIAL = "|"
"""Joins the labels of an act that is only known to have one of them."""


def read_mapped(
    path: Path, labels: Collection[str], mapping: Mapping[str, str], audio: bool = True
) -> list[Line]:
    """A corpus whose labels are all among `labels`, once mapped. Mapping to "" leaves an act unlabelled."""
    for target in mapping.values():
        if target and target not in labels:
            raise DastreamError(f"in the label map for {path}: {unknown_label(target, labels)}")

    def mapped(label: str) -> str:
        if label in mapping or label in labels:
            return mapping.get(label, label)
        if (
            len(alike := [known for known in (*mapping, *labels) if known.casefold() == label.casefold()])
            == 1
        ):
            return mapped(alike[0])
        if OTHERS in mapping:
            return mapping[OTHERS]
        raise ValueError(unknown_label(label, [*labels, *mapping]))

    return read_corpus(path, relabel=mapped, audio=audio)


def unknown_label(label: str, labels: Collection[str]) -> str:
    """Says that a label is not one of `labels`, and which it may stand for."""
    close = get_close_matches(label.lower()[:80], list(labels), n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"expected one of {', '.join(map(repr, labels))}"
    return f"unknown label {label[:80]!r}; {hint}"


def add_map_argument(parser: argparse.ArgumentParser) -> None:
    """Add `--map`, whose pairs make a label map."""
    parser.add_argument(
        "--map",
        type=_pair,
        action="append",
        default=[],
        metavar="OLD=NEW",
        help="read the label OLD as NEW; an empty NEW leaves it unlabelled, and * stands for unknown labels",
    )


def _pair(text: str) -> tuple[str, str]:
    old, equals, new = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected OLD=NEW, not {text!r}")
    return old, new
