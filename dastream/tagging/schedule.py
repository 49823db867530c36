"""The order in which a corpus's words would have reached a live tagger."""

import math
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from dastream.corpus.lines import Line
from dastream.tagging.scene import Scene, Token, silence_between
from dastream.tagging.stream import COMMIT_AFTER
from dastream.words import Word


class Step(NamedTuple):
    """A word becomes final, or a turn ends."""

    time: float
    speaker: str
    word: Word | None
    """None at a turn's end."""
    line: int
    last: bool
    """The word is its line's last."""


class Turn(NamedTuple):
    """One speaker's run of words as the tagger would see it: what trainers learn from."""

    speaker: str
    tokens: list[Token]
    """Ends with the closing token."""
    lines: list[int]
    """The line of each word."""


def dialogs(lines: Sequence[Line]) -> dict[str, list[int]]:
    """The indices of each dialog's lines."""
    found: dict[str, list[int]] = {}
    for index, line in enumerate(lines):
        found.setdefault(line.dialog, []).append(index)
    return found


def steps(lines: Sequence[Line], dialog: Sequence[int], wait: float, given: bool) -> list[Step]:
    """One dialog's words by their end times, with the turn ends that silence forces.

    Words without times keep their place, and their turn ends when another speaker's line comes. A speaker's
    next recording starts a turn, after all that came before. With `given` boundaries a turn ends only where
    a line does, and even a line without words has a step.
    """
    found: list[Step] = []
    latest: dict[str, Step] = {}
    clock, shift = -math.inf, 0.0

    def end_turn(step: Step) -> float:
        time = step.time + (wait if step.word and step.word.end is not None else 0)
        found.append(step._replace(time=time, word=None))
        return time

    for index in dialog:
        line = lines[index]
        words = line.spoken_words() or ([Word(line.text, line.start, line.end)] if given else [])
        for position, word in enumerate(words, 1):
            earliest = -math.inf  # a speaker's words keep their order, whatever their times say
            if (before := latest.get(line.speaker)) and before.word:
                earliest, silence = before.time, silence_between(before.word, word)
                over = found[-1] is not before if silence == -math.inf else silence >= wait
                if line.audio != lines[before.line].audio and word.start is not None:
                    over, shift = True, max(shift, clock + wait - word.start)
                if over and (before.last or not given):
                    earliest = end_turn(before)
            time = max(earliest, clock if word.end is None else word.end + shift)
            clock = max(clock, time)
            latest[line.speaker] = Step(time, line.speaker, word, index, position == len(words))
            found.append(latest[line.speaker])
    for step in latest.values():
        end_turn(step)
    return sorted(found, key=attrgetter("time", "line"))


def turns(lines: Sequence[Line], labels: Sequence[str], wait: float, given: bool) -> Iterator[Turn]:
    """The turns of a corpus, in the order that they end. `labels` are what others saw each line as."""
    for dialog in dialogs(lines).values():
        scene = Scene()
        running: dict[str, Turn] = {}
        previous: dict[str, Word] = {}
        for _, speaker, word, index, last in steps(lines, dialog, wait, given):
            if word is None:
                turn = running.pop(speaker)
                turn.tokens.append(scene.closing(speaker, previous[speaker], wait))
                scene.add_act(speaker, labels[index])
                yield turn
                continue
            turn = running.get(speaker) or running.setdefault(speaker, Turn(speaker, [], []))
            turn.tokens.append(scene.token(speaker, word, previous.get(speaker), last if given else None))
            turn.lines.append(index)
            scene.add_word(speaker, word)
            previous[speaker] = word
            if len(turn.lines) > COMMIT_AFTER and turn.lines[-COMMIT_AFTER - 1] != turn.lines[-COMMIT_AFTER]:
                scene.add_act(speaker, labels[turn.lines[-COMMIT_AFTER - 1]])
