"""The tagger through the Python API and the command line."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median

from dastream.corpus.lines import Line
from dastream.corpus.reader import read_corpus
from dastream.engine import Engine
from dastream.inputs import EndDialog, Transcript
from dastream.offline import tag_lines
from dastream.settings import Settings
from dastream.tagging.model import Model
from tools.benchmark import peers
from tools.benchmark.rows import Row, duration, faster, timed

BUILD = Path("build")
_TURN, _TURNS = 20, 300


def live(data: Path) -> Iterator[Row]:
    """One more word, as a partial transcript."""
    streams = peers.streams(read_corpus(data / "mrda/test.jsonl.gz"))
    words = [word for stream in streams for word in stream[0]]
    turns = [words[start : start + _TURN] for start in range(0, _TURN * _TURNS, _TURN)]
    classify, (paper, tagger) = peers.minilm(), _paper(data)
    for name in ("kiosk-en", "meeting-en"):
        ours, peer = _last_word(Model.load(name), turns, classify)
        yield faster(f"One more word of a 20-word turn, {name}", ours, peer, "MiniLM", "5× faster")
    ends = [False] * _TURN
    ours, peer = _last_word(paper, turns, lambda turn: tagger.tag(peers.paper_features(turn, ends)))
    yield faster("The same, the paper's model", ours, peer, "CRFsuite", "2× faster")

    engine, early, late = Engine(), [], []
    for start in range(0, 20_000, 2000):
        costs = [
            timed(engine.feed, Transcript(word, end_of_utterance=False), start)
            for word in words[start:][:2000]
        ]
        early, late = early + costs[10:60], late + costs[-50:]
        engine.feed(EndDialog(), start)
    first, last = median(early), median(late)
    yield Row(
        "One more final word near word 2,000, kiosk-en",
        duration(last),
        f"near word 20: {duration(first)}",
        f"{last / first:.2f}× the time",
        "the same",
    )


def offline(data: Path) -> Iterator[Row]:
    """Whole corpora, with their boundaries given."""
    path, (paper, tagger) = data / "mrda/test.jsonl.gz", _paper(data)
    lines = read_corpus(path)

    def ours(part: Sequence[Line], model: Model = paper) -> None:
        list(tag_lines(part, model, given_segments=True))

    def peer(part: Sequence[Line]) -> None:
        for words, ends, _ in peers.streams(part):
            tagger.tag(peers.paper_features(words, ends))

    for name, part in (("its first 500 acts", lines[:500]), ("all 99,674 words", lines)):
        own, other = map(
            median, zip(*((timed(ours, part), timed(peer, part)) for _ in range(7)), strict=True)
        )
        yield faster(f"MRDA test, {name}, the paper's model", own, other, "CRFsuite", "2× faster")
    for name, model in (("the paper's model", BUILD / "paper.npz"), ("meeting-en", "meeting-en")):
        command = [
            sys.executable,
            "-m",
            "dastream",
            "tag",
            path,
            "--model",
            model,
            "--given-segments",
            "--json",
        ]
        seconds = timed(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))  # noqa: B023
        yield Row(f"MRDA test through `dastream tag`, start to exit, {name}", duration(seconds))


def _paper(data: Path) -> tuple[Model, "peers.pycrfsuite.Tagger"]:
    if not (BUILD / "paper.npz").exists():
        recipe = "configs/recipes/rohdin.toml"
        subprocess.run(
            [sys.executable, "-m", "dastream", "train", recipe, "--out", BUILD / "paper.npz"], check=True
        )
    tagger = peers.crfsuite(lambda: read_corpus(data / "mrda/train.jsonl.gz"), BUILD / "paper.crfsuite")
    return Model.load(BUILD / "paper.npz"), tagger


def _last_word(
    model: Model, turns: list[list[str]], peer: Callable[[list[str]], object]
) -> tuple[float, float]:
    """The median cost of each turn's last word. Both sides have just worked on the words before it."""
    engine, own, other = Engine(model, Settings()), [], []
    for now, turn in enumerate(turns):
        partials = [Transcript(" ".join(turn[:count]), final=False) for count in range(1, len(turn) + 1)]
        own.append([timed(engine.feed, partial, now) for partial in partials][-1])
        engine.feed(EndDialog(), now)
        other.append([timed(peer, turn[:count]) for count in range(len(turn) - 2, len(turn) + 1)][-1])
    return median(own), median(other)
