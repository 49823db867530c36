"""Imports the ICSI MRDA corpus's own `.dadb` and `.trans` files, as Rohdin & Shinoda prepared them."""

import lzma
import tarfile
import zlib
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path, PurePosixPath

from dastream.corpus.lines import Line
from dastream.corpus.reader import at_line
from dastream.errors import DastreamError
from dastream.words import Word, spread

MAX_UNPACKED_BYTES = 2**29
SPLITS = {
    "dev": "Bed003 Bed010 Bmr005 Bmr014 Bmr019 Bmr024 Bmr030 Bro004 Bro011 Bro018 Bro024",
    "test": "Bed006 Bed012 Bed016 Bmr001 Bmr010 Bmr022 Bmr028 Bro008 Bro014 Bro021 Bro027",
    "unused": "Bmr013 Bmr018",
}
"""The standard split's meetings. The other 51 are for training."""

_CLASSES = {
    "S": "statement",
    "Q": "question",
    "B": "backchannel",
    "D": "disruption",
    "F": "floor",
    "Z": "unclassified",
}
_CLASS_MAP = "basic_da_map.txt"
_UNALIGNED = "XXXX"


class TaggedLine(Line, omit_defaults=True):
    """An act with its full MRDA tag."""

    tag: str = ""


def split_of(meeting: str) -> str:
    """`train`, `dev`, `test` or `unused`."""
    return next((split for split, meetings in SPLITS.items() if meeting in meetings.split()), "train")


def read_mrda(path: Path) -> list[Line]:
    """The acts of all meetings in a folder or a tar archive, in six classes and split at the pipe bar."""
    files = dict(_files(path))
    if _CLASS_MAP not in files or not any(name.endswith(".dadb") for name in files):
        raise DastreamError(
            f"{path} is not the MRDA corpus: it needs .dadb and .trans files, and {_CLASS_MAP}"
        )
    rows = (row.split() for row in files[_CLASS_MAP])
    classes = {row[0]: _CLASSES[row[-1]] for row in rows if row and row[-1] in _CLASSES}
    lines: list[Line] = []
    for meeting in sorted(name.removesuffix(".dadb") for name in files if name.endswith(".dadb")):
        if f"{meeting}.trans" not in files:
            raise DastreamError(f"{path} lacks {meeting}.trans")
        transcripts = {row.partition(",")[0]: row.rpartition(",")[2] for row in files[f"{meeting}.trans"]}
        acts: list[Line] = []
        for number, row in enumerate(files[f"{meeting}.dadb"], 1):
            try:
                acts += _acts(meeting, row.split(","), transcripts, classes) if row.strip() else ()
            except KeyError as error:
                raise at_line(path / f"{meeting}.dadb", number, f"unknown tag or segment {error}") from error
            except ValueError as error:
                raise at_line(path / f"{meeting}.dadb", number, f"not an MRDA segment ({error})") from error
        lines += sorted(acts, key=lambda act: act.start or 0)
    return lines


def _acts(
    meeting: str, row: list[str], transcripts: dict[str, str], classes: dict[str, str]
) -> Iterator[Line]:
    start, end, segment, _, aligned, tags, _, speaker, *_ = row
    if not aligned or not tags:  # bleeped out, or the reading of digits
        return
    entries = [entry.split("+", 2) for entry in aligned.split("|") if "@" not in entry]  # @…@ is no word
    parts = transcripts[segment].split("|") if "|" in tags else [""]
    # Where a part ends is known only from the transcript, which has punctuation between its words.
    sizes = [sum(map(_is_word, part.split())) for part in parts[:-1]]
    owners = [part for part, size in enumerate(sizes) for _ in range(size)]
    owners += [len(sizes)] * (len(entries) - len(owners))
    # <word> was aligned but not said; {word} was said but not aligned.
    said = [(owner, entry) for owner, entry in zip(owners, entries, strict=False) if entry[-1][:1] != "<"]
    words = _timed([entry for _, entry in said], float(start), float(end))
    for number, tag in enumerate(tags.split("|")):
        if own := [word for (owner, _), word in zip(said, words, strict=True) if owner == number]:
            text = " ".join(word.text for word in own)
            yield TaggedLine(text, meeting, speaker, classes[tag], own[0].start, own[-1].end, own, tag=tag)


def _is_word(piece: str) -> bool:
    return "@" not in piece and any(map(str.isalnum, piece))


def _timed(entries: list[list[str]], start: float, end: float) -> list[Word]:
    """The words, with the unaligned ones sharing the gap between their neighbours."""
    words: list[Word] = []
    for unaligned, run in groupby(entries, key=lambda entry: entry[0] == _UNALIGNED):
        spelled = [(a, b, "okay" if (text := name.strip("{}")) == "o_k" else text) for a, b, name in run]
        if unaligned:
            following = entries[len(words) + len(spelled) :]
            after = float(following[0][0]) if following else end
            before = (words[-1].end or 0.0) if words else min(start, after)
            placed = spread([Word(text) for *_, text in spelled], before, max(before, after))
            words += [Word(word.text, round(word.start or 0, 3), round(word.end or 0, 3)) for word in placed]
        else:
            words += [Word(text, float(a), float(b)) for a, b, text in spelled]
    return words


def _files(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The name and rows of each file that matters. An archive is read in place, never unpacked."""

    def wanted(name: str) -> bool:
        return not name.startswith(".") and name.endswith((".dadb", ".trans", _CLASS_MAP))

    try:
        if path.is_dir():
            for file in path.rglob("*"):
                if wanted(file.name):
                    yield file.name, file.read_text("utf-8-sig").splitlines()
            return
        with tarfile.open(path) as archive:
            for member in archive:
                if member.offset_data + member.size > MAX_UNPACKED_BYTES:
                    raise DastreamError(f"{path} unpacks to more than 512 MiB, so it is not the MRDA corpus")
                name = PurePosixPath(member.name).name
                if member.isfile() and wanted(name) and (content := archive.extractfile(member)):
                    yield name, content.read().decode("utf-8-sig").splitlines()
    except (tarfile.TarError, lzma.LZMAError, zlib.error, EOFError, UnicodeDecodeError) as error:
        raise DastreamError(
            f"{path} is damaged, or not the MRDA corpus: {str(error).splitlines()[0]}"
        ) from error
