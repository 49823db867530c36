"""`dastream evaluate`: score a model on a labelled corpus."""

import argparse
import sys
from pathlib import Path

import msgspec

from dastream.cli.offline_options import add_tagging_arguments, load_model, profiles_from
from dastream.corpus.labels import add_map_argument, read_mapped
from dastream.errors import DastreamError
from dastream.evaluation.measures import FIRST_FOUR, score, sign_test
from dastream.evaluation.report import Report, System, page, tables
from dastream.evaluation.streaming import streaming
from dastream.evaluation.tables import print_tables
from dastream.evaluation.trial import run_trial
from dastream.storage import replacing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", type=Path, help="a labelled corpus")
    add_tagging_arguments(parser)
    add("--no-streaming", action="store_true", help="skip the figures of the partial labels, to save time")
    add("--keep-punctuation", action="store_true", help="let the model see question marks")
    add(
        "--four-labels",
        action="store_true",
        help="score a line by its last act, and count all labels but order and the questions as statement",
    )
    add_map_argument(parser)
    add("--against", metavar="M", help="compare with this model, without profiles, by a sign test")
    add("--against-words", action="store_true", help="compare with the words alone, without prosody")
    add("--seed", type=int, default=0, help="of the bootstrap")
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--html", type=Path, metavar="FILE", help="also write a report with plots")


def run(args: argparse.Namespace) -> None:
    model = load_model(args.model, args)
    other = load_model(args.against, args) if args.against else model
    labels = FIRST_FOUR if args.four_labels else model.labels
    audio = not args.no_prosody and bool(model.fusion or other.fusion)
    lines = read_mapped(args.corpus, labels, dict(args.map), audio)
    if all(line.label is None for line in lines):
        raise DastreamError(f"{args.corpus} has no labelled acts to score")
    profiles = profiles_from(args, model, lines)

    contenders = [(model.name + (" with profiles" if profiles else ""), model, profiles, audio)]
    if args.against or args.against_words:
        name = other.name + (" without prosody" if args.against_words else "")
        name += " (second)" if name == contenders[0][0] else ""
        contenders.append((name, other, None, audio and not args.against_words))
    systems, outcomes = [], []
    for name, contender, its_profiles, prosody in contenders:
        trial = run_trial(
            lines,
            contender,
            given_segments=args.given_segments,
            prosody=prosody,
            profiles=its_profiles,
            partials=not args.no_streaming,
            four_labels=args.four_labels,
            punctuation=args.keep_punctuation,
        )
        partials = None if args.no_streaming else streaming(trial.tracks, contender.questions)
        systems.append(System(name, contender.checksum, score(trial.outcomes, abs(args.seed)), partials))
        outcomes.append(trial.outcomes)

    report = Report(str(args.corpus), _conditions(args), systems[0])
    if len(systems) > 1:
        report.against, report.sign_test = systems[1], sign_test(*outcomes)
    if args.html:
        with replacing(args.html) as file:
            file.write(page(report).encode())
    if args.json:
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(report)) + b"\n")
    else:
        print_tables(tables(report))


def _conditions(args: argparse.Namespace) -> str:
    return ", ".join(
        ["boundaries given" if args.given_segments else "acts found"]
        + ["punctuation kept"] * args.keep_punctuation
        + ["four labels, by each line's last act"] * args.four_labels
        + ["no prosody"] * args.no_prosody
    )
