"""Feeds the engine a day of audio and dialogs as fast as it can, and shows whether memory and latency grow.

One site has a microphone that never stops. At a fixed period it hears the bundled demo dialog (synthetic
speech on one channel, with pocketsphinx's partials and finals), and faint noise in between. Each dialog has
a prompt and a correction, and ends by idle time. Meanwhile sites and speakers with ever new names send a
partial that gets no final. No broker, recorder or console takes part.
"""

import argparse
import gc
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from dastream.demo.player import FOLDER
from dastream.engine import Engine
from dastream.evaluation.tables import Table, print_tables
from dastream.events import Act
from dastream.inputs import SAMPLE_RATE, Audio, Correct, Input, PromptStarted, Transcript
from dastream.sessions.reader import read_session
from dastream.settings import Settings

BLOCK = SAMPLE_RATE // 10
STRANGERS = 3  # new sites during each dialog
WARM_UP = 20_000  # new sites beforehand, to fill the bounded caches of words and names


class Sample(NamedTuple):
    """The engine after some dialogs."""

    hours: float
    objects: int
    """Blocks that Python has allocated."""
    acts: int
    with_prosody: int
    latencies: list[float]
    """CPU seconds for each transcript since the last sample."""


def script(period: int) -> list[tuple[float, Input]]:
    """One period's inputs, by seconds from its start."""
    recorded = list(read_session(FOLDER / "booking")[0].inputs())
    sound = np.random.default_rng(0).normal(0, 10, period * SAMPLE_RATE)
    for speaker in {item.speaker for _, item in recorded if isinstance(item, Audio)}:
        blocks = [item.samples for _, item in recorded if isinstance(item, Audio) and item.speaker == speaker]
        channel = np.frombuffer(b"".join(blocks), "<i2")
        sound[: len(channel)] += channel / 2
    samples = sound.astype("<i2")
    inputs: list[tuple[float, Input]] = [
        (0.0, PromptStarted("Welcome to the station.", "welcome", duration=0.1))
    ]
    inputs += [
        ((at + BLOCK) / SAMPLE_RATE, Audio(samples[at : at + BLOCK].tobytes()))
        for at in range(0, len(samples), BLOCK)
    ]
    inputs += [(at, replace(item, site="kiosk")) for at, item in recorded if isinstance(item, Transcript)]
    return sorted(inputs, key=lambda entry: entry[0])


def stranger(name: str) -> Transcript:
    """A partial whose site, speaker and last word are all new."""
    return Transcript(f"hello {name}", final=False, site=name, speaker=name)


def soak(dialogs: int, period: int, samples: int, audio_every: int = 1, warm_up: int = 0) -> Iterator[Sample]:
    """Run so many dialogs, `period` seconds apart, and stop `samples` times to measure."""
    engine, inputs = Engine(settings=Settings(max_sites=20, dialog_idle=5, contours=True)), script(period)
    acts, with_prosody, latencies = 0, 0, []
    for number in range(-warm_up, 0):
        engine.feed(stranger(f"early{number}"), 10.0 * number)
    for number in range(dialogs):
        zero = number * period
        for count in range(STRANGERS):
            engine.feed(stranger(f"new-{number}-{count}"), zero)
        for at, item in inputs:
            if isinstance(item, Transcript):
                # A recogniser's ids and clock run on.
                words = [replace(w, start=w.start + zero, end=w.end + zero) for w in item.words or ()]
                item = replace(item, id=f"{item.id}-{number}", words=words)
            elif isinstance(item, Audio) and number % audio_every:
                continue
            began = time.thread_time()
            events = engine.feed(item, zero + at)
            if isinstance(item, Transcript):
                latencies.append(time.thread_time() - began)
            for event in events:
                if isinstance(event, Act) and event.state == "final":
                    acts, with_prosody, last = acts + 1, with_prosody + event.prosody, event
        engine.feed(Correct(last.id, last.label), zero + period)
        engine.corrections.clear()
        if (number + 1) % (dialogs // samples) == 0:
            gc.collect()
            yield Sample((zero + period) / 3600, sys.getallocatedblocks(), acts, with_prosody, latencies)
            latencies.clear()


def main() -> None:
    """Print a row for each eighth of the run."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--hours", type=int, default=24)
    parser.add_argument("--period", type=int, default=150, help="seconds from one dialog to the next")
    args = parser.parse_args()
    rows = []
    for sample in soak(args.hours * 3600 // args.period, args.period, 8, warm_up=WARM_UP):
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        median, high = np.percentile(sample.latencies, [50, 99]) * 1000
        figures = (
            sample.acts,
            sample.with_prosody,
            f"{resident / 1e6:.1f}",
            sample.objects,
            f"{median:.2f}",
            f"{high:.2f}",
        )
        rows.append([f"{sample.hours:g}", *map(str, figures)])
        print(f"{sample.hours:g} hours done", file=sys.stderr)
    header = ["hours", "acts", "with prosody", "resident MB", "objects", "median ms", "99th percentile ms"]
    print_tables([Table("Memory, and CPU time for each transcript", header, rows)])


if __name__ == "__main__":
    main()
