"""The order in which a corpus's words would have reached a live tagger."""

import math
from collections.abc import Iterator, Mapping, Sequence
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


def given_words(line: Line) -> list[Word]:
    """The words of a line that is given as an act, which has at least one."""
    return line.spoken_words() or [Word(line.text, line.start, line.end)]


def _ends_turn(earlier: Word, later: Word, wait: float, interrupted: bool, new_recording: bool) -> bool:
    """Words without times end their turn when another speaker's line comes between."""
    silence = silence_between(earlier, later)
    return (new_recording and later.start is not None) or (
        interrupted if silence == -math.inf else silence >= wait
    )


def given_turns(lines: Sequence[Line], words: Mapping[int, Sequence[Word]], wait: float) -> list[list[int]]:
    """The lines of each turn that `steps` makes of given acts, from the words of one dialog's lines."""
    found: list[list[int]] = []
    running: dict[str, list[int]] = {}
    previous = None
    for index, own in words.items():
        line, turn = lines[index], running.get(lines[index].speaker)
        if not turn or _ends_turn(
            words[turn[-1]][-1], own[0], wait, turn[-1] != previous, line.audio != lines[turn[-1]].audio
        ):
            running[line.speaker] = []
            found.append(running[line.speaker])
        running[line.speaker].append(previous := index)
    return found


def steps(lines: Sequence[Line], dialog: Sequence[int], wait: float, given: bool) -> list[Step]:
    """One dialog's words by their end times, with the turn ends that silence forces.

    Words without times keep their place. A speaker's next recording starts a turn, after all that came
    before. With `given` boundaries a turn ends only where a line does.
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
        words = given_words(line) if given else line.spoken_words()
        for position, word in enumerate(words, 1):
            earliest = -math.inf  # a speaker's words keep their order, whatever their times say
            if (before := latest.get(line.speaker)) and before.word:
                earliest, new_recording = before.time, line.audio != lines[before.line].audio
                if new_recording and word.start is not None:
                    shift = max(shift, clock + wait - word.start)
                over = _ends_turn(before.word, word, wait, found[-1] is not before, new_recording)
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
        words: dict[int, list[Word]] = {}
        for _, speaker, word, index, last in steps(lines, dialog, wait, given):
            if word is None:
                turn = running.pop(speaker)
                turn.tokens.append(scene.closing(speaker, previous[speaker], wait))
                scene.add_act(speaker, labels[index], words[index])
                yield turn
                continue
            turn = running.get(speaker) or running.setdefault(speaker, Turn(speaker, [], []))
            turn.tokens.append(scene.token(speaker, word, previous.get(speaker), last if given else None))
            turn.lines.append(index)
            scene.add_word(speaker, word)
            previous[speaker] = word
            words.setdefault(index, []).append(word)
            if len(turn.lines) > COMMIT_AFTER and turn.lines[-COMMIT_AFTER - 1] != turn.lines[-COMMIT_AFTER]:
                done = turn.lines[-COMMIT_AFTER - 1]
                scene.add_act(speaker, labels[done], words[done])
