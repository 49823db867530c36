"""`dastream tag`: tag a corpus or a text file."""

import argparse
import sys
from pathlib import Path

import msgspec

from dastream.cli.offline_options import add_tagging_arguments, load_model, profiles_from
from dastream.corpus.reader import read_corpus
from dastream.offline import tag_lines
from dastream.terminal import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help="a corpus, or text with one utterance a line; - is standard input")
    add_tagging_arguments(parser)
    add("--json", action="store_true", help="print the final act events, one a line")


def run(args: argparse.Namespace) -> None:
    model = load_model(args.model, args)
    lines = read_corpus(args.file, audio=not args.no_prosody and model.fusion is not None)
    profiles = profiles_from(args, model, lines)
    acts = tag_lines(
        lines, model, given_segments=args.given_segments, prosody=not args.no_prosody, profiles=profiles
    )
    if args.json:
        encode = msgspec.json.Encoder().encode
        sys.stdout.buffer.writelines(encode(act) + b"\n" for act in acts)
    else:
        width = max(map(len, model.labels))
        for act in acts:
            speaker = f"{act.speaker}: " if act.speaker else ""
            print(printable(f"{act.label:{width}}  {act.confidence:.2f}  {speaker}{act.text}"))
    sys.stdout.flush()
