"""Measures a model on a real streaming recogniser's output for Switchboard.

    python -m tools.switchboard ../shared/data/switchboard-asr --model kiosk-en

Each hypothesis arrives as its last word ends, and a final one ends the turn. Recognised words differ from
the reference ones, so a reference act is compared with the found act that overlaps it longest in time.
"""

import argparse
import gzip
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from dastream.corpus.lines import Line, bare
from dastream.corpus.reader import read_corpus
from dastream.evaluation.measures import Outcome, score
from dastream.evaluation.streaming import Track, streaming
from dastream.evaluation.tables import Table, percent, print_tables
from dastream.events import Act
from dastream.offline import tag_lines
from dastream.tagging.conversation import Conversation
from dastream.tagging.model import DEFAULT_MODEL, Model
from dastream.words import Word, spoken

LABELS = [
    ("sd sv", "statement", "statement"),
    ("qy qy^d ^g", "yes_no_question", "question"),
    ("qw qw^d qo qh", "other_question", "question"),
    ("br", "repeat_request", "question"),
    ("b", "backchannel", "backchannel"),
    ("bk", "backchannel", "statement"),
    ("aa ny", "yes", "statement"),
    ("ar nn", "no", "statement"),
    ("%", "disruption", "disruption"),
]
"""SwDA tags with their kiosk and meeting labels. Other tags have no clear counterpart, and are not scored."""


class Hypothesis(msgspec.Struct):
    dialog: str
    speaker: str
    final: bool
    words: list[Word]


def recognised(hypotheses: Iterable[Hypothesis], model: Model) -> Iterator[tuple[float, Act]]:
    """Each act event, with the time of the hypothesis that caused it."""
    arrivals: dict[str, list[tuple[float, Hypothesis]]] = defaultdict(list)
    latest: dict[tuple[str, str], float] = defaultdict(float)
    for heard in hypotheses:
        stream = heard.dialog, heard.speaker
        latest[stream] = max(latest[stream], *(word.end or 0 for word in heard.words), 0)
        arrivals[heard.dialog].append((latest[stream], heard))
    for dialog, timed in arrivals.items():
        conversation = Conversation(model, site="", dialog=dialog, wait=model.wait, stamp=str)
        for time, heard in sorted(timed, key=lambda arrival: arrival[0]):
            words = [
                Word(word.text.replace("%HESITATION", "uh"), word.start, word.end) for word in heard.words
            ]
            events = conversation.hear(heard.speaker, spoken(words), final=heard.final, ends_turn=heard.final)
            yield from ((time, event) for event in events if isinstance(event, Act))


def matched(lines: Sequence[Line], finals: Iterable[Act]) -> list[Act | None]:
    """For each line, its speaker's act that overlaps it longest."""
    streams = defaultdict(list)
    for act in finals:
        streams[act.dialog, act.speaker].append(act)
    found = []
    for line in lines:
        overlaps = [
            (min(a.end, line.end) - max(a.start, line.start), a) for a in streams[line.dialog, line.speaker]
        ]
        seconds, act = max(overlaps, key=lambda overlap: overlap[0], default=(0, None))
        found.append(act if seconds > 0 else None)
    return found


def measure(lines: Sequence[Line], hypotheses: Iterable[Hypothesis], model: Model) -> list[Table]:
    """The loss against reference words, and the figures of the partial labels."""
    names = {tag: row[1 if "yes" in model.labels else 2] for row in LABELS for tag in row[0].split()}
    scored = [msgspec.structs.replace(line, label=names[line.label]) for line in lines if line.label in names]
    events = list(recognised(hypotheses, model))
    finals = [act for _, act in events if act.state == "final"]
    heard = matched(scored, finals)
    rows = []
    for name, acts in (
        ("Reference words", matched(scored, tag_lines([bare(line) for line in lines], model))),
        ("Recognised words", heard),
    ):
        pairs = zip(scored, acts, strict=True)
        scores = score([Outcome(line.label, act.label if act else "") for line, act in pairs])
        rows.append(
            [name, *map(percent, (scores.label_error, scores.macro_f1, acts.count(None) / len(acts)))]
        )

    partials = defaultdict(list)
    for time, act in events:
        if act.state == "partial":
            partials[act.id].append((time, act.label))

    def track(reference: str, act: Act) -> Track:
        shares = [(1.0 if time <= act.end else math.inf, label) for time, label in partials[act.id]]
        return Track(reference, act.label, shares)

    everything = streaming([track(act.label, act) for act in finals], model.questions)
    pairs = zip(scored, heard, strict=True)
    questions = [
        track(act.label, act) for line, act in pairs if act and act.label == line.label in model.questions
    ]
    early = [question for question in questions if question.label_at(1)]
    right = sum(question.label_at(1) == question.final for question in early)
    figures = [
        ["Questions whose final label is right", str(len(questions))],
        ["of those, already right when the speaker stops %", percent(right / max(len(questions), 1))],
        ["of those, with any partial by then", str(len(early))],
        ["of these, already right %", percent(right / max(len(early), 1))],
        ["Acts that had partials", f"{everything.acts_with_partials:,}"],
        ["Label flips per act that had partials", f"{everything.flips_per_act or 0:.2f}"],
    ]
    header = ["Acts found in", "label error %", "macro-F1 %", "acts with no words %"]
    return [
        Table(f"{model.name} on {len(scored):,} acts", header, rows),
        Table("Partials", ["", model.name], figures),
    ]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="holds dev.jsonl.gz and hypotheses.jsonl.gz")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    args = parser.parse_args(argv)
    content = gzip.decompress((args.folder / "hypotheses.jsonl.gz").read_bytes())
    hypotheses = msgspec.json.Decoder(Hypothesis).decode_lines(content)
    print_tables(measure(read_corpus(args.folder / "dev.jsonl.gz"), hypotheses, Model.load(args.model)))


if __name__ == "__main__":
    main()
