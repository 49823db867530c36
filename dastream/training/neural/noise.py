"""Makes a clean dialog look like a recogniser's output."""

import random
from collections.abc import Sequence

import msgspec

from dastream.corpus.lines import Line
from dastream.words import Word

_JOINED = 0.25


def recognized(dialog: Sequence[Line], common: Sequence[str], rng: random.Random) -> list[Line]:
    """The same lines with some wrong words from `common`, and with true, loose, invented or no times.

    Each corpus gets each kind of times, so that a model cannot tell the corpus by them.
    """
    error_rate, kind = rng.choice((0.0, 0.0, 0.03, 0.08)), rng.random()
    acts = [_misheard(line.spoken_words(), error_rate, common, rng) for line in dialog]
    spoken = all(line.words for line in dialog)
    if kind < 0.5:
        acts = [[Word(word.text) for word in words] for words in acts]
    elif kind > 0.85 or not spoken:
        acts = _timed(acts, [line.speaker for line in dialog], rng)
    # Some turns come alone, as when a kiosk reports no prompts. A meeting's would be mostly backchannels.
    isolated, turn, lines = not spoken and rng.random() < 0.2, 0, []
    for index, (line, words) in enumerate(zip(dialog, acts, strict=True)):
        turn += isolated and line.speaker != dialog[index - 1].speaker
        text = " ".join(word.text for word in words)
        lines.append(Line(text, str(turn), line.speaker, line.label, words=words))
    return lines


def coarsened(dialog: Sequence[Line], asides: Sequence[str], rng: random.Random) -> dict[int, Line]:
    """The lines as other people might divide them: some asides join the same speaker's neighbouring act.

    A joined line has the index and the label of its weightier part.
    """

    def weight(line: Line) -> int:
        return asides.index(line.label) if line.label in asides else len(asides)

    lines: dict[int, Line] = {}
    for index, line in enumerate(dialog):
        last = next(reversed(lines), index)
        earlier = lines.get(last, line)
        if earlier.speaker == line.speaker and weight(earlier) != weight(line) and rng.random() < _JOINED:
            del lines[last]
            index, main = (last, earlier) if weight(earlier) > weight(line) else (index, line)
            words = earlier.words + line.words if earlier.words and line.words else None
            line = Line(f"{earlier.text} {line.text}", line.dialog, line.speaker, main.label, words=words)
        lines[index] = line
    return lines


def _misheard(words: list[Word], rate: float, common: Sequence[str], rng: random.Random) -> list[Word]:
    if not rate or len(words) < 4:  # a wrong word in a shorter act leaves nothing to go by
        return words
    heard = []
    for word in words:
        draw = rng.random() / rate
        if draw > 1:
            heard.append(word)
        elif draw > 0.5:
            heard.append(msgspec.structs.replace(word, text=rng.choice(common)))
        elif draw > 0.25:  # one word heard as two, or said twice
            middle = None if word.start is None or word.end is None else (word.start + word.end) / 2
            extra = rng.choice((word.text, rng.choice(common)))
            heard += (Word(word.text, word.start, middle), Word(extra, middle, word.end))
    return heard or words


def _timed(acts: list[list[Word]], speakers: list[str], rng: random.Random) -> list[list[Word]]:
    pace, gapless, clock, timed = rng.uniform(0.7, 1.5), rng.random() < 0.25, 0.0, []
    for index, words in enumerate(acts):
        if speakers[index] != speakers[index - 1]:
            clock += rng.lognormvariate(-0.1, 0.8)
        elif rng.random() < 0.6:
            clock += rng.expovariate(4)
        placed = []
        for position, word in enumerate(words, 1):
            lengthening = rng.uniform(1.0, 1.8) if position == len(words) else 1.0
            duration = (0.07 + 0.045 * len(word.text)) * pace * lengthening * rng.lognormvariate(0, 0.35)
            pause = rng.expovariate(7) if position > 1 and rng.random() < 0.1 else 0.0
            placed.append(Word(word.text, clock + (0 if gapless else pause), clock + pause + duration))
            clock += pause + duration
        timed.append(placed)
    return timed
