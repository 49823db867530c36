"""Writes a corpus."""

import gzip
import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from dastream.corpus.lines import Line
from dastream.storage import replacing


def encode_corpus(lines: Iterable[Line], folder: Path) -> bytes:
    """The JSON Lines of a corpus file that lies in `folder`, to which the audio paths become relative."""
    return msgspec.json.Encoder().encode_lines(
        msgspec.structs.replace(line, audio=_relative(line.audio, folder)) if line.audio else line
        for line in lines
    )


def write_corpus(path: Path | str, lines: Iterable[Line]) -> None:
    """Write the lines, gzipped if the name ends in `.gz`. An older file stays until the new one is whole."""
    path = Path(path)
    encoded = encode_corpus(lines, path.parent)
    with replacing(path) as file:
        file.write(gzip.compress(encoded, 6, mtime=0) if path.suffix.lower() == ".gz" else encoded)


def _relative(audio: str, folder: Path) -> str:
    # Resolved, because the system follows `..` from where a linked folder really is.
    return Path(os.path.relpath(Path(audio).resolve(), folder.resolve())).as_posix()
