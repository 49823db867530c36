"""Reads and expands the written examples.

A language's folder of text files is one grammar, and `[dialog]` is where it starts:

    # a comment
    [city]                      a section; each line below it is a frame, and one is drawn
    Leeds | York                several frames on one line
    3* London                   a frame that is drawn three times as often
    [ask: yes_no_question]      what a section with a label yields is one act, unless it is inside an act
    is it (direct|late|)        alternatives, here with an empty one; they may nest
    does it stop in $city       a frame of another section
    $verb.1 $verb.2             fields of one frame "print;the ticket", the same frame all through an act
    $ask / $answer              the other speaker takes over

In labelled sections of 30 frames or more, every eighth unweighted frame is held out for the dev split.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random

EXAMPLES = Path(__file__).parent / "examples"

_HEADER = re.compile(r"\[(\w+)(?:: ([\w|]+))?\]")
_FRAME = re.compile(r"(?:(\d+)\* )?(.*)")
_CHOICE = re.compile(r"\(([^()]*)\)")
_REFERENCE = re.compile(r"\$([a-z_]+)(?:\.(\d))?")


@dataclass
class Section:
    """Frames that can stand for one another; a frame with a weight is there that many times."""

    label: str | None
    frames: list[str] = field(default_factory=list)

    def frames_of(self, split: str) -> list[str]:
        """The frames that the `train` or `dev` split may use."""
        if self.label is None or len(set(self.frames)) < 30:
            return self.frames
        held_out = [frame for frame in self.frames if self.frames.count(frame) == 1][4::8]
        return [frame for frame in self.frames if (frame in held_out) == (split == "dev")]


@cache
def read_sections(folder: Path) -> dict[str, Section]:
    """The sections of all of a folder's files, by name."""
    sections: dict[str, Section] = {}
    for path in sorted(folder.glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if header := _HEADER.fullmatch(line):
                if header[1] in sections:
                    raise ValueError(f"{path}: a second section named {header[1]}")
                section = sections[header[1]] = Section(header[2])
            elif line and not line.startswith("#"):
                for weight, frame in (_FRAME.findall(text)[0] for text in line.split(" | ")):
                    section.frames += [frame] * int(weight or 1)
    return sections


class Grammar:
    """Draws dialogs from the frames of one split."""

    def __init__(self, sections: dict[str, Section], split: str, random: Random) -> None:
        self._labels = {name: section.label for name, section in sections.items()}
        self._frames = {name: section.frames_of(split) for name, section in sections.items()}
        self._random = random

    def dialog(self) -> list[tuple[int, str, str]]:
        """A dialog's acts: the speaker (0 or 1), the label and the text."""
        acts, speaker = [], 0
        for token in self._tokens("dialog"):
            if token is None:
                speaker = 1 - speaker
            else:
                acts.append((speaker, *token))
        return acts

    def _tokens(self, name: str) -> list[tuple[str, str] | None]:
        """Labelled acts, and None where the speaker changes."""
        frame = self._draw(name)
        if label := self._labels[name]:
            return [(label, " ".join(self._text(frame, {}).split()))]
        tokens: list[tuple[str, str] | None] = []
        for piece in frame.split():
            if piece != "/" and not piece.startswith("$"):
                raise ValueError(f"[{name}] has words outside any act: {frame}")
            tokens += [None] if piece == "/" else self._tokens(piece[1:])
        return tokens

    def _text(self, frame: str, rows: dict[str, list[str]]) -> str:
        def fill(reference: re.Match[str]) -> str:
            name, column = reference.groups()
            if column is None:
                return self._text(self._draw(name), rows)
            if name not in rows:
                rows[name] = self._draw(name).split(";")
            return self._text(rows[name][int(column) - 1], rows)

        return _REFERENCE.sub(fill, frame)

    def _draw(self, name: str) -> str:
        """One of a section's frames, with its alternatives decided."""
        frame, left = self._random.choice(self._frames[name]), 1
        while left:
            frame, left = _CHOICE.subn(lambda choice: self._random.choice(choice[1].split("|")), frame)
        return frame
