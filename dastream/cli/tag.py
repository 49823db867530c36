"""`dastream tag`: tag a corpus or a text file."""

import argparse
import sys
from pathlib import Path

import msgspec

from dastream.corpus.reader import read_corpus
from dastream.offline import tag_lines
from dastream.tagging.model import DEFAULT_MODEL, Model
from dastream.terminal import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help="a corpus, or text with one utterance a line; - is standard input")
    add("--model", default=DEFAULT_MODEL, metavar="M", help="a shipped model's name or a model file")
    add("--given-segments", action="store_true", help="take each line as one act instead of finding the acts")
    add("--no-prosody", action="store_true", help="ignore the audio")
    add("--profiles", type=Path, metavar="DIR", help="tag each speaker with their profile from this folder")
    add(
        "--site",
        metavar="NAME",
        help="the site whose profile serves the other speakers, if there are several",
    )
    add("--json", action="store_true", help="print the final act events, one a line")


def run(args: argparse.Namespace) -> None:
    model = Model.load(args.model)
    lines = read_corpus(args.file, audio=not args.no_prosody and model.fusion is not None)
    profiles = None
    if args.profiles:
        from dastream.adaptation.folder import speakers_profiles

        profiles = speakers_profiles(args.profiles, model, {line.speaker for line in lines}, args.site)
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
