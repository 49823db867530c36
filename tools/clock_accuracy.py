"""Measures how near to their true end acts are placed, when the recogniser has its own clock and comes late.

    python tools/clock_accuracy.py ../shared/data/{acted-english/train.jsonl.gz,bank-call/acts.jsonl}

Each recording goes through the real voice detector. Its reference words are sent as a recogniser would send
them: a partial after every word and a final after each utterance, on each of several clocks.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from dastream.alignment.clock import Clock
from dastream.alignment.track import Track
from dastream.audio.channel import Channel
from dastream.audio.files import read_audio
from dastream.corpus.lines import Line
from dastream.corpus.reader import read_corpus
from dastream.evaluation.tables import Table, print_tables
from dastream.inputs import SAMPLE_RATE
from dastream.settings import Settings
from dastream.words import Word

ORIGINS = ("stream", "stream that drifts and jumps", "segment", "utterance", "no times")
DELAYS = ("steady", "erratic")
BLOCK = 480
PAUSE = 0.4  # seconds between lines that end an utterance


class Message(NamedTuple):
    """A transcript, and the truth about it."""

    arrival: float
    speaker: str
    words: list[Word]
    final: bool
    ends: dict[int, float]
    """The true end of each act, by the index of its last word."""


def utterances(lines: Sequence[Line]) -> list[list[Line]]:
    """One speaker's lines with no pause between them are one utterance."""
    found: list[list[Line]] = []
    for line in lines:
        if found and found[-1][-1].speaker == line.speaker and line.start - found[-1][-1].end < PAUSE:
            found[-1].append(line)
        else:
            found.append([line])
    return found


def messages(lines: Sequence[Line], origin: str, delays: str, rng: random.Random) -> Iterator[Message]:
    """A recogniser's output, in order. A steady delay is drawn once, an erratic one for each utterance."""
    delay, zero, rate = rng.uniform(0, 3), rng.uniform(-1000, 0), 1.0
    arrival = previous = 0.0
    for utterance in utterances(lines):
        words = [word for line in utterance for word in line.words]
        if delays == "erratic":
            delay = rng.uniform(0, 3)
        if origin == "utterance":
            zero = words[0].start - rng.uniform(0, 1)
        elif origin == "segment":
            zero = min(previous + 0.3, words[0].start)
        elif "jumps" in origin:
            rate = 1.001
            zero += rng.choice([-600, -2, 2, 600]) * (rng.random() < 0.1)
        previous = words[-1].end
        told = [
            Word(w.text)
            if origin == "no times"
            else Word(w.text, (w.start - zero) * rate, (w.end - zero) * rate)
            for w in words
        ]
        ends, count = {}, 0
        for line in utterance:
            count += len(line.words)
            ends[count - 1] = line.words[-1].end
        for count, word in enumerate(words, 1):
            arrival = max(arrival, word.end + delay)
            yield Message(arrival, utterance[0].speaker, told[:count], count == len(words), ends)


def measure(
    lines: Sequence[Line], channel: Channel, times: Iterator[float], partials: bool, seed: int
) -> Counter:
    """Outcomes by origin and delay, for one recording. `times` tells how far `channel` has heard it."""
    rng, outcomes, pending = random.Random(f"{seed} {lines[0].dialog}"), Counter(), []
    for case in product(ORIGINS, DELAYS):
        track = Track("", 0.0)
        track.channel = channel  # hearing the audio once serves every case
        clocks = defaultdict(lambda: Clock(Settings().max_delay))
        pending += [
            (said, case, track, clocks) for said in messages(lines, *case, rng) if partials or said.final
        ]
    pending.sort(key=lambda entry: entry[0].arrival)
    pending.reverse()
    for now in times:
        while pending and pending[-1][0].arrival <= now:
            said, case, track, clocks = pending.pop()
            placed = clocks[said.speaker].place(
                said.words, now, track, final=said.final, ends=said.final, floor=0
            )
            for index, truth in said.ends.items() if said.final else ():
                dropped = len(said.words) - len(placed.words)
                end = placed.words[index - dropped].end if index >= dropped else None
                error = abs(end + placed.offset - truth) if end is not None else float("inf")
                outcomes[case, "acts"] += 1
                outcomes[case, "within 100 ms"] += error <= 0.1
                outcomes[case, "words alone"] += placed.doubt is not None
                outcomes[case, "wrong audio"] += placed.doubt is None and index >= dropped and error > 0.5
                outcomes[case, "lost words"] += dropped > 0
    assert not pending
    return outcomes


def play(path: str, channel: Channel) -> Iterator[float]:
    """Push the recording, and then its first moments of noise for as long as a transcript can be late."""
    samples = read_audio(path)
    samples = samples[: len(samples) - len(samples) % BLOCK]
    audio = samples.tobytes() + samples[: 10 * BLOCK].tobytes() * 12
    for at in range(2 * BLOCK, len(audio) + 1, 2 * BLOCK):
        channel.push(audio[at - 2 * BLOCK : at], at / (2 * SAMPLE_RATE))
        yield at / (2 * SAMPLE_RATE)


def measure_corpus(path: Path, partials: bool = True, seed: int = 0) -> Counter:
    """Outcomes over all of a corpus's recordings that have word times."""
    recordings, outcomes = defaultdict(list), Counter()
    for line in read_corpus(path):
        if line.audio and line.words:
            recordings[line.audio].append(line)
    for audio, lines in recordings.items():
        channel = Channel()
        outcomes += measure(lines, channel, play(audio, channel), partials, seed)
    return outcomes


def table(title: str, outcomes: Counter) -> Table:
    """Percentages of acts."""
    columns = ("within 100 ms", "words alone", "wrong audio", "lost words")
    rows = [
        [*case, *(f"{100 * outcomes[case, column] / outcomes[case, 'acts']:.1f}" for column in columns)]
        for case in product(ORIGINS, DELAYS)
    ]
    acts = outcomes[(ORIGINS[0], DELAYS[0]), "acts"]
    return Table(f"{title}: % of {acts} acts", ["times count from", "delay", *columns], rows)


def main() -> None:
    """Print a table for each corpus."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--no-partials", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for path in args.corpora:
        print_tables([table(path.parent.name, measure_corpus(path, not args.no_partials, args.seed))])


if __name__ == "__main__":
    main()
