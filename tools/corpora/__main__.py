"""Writes the training corpora of the kiosk models: `python -m tools.corpora DATA_DIR OUT_DIR`."""

import argparse
import gzip
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import msgspec

from dastream.storage import replacing
from tools.corpora.dialogs import DIALOGS, dialog_lines
from tools.corpora.english import convert
from tools.corpora.meetings import read_ami, read_mrda
from tools.corpora.typed import read_gum, read_typed
from tools.corpora.unsplit import acted_label, czech_lines
from tools.corpora.written import written_lines

ENGLISH = {"mrda": read_mrda, "ami": read_ami, "gum": read_gum, "sgd": read_typed, "taskmaster": read_typed}
ACTED = {"en": "acted-english", "cs": "acted-czech"}


def corpora(data: Path, out: Path, seed: int) -> Iterator[tuple[str, Iterable[object]]]:
    """Each file's name under `out`, and its lines. Nothing is read until the lines are."""
    for part in ("train", "dev"):
        for name in ENGLISH:
            yield f"kiosk-en/{name}.{part}.jsonl", _english(data, name, part, Random(f"{seed}{name}{part}"))
        for name in ("tatoeba", "home"):
            rows = _rows(data / f"czech-{name}", part)
            yield f"kiosk-cs/{name}.{part}.jsonl", (line for row in rows for line in czech_lines(row))
        for language in ACTED:
            random = Random(f"{seed}{language}{part}")
            yield f"kiosk-{language}/written.{part}.jsonl", written_lines(language, part, random)
            lines = dialog_lines(DIALOGS / language, part, Random(f"{seed}{part}"))
            yield f"kiosk-{language}/dialogs.{part}.jsonl", lines
    for language, source in ACTED.items():
        yield (
            f"kiosk-{language}/acted.train.jsonl",
            _acted(data / source, language, out / f"kiosk-{language}"),
        )


def _rows(source: Path, part: str) -> Iterator[dict[str, Any]]:
    with gzip.open(source / f"{part}.jsonl.gz") as file:
        yield from map(msgspec.json.decode, file)


def _english(data: Path, name: str, part: str, random: Random) -> Iterator[object]:
    yield from convert(map(ENGLISH[name], _rows(data / name, part)), random)


def _acted(source: Path, language: str, folder: Path) -> Iterator[object]:
    """The lines keep their extra fields, such as `actor`. Their order is no conversation."""
    for number, row in enumerate(_rows(source, "train")):
        audio = os.path.relpath((source / row["audio"]).resolve(), folder.resolve())
        yield row | {
            "dialog": f"{row['dialog']}-{number}",
            "label": acted_label(row, language),
            "audio": audio,
        }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.corpora", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of source corpora")
    parser.add_argument("out", type=Path, help="the folder to write, such as build/corpora")
    parser.add_argument("--only", default="", metavar="TEXT", help="write only the files whose name has this")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name, lines in corpora(arguments.data, arguments.out, arguments.seed):
        if arguments.only in name:
            encoded = msgspec.json.Encoder().encode_lines(lines)
            with replacing(arguments.out / name) as file:
                file.write(encoded)
            print(f"{name}: {len(encoded.splitlines()):,} acts")


if __name__ == "__main__":
    main()
