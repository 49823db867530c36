"""Reads a corpus or plain text, and names the file and line of whatever is wrong with it."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from dastream.corpus.lines import Line
from dastream.errors import DastreamError

MAX_LINE_CHARACTERS = 2**22
LATEST_TIME = 1e10
ALIGNMENT_SLACK = 0.05
"""Seconds by which a word may start before the one it follows: forced alignments are a few frames off."""

_CAPITAL_KEY = re.compile(r'"[A-Z][A-Za-z]+" ?:')
_decode = msgspec.json.Decoder(Line).decode


def read_corpus(path: Path | str, *, relabel: Callable[[str], str] = str, audio: bool = True) -> list[Line]:
    """The lines of a JSON Lines corpus or of plain text, gzipped or not; `-` is standard input.

    Each line of plain text is a dialog of its own, named by its line number. `relabel` may change each
    label, or refuse it with a ValueError. With `audio=False`, the recordings are dropped, not looked for.
    """
    path = Path(path)
    return checked(_parsed(path), path, relabel=relabel, audio=audio)


def read_field(path: Path | str, name: str) -> list[Any]:
    """A field that `Line` does not have, such as `actor`: a value or None for each line of `read_corpus`."""
    return [msgspec.json.decode(text).get(name) for _, text in numbered_text(Path(path))]


def checked(
    numbered: Iterable[tuple[int, Line]],
    path: Path,
    *,
    relabel: Callable[[str], str] = str,
    audio: bool = True,
) -> list[Line]:
    """The lines that came from `path`, once their labels, times and recordings have been found in order."""
    lines = []
    latest: dict[tuple[str, str, str | None], float] = {}
    recordings: dict[str, str] = {}
    for number, line in numbered:
        try:
            label = (line.label or "").strip()
            line.label = (label and relabel(label)) or None
            if (start := _checked_start(line)) is not None:
                stream = line.dialog, line.speaker, line.audio
                if start < latest.get(stream, 0) - ALIGNMENT_SLACK:
                    raise ValueError(
                        f"times run backwards: this act starts at {start:g} s, "
                        f"but its speaker's previous one at {latest[stream]:g} s"
                    )
                latest[stream] = start
            if audio and line.audio and line.audio not in recordings:
                recordings[line.audio] = _recording(path.parent / line.audio)
            line.audio = recordings.get(line.audio or "")
        except ValueError as error:
            raise at_line(path, number, error) from error
        lines.append(line)
    return lines


def at_line(path: Path | str, number: int, problem: object) -> DastreamError:
    """The error for one line of a file."""
    return DastreamError(f"{path}, line {number}: {problem}")


def _recording(path: Path) -> str:
    if not path.is_file():
        raise ValueError(f"the audio file {str(path)!r} is missing")
    return str(path.absolute())


def _checked_start(line: Line) -> float | None:
    """When the line starts, if it says so."""
    earlier = 0.0
    for part in (line, *(line.words or ())):
        start, end = part.start, part.end
        for time in (start, end):
            if time is not None and not 0 <= time <= LATEST_TIME:
                raise ValueError(f"{time:g} is not a number of seconds from the start of the dialog")
        if start is not None and end is not None and end < start:
            raise ValueError(f"times run backwards: {part.text[:40]!r} lasts from {start:g} to {end:g} s")
        if start is not None and part is not line:
            if start < earlier - ALIGNMENT_SLACK:
                raise ValueError(f"times run backwards: a word at {start:g} s follows one at {earlier:g} s")
            earlier = start
    return line.words[0].start if line.words and line.start is None else line.start


def _parsed(path: Path) -> Iterator[tuple[int, Line]]:
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if (suffixes & {".csv", ".tsv", ".textgrid"} and ".jsonl" not in suffixes) or path.is_dir():
        raise DastreamError(f"{path} is not a corpus file: convert it with `dastream import`")
    rows = numbered_text(path)
    if (first := next(rows, None)) is None:
        return
    is_json = bool(suffixes & {".jsonl", ".ndjson", ".json"}) or first[1].startswith("{")
    for number, text in chain([first], rows):
        try:
            yield number, _line(text) if is_json else Line(text, dialog=str(number))
        except msgspec.ValidationError as error:
            raise at_line(path, number, f"not an act: {error}") from error
        except (msgspec.DecodeError, RecursionError) as error:
            raise at_line(path, number, f"expected one JSON object on each line ({error})") from error


def _line(text: str) -> Line:
    if not _CAPITAL_KEY.search(text):
        with suppress(msgspec.ValidationError):
            return _decode(text)
    # Exports from data frames have nulls for empty cells, numbers for names and strings for numbers.
    row = msgspec.json.decode(text, type=dict[str, Any])
    fields = {key.lower(): value for key, value in row.items() if value is not None}
    fields |= {key: row[key] for key in fields if row.get(key) is not None}
    for name in ("text", "dialog", "speaker", "label"):
        if type(fields.get(name)) is int:
            fields[name] = str(fields[name])
    return msgspec.convert(fields, Line, strict=False)


def numbered_text(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    number = 0
    try:
        source: Any
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as source:
            unpacked = gzip.GzipFile(fileobj=source) if source.peek(2)[:2] == b"\x1f\x8b" else source
            file = io.TextIOWrapper(unpacked, encoding="utf-8-sig")
            while text := file.readline(MAX_LINE_CHARACTERS + 1):
                number += 1
                if len(text) > MAX_LINE_CHARACTERS:
                    raise at_line(path, number, f"longer than {MAX_LINE_CHARACTERS:,} characters")
                if text := text.strip():
                    yield number, text
    except UnicodeDecodeError as error:
        raise DastreamError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise DastreamError(f"{path} is damaged after line {number}: {error}") from error
    except OSError as error:
        raise DastreamError(f"cannot read {path}: {error.strerror or error}") from error
