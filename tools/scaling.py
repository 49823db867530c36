"""Times the commands, each recogniser format and the console's relay at a usual size and at ten times that.

    python -m tools.scaling ../shared/data/mrda/dev.jsonl.gz

Work that grows in step with its input takes at most about ten times as long. Times are CPU time in this
process, after a small first run that pays for the imports.
"""

import argparse
import contextlib
import csv
import io
import json
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from praatio import textgrid

from dastream import cli
from dastream.console.relay import Relay
from dastream.corpus.lines import Line
from dastream.corpus.reader import read_corpus
from dastream.corpus.writer import write_corpus
from dastream.evaluation.tables import Table, print_tables
from dastream.inputs import Transcript
from dastream.runtime.link import Message
from dastream.sessions.layout import Header
from dastream.sessions.writer import SessionWriter
from dastream.settings import Settings
from dastream.transcripts.router import Router

Work = Callable[[], object]
TOO_STEEP = 15.0
"""Ten, with room for caches and a busy machine."""


def command(*argv: object) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as errors:
        if cli.main(list(map(str, argv))):
            raise RuntimeError(errors.getvalue())


def commands(lines: Sequence[Line], model: str, folder: Path) -> dict[str, Work]:
    """Each command on files that hold these acts."""
    corpus, out = folder / "acts.jsonl", folder / "out.jsonl"
    write_corpus(corpus, lines)
    (folder / "recipe.toml").write_text(
        'name = "m"\nfolds = 2\n[crf]\niterations = 20\n[[corpus]]\npath = "acts.jsonl"'
    )
    with (folder / "acts.csv").open("w", newline="", encoding="utf-8") as file:
        fields = ["dialog", "speaker", "text", "label", "start", "end"]
        csv.writer(file).writerows([fields, *([getattr(line, name) for name in fields] for line in lines)])
    grid = textgrid.Textgrid()
    for tier, field in (("A", "text"), ("A - acts", "label")):
        intervals = [(n, n + 1, getattr(line, field)) for n, line in enumerate(lines)]
        grid.addTier(textgrid.IntervalTier(tier, intervals))
    grid.save(str(folder / "acts.TextGrid"), "long_textgrid", includeBlankSpaces=True)
    with SessionWriter(folder / "session", Header(model=model)) as session:
        for number, line in enumerate(lines):
            session.write(5.0 * number, Transcript(line.text, speaker=line.speaker[:2]))
        session.end(5.0 * len(lines))
    return {
        "train": partial(command, "train", folder / "recipe.toml", "--out", folder),
        "adapt": partial(
            command, "adapt", corpus, "--model", model, "--site", "all", "--out", folder / "profiles"
        ),
        "evaluate": partial(command, "evaluate", corpus, "--model", model, "--html", folder / "report.html"),
        "import CSV": partial(command, "import", folder / "acts.csv", "--out", out),
        "import TextGrid": partial(command, "import", folder / "acts.TextGrid", "--out", out),
        "import session": partial(command, "import", folder / "session", "--out", out),
    }


def payloads(count: int) -> dict[str, object]:
    """A final of `count` timed words in each recogniser's format."""
    words = [{"word": f"word{n}", "start": n * 0.3, "end": n * 0.3 + 0.25} for n in range(count)]
    text = " ".join(word["word"] for word in words)
    tokens = [{"value": word["word"], "time": {"start": word["start"], "end": word["end"]}} for word in words]
    pieces = {
        "tokens": [f" {word['word']}" for word in words],
        "timestamps": [word["start"] for word in words],
    }
    return {
        "dastream": {"text": text, "final": True, "words": [list(word.values()) for word in words]},
        "Hermes": {"text": text, "likelihood": 1, "asrTokens": [tokens]},
        "Vosk": {"text": text, "result": words},
        "Whisper": {"segments": [{"text": text, "start": 0, "end": count * 0.3, "words": words}]},
        "sherpa-onnx": {"text": text, "segment": 0, "is_final": True, **pieces},
        "Deepgram": {"type": "Results", "channel": {"alternatives": [{"transcript": text, "words": words}]}},
        "Wyoming": {"type": "transcript", "data": {"text": text}},
    }


def route(payload: bytes) -> None:
    router = Router(settings=Settings(max_rate=1e9))
    for _ in range(1000):
        (transcript,) = router.read("dastream/hall/transcript/visitor", payload, 0.0)
        assert isinstance(transcript, Transcript) and transcript.text


def relay(count: int) -> None:
    """Pass acts to a watching page, then catch a late page up."""
    relayed = Relay("dastream")
    act = json.dumps({"type": "act", "state": "final", "text": "is it direct " * 20}).encode()
    with relayed.watching("hall") as page:
        for _ in range(count):
            relayed.receive(Message("dastream/hall/act/visitor", act))
            page.take()
    relayed.history("hall", 0.0)


def works(lines: Sequence[Line], model: str, acts: int, words: int) -> Iterator[tuple[str, str, Work]]:
    """Each work's name, its size, and the work."""
    with tempfile.TemporaryDirectory() as folder:
        for name, work in commands(lines[:acts], model, Path(folder)).items():
            yield name, f"{acts:,} acts", work
    for name, payload in payloads(words).items():
        yield (
            f"{name} format",
            f"1,000 messages of {words} words",
            partial(route, json.dumps(payload).encode()),
        )
    yield "console relay", f"{10 * acts:,} messages", partial(relay, 10 * acts)


def seconds(work: Work) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="timed acts, labelled as MRDA's are")
    parser.add_argument("--model", default="kiosk-en")
    parser.add_argument("--acts", type=int, default=500, help="the usual size")
    args = parser.parse_args(argv)
    known = {"question": "yes_no_question", "unclassified": "statement"} if "kiosk" in args.model else {}
    lines = [replace(line, label=known.get(line.label, line.label)) for line in read_corpus(args.corpus)]
    if len(lines) < 10 * args.acts:
        parser.error(f"the corpus needs {10 * args.acts:,} acts")
    _, usual, large = (
        {name: (size, seconds(work)) for name, size, work in works(lines, args.model, acts, words)}
        for acts, words in ((min(args.acts, 200), 1), (args.acts, 10), (10 * args.acts, 100))
    )
    ratios = {name: large[name][1] / usual[name][1] for name in usual}
    rows = [
        [name, size, f"{1000 * taken:,.0f}", f"{1000 * large[name][1]:,.0f}", f"{ratios[name]:.1f}"]
        for name, (size, taken) in usual.items()
    ]
    print_tables([Table("CPU milliseconds", ["Work", "Usual size", "usual", "ten times", "ratio"], rows)])
    return int(max(ratios.values()) > TOO_STEEP)


if __name__ == "__main__":
    raise SystemExit(main())
