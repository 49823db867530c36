"""`dastream import`: turn labelled data into a corpus."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from dastream.corpus.fields import NAMES
from dastream.corpus.lines import Line
from dastream.corpus.mrda import read_mrda, split_of
from dastream.corpus.spreadsheet import read_spreadsheet
from dastream.corpus.textgrid import read_textgrid
from dastream.corpus.writer import encode_corpus, write_corpus
from dastream.errors import DastreamError
from dastream.terminal import printable, progress

FORMATS = ("csv", "textgrid", "mrda", "session")
_TABLES = (".csv", ".tsv", ".tab", ".txt")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sources",
        type=Path,
        nargs="+",
        metavar="SOURCE",
        help="a CSV or TSV file, a TextGrid, a folder of those, the MRDA corpus, or a recorded session",
    )
    add(
        "--out",
        type=Path,
        metavar="FILE",
        help="a .jsonl or .jsonl.gz file, by default standard output; or a folder for MRDA's three splits",
    )
    add("--format", choices=FORMATS, help="by default, told from the source's name")
    add(
        "--field",
        type=_field,
        action="append",
        default=[],
        metavar="FIELD=NAME",
        help=f"the column or tier that holds a field, if its name is unusual: {', '.join(NAMES)}",
    )
    add("--encoding", default="utf-8-sig", help="of a CSV file that is not UTF-8, such as cp1252")
    add("--model", metavar="M", help="tags a session; by default, the model that it was recorded with")


def run(args: argparse.Namespace) -> None:
    sources = [pair for path in args.sources for pair in _sources(path, args.format)]
    one_file = args.out is None or args.out.name.lower().endswith((".jsonl", ".jsonl.gz"))
    if not one_file and (args.out.is_file() or any(kind != "mrda" for kind, _ in sources)):
        raise DastreamError(f"--out must end in .jsonl or .jsonl.gz, not {args.out.name!r}")
    lines: list[Line] = []
    dialogs: dict[str, Path] = {}
    for kind, path in progress(sources, "Importing", len(sources)):
        if not (found := _read(kind, path, args)):
            raise DastreamError(f"{path} holds no acts")
        for line in found:  # each file may number its dialogs from 1
            if dialogs.setdefault(line.dialog, path) != path:
                line.dialog = f"{path}: {line.dialog}"
        lines += found

    outputs = {args.out: lines} if one_file else {}
    for line in () if one_file else lines:
        outputs.setdefault(args.out / f"{split_of(line.dialog)}.jsonl.gz", []).append(line)
    for path, part in outputs.items():
        if path is None:
            sys.stdout.buffer.write(encode_corpus(part, Path()))
        else:
            write_corpus(path, part)
        print(printable(f"{path or 'Imported'}: {_summary(part)}"), file=sys.stderr)
    if any(kind == "session" for kind, _ in sources):
        print("Acts that nobody corrected are model-labelled: check them before training.", file=sys.stderr)


def _sources(path: Path, kind: str | None) -> list[tuple[str, Path]]:
    if not path.exists():
        raise DastreamError(f"there is no {path}")
    if path.is_file():
        suffix = path.suffix.lower()
        kind = kind or {".textgrid": "textgrid", **dict.fromkeys(_TABLES, "csv")}.get(suffix)
        if kind is None and not {".tar", ".tgz"} & set(path.suffixes):
            raise DastreamError(f"cannot tell the format of {path}: save a workbook as CSV, or give --format")
        return [(kind or "mrda", path)]
    if kind in ("mrda", "session") or (kind is None and any(path.rglob("*.dadb"))):
        return [(kind or "mrda", path)]
    suffixes = {"csv": _TABLES, "textgrid": (".textgrid",), None: (".csv", ".tsv", ".textgrid")}[kind]
    files = sorted(file for file in path.glob("[!.]*") if file.suffix.lower() in suffixes and file.is_file())
    return [pair for file in files for pair in _sources(file, kind)] or [("session", path)]


def _read(kind: str, path: Path, args: argparse.Namespace) -> list[Line]:
    if kind == "csv":
        return read_spreadsheet(path, dict(args.field), args.encoding)
    if kind == "textgrid":
        return read_textgrid(path, dict(args.field))
    if kind == "mrda":
        return read_mrda(path)
    from dastream.corpus.session import SessionImporter
    from dastream.sessions.reader import read_session
    from dastream.tagging.model import Model

    runs = read_session(path)
    if args.out is None:
        raise DastreamError("a session needs --out, so that its audio can go beside the corpus")
    importer = SessionImporter(args.out.with_name(args.out.name.partition(".jsonl")[0] + "-audio"))
    for recorded in runs:
        importer.add(recorded, Model.load(args.model or recorded.header.model))
    return importer.lines


def _summary(lines: list[Line]) -> str:
    labels = Counter(line.label or "unlabelled" for line in lines)
    counts = {
        "acts": len(lines),
        "dialogs": len({line.dialog for line in lines}),
        "speakers": len({line.speaker for line in lines}),
        "with times": sum(line.end is not None for line in lines),
        "with audio": sum(line.audio is not None for line in lines),
    }
    return "; ".join(
        ", ".join(f"{count:,} {name}" for name, count in group)
        for group in (counts.items(), labels.most_common(30))
    )


def _field(text: str) -> tuple[str, str]:
    field, _, name = text.partition("=")
    if field not in NAMES or not name:
        raise argparse.ArgumentTypeError(f"expected FIELD=NAME, with FIELD one of {', '.join(NAMES)}")
    return field, name
