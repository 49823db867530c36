"""`dastream adapt`: fit profiles to speakers or a site, and look after their corrections."""

import argparse
import math
from collections import Counter
from pathlib import Path

from dastream.adaptation.corrections import corrected_lines
from dastream.adaptation.fit import SIGMAS
from dastream.adaptation.folder import locked, path_of, record_of, records
from dastream.adaptation.passages import corpus_passages
from dastream.corpus.labels import add_map_argument, read_mapped
from dastream.corpus.writer import write_corpus
from dastream.errors import DastreamError
from dastream.evaluation.tables import Table, print_tables
from dastream.tagging.model import DEFAULT_MODEL, Model
from dastream.tagging.profile import site_profile
from dastream.terminal import printable, progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    job, add = parser.add_mutually_exclusive_group(required=True).add_argument, parser.add_argument
    job("corpus", nargs="?", type=Path, help="labelled acts to fit the profiles to")
    job("--refit", action="store_true", help="refit the folder's profiles to the model, from their examples")
    job("--export", type=Path, metavar="FILE", help="write the folder's corrections as a corpus")
    job("--undo", metavar="ACT", help="take back the correction of the act with this id")
    add("--out", type=Path, required=True, metavar="DIR", help="the profile folder")
    add("--model", default=DEFAULT_MODEL, metavar="M", help="a shipped model's name or a model file")
    add("--site", metavar="NAME", help="write one profile for this site instead of one for each speaker")
    add("--speaker", action="append", metavar="NAME", help="learn only from this speaker; may be repeated")
    add(
        "--sigma",
        type=_sigmas,
        action="append",
        default=[],
        metavar="[GROUP=]σ",
        help="how far weights may move, in all groups or one: "
        + ", ".join(f"{group} ({sigma:g})" for group, sigma in SIGMAS.items()),
    )
    add_map_argument(parser)


def run(args: argparse.Namespace) -> None:
    if args.export:
        lines = corrected_lines(records(args.out))
        write_corpus(args.export, lines)
        print(printable(f"Wrote {len(lines)} corrected acts to {args.export}."))
    elif args.corpus:
        _adapt(args, Model.load(args.model))
    else:
        _refit(args.out, Model.load(args.model), args.undo)


def _adapt(args: argparse.Namespace, model: Model) -> None:
    lines = read_mapped(args.corpus, model.labels, dict(args.map), audio=False)
    speakers = set(args.speaker or {line.speaker for line in lines})
    labelled = [line for line in lines if line.label and line.speaker in speakers]
    if args.speaker and (silent := speakers - {line.speaker for line in labelled}):
        raise DastreamError(f"{args.corpus} has no labelled act by {min(silent)!r}")
    dialogs = {line.dialog for line in labelled}
    found = corpus_passages([line for line in lines if line.dialog in dialogs], model)
    passages = {
        name: turns for name, turns in found.items() if name in speakers and any(any(p.labels) for p in turns)
    }
    if not passages:
        raise DastreamError(f"{args.corpus} has no labelled acts to learn from")
    if args.site:
        passages = {site_profile(args.site): [passage for turns in passages.values() for passage in turns]}
    sigmas = {group: sigma for chosen in args.sigma for group, sigma in chosen.items()}
    rows, counts = [], Counter(line.speaker for line in labelled)
    for name, turns in progress(sorted(passages.items()), "Adapting", len(passages)):
        with locked(args.out):
            record = record_of(args.out, name, model).with_passages(model, turns, sigmas)
            record.save(args.out)
        acts = len(labelled) if args.site else counts[name]
        rows.append([name, f"{acts:,}", str(len(record.corrections)), path_of(args.out, name).name])
    print_tables(
        [Table(f"Profiles for {model.name} in {args.out}", ["Profile", "acts", "corrections", "file"], rows)]
    )


def _refit(folder: Path, model: Model, undo: str | None) -> None:
    names = [record.name for record in records(folder) if undo is None or undo in record.corrections]
    if undo is not None and not names:
        raise DastreamError(f"{folder} holds no correction of the act {undo!r}")
    for name in progress(names, "Refitting", len(names)):
        with locked(folder):
            record = record_of(folder, name, model)
            kept = {act: example for act, example in record.corrections.items() if act != undo}
            record.with_corrections(model, kept).save(folder)
    print(printable(f"Refitted {len(names)} of the profiles in {folder} to {model.name}."))


def _sigmas(text: str) -> dict[str, float]:
    group, _, number = text.rpartition("=")
    if group and group not in SIGMAS:
        raise argparse.ArgumentTypeError(f"unknown group {group!r}; choose from {', '.join(SIGMAS)}")
    try:
        sigma = float(number)
    except ValueError:
        sigma = math.nan
    if not 0 <= sigma <= 100:
        raise argparse.ArgumentTypeError(f"σ must be a number from 0 to 100, not {number!r}")
    return dict.fromkeys([group] if group else SIGMAS, sigma)
