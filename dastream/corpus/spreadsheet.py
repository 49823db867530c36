"""Imports CSV and TSV as spreadsheets save them: one act a row, under a header."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

import soundfile

from dastream.corpus.fields import field_named, simplified
from dastream.corpus.lines import Line
from dastream.corpus.reader import at_line, checked
from dastream.corpus.times import decimal_marks, seconds
from dastream.errors import DastreamError

FIELDS = ("text", "label", "dialog", "speaker", "start", "end", "audio")
MAX_TITLE_ROWS = 50

_UNIT = re.compile(r"[\s_(\[]+(ms|s|sec|secs|seconds)[)\]]?\s*$", re.IGNORECASE)


def read_spreadsheet(path: Path, names: Mapping[str, str], encoding: str = "utf-8-sig") -> list[Line]:
    """The acts. `names` gives the header of any field whose column has an unusual one."""
    try:
        content = path.read_text(encoding)
    except (UnicodeError, LookupError) as error:
        raise DastreamError(
            f"{path} is not {encoding.removesuffix('-sig')} text: save it as CSV UTF-8, "
            "or give its --encoding, such as cp1252, cp1250 or utf-16"
        ) from error
    delimiter, header_at, header = _header(path, content, names)
    columns = _columns(path, header_at, header, names)
    rows = [
        (number, row)
        for number, row in _rows(path, content, delimiter)
        if number > header_at and any(row) and row != header
    ]
    return checked(_lines(path, rows, header, columns, delimiter), path)


def _rows(path: Path, content: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line number, and its cells without the space around and within them."""
    reader = csv.reader(io.StringIO(content), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 1
    try:
        for row in reader:
            yield number, [" ".join(cell.lstrip("\ufeff").split()) for cell in row]
            number = reader.line_num + 1
    except csv.Error as error:
        raise at_line(path, number, f"{error}: check the quotation marks") from error


def _header(path: Path, content: str, names: Mapping[str, str]) -> tuple[str, int, list[str]]:
    """The delimiter, and the row near the top that names the most fields, the text among them."""
    found = []
    for delimiter in ",;\t|":
        try:
            for number, row in islice(_rows(path, content, delimiter), MAX_TITLE_ROWS):
                fields = {_field(cell, names) for cell in row} & set(FIELDS)
                if "text" in fields:
                    found.append(((len(fields), -number), (delimiter, number, row)))
        except DastreamError:
            continue  # quoted for another delimiter
    if not found:
        raise DastreamError(
            f"{path} has no header with a column {names.get('text', 'text')!r}: "
            "add a header row, or name the column with --field text=HEADER"
        )
    return max(found, key=lambda candidate: candidate[0])[1]


def _field(header: str, names: Mapping[str, str]) -> str | None:
    return field_named(header, names) or field_named(_UNIT.sub("", header[:200]), names)


def _columns(path: Path, number: int, header: list[str], names: Mapping[str, str]) -> dict[str, int]:
    columns = {}
    for field in FIELDS:
        candidates = [index for index, cell in enumerate(header) if _field(cell, names) == field]
        candidates = [index for index in candidates if simplified(header[index]) == field] or candidates
        if len(candidates) > 1:
            both = " and ".join(repr(header[index]) for index in candidates[:2])
            raise at_line(
                path, number, f"{both} could each be the {field}: choose with --field {field}=HEADER"
            )
        if candidates:
            columns[field] = candidates[0]
        elif field in names:
            raise at_line(path, number, f"the header has no column {names[field]!r}")
    if ("start" in columns) != ("end" in columns):
        missing = "end" if "start" in columns else "start"
        raise at_line(
            path, number, f"times need an {missing} column too: name it with --field {missing}=HEADER"
        )
    return columns


def _lines(
    path: Path, rows: list[tuple[int, list[str]]], header: list[str], columns: dict[str, int], delimiter: str
) -> Iterator[tuple[int, Line]]:
    table = [{field: row[at] if at < len(row) else "" for field, at in columns.items()} for _, row in rows]
    filled = {field for cells in table for field, cell in cells.items() if cell}
    marks = decimal_marks(cells.get(field, "") for cells in table for field in ("start", "end"))
    width = max(index for index, cell in enumerate(header, 1) if cell)
    spellings: dict[tuple[str, str], str] = {}

    def time(cells: dict[str, str], field: str) -> float:
        if _in_milliseconds(header[columns[field]]):
            return seconds(cells[field], marks) / 1000
        return seconds(cells[field], marks, assumed="." if delimiter == "," else ".,")

    for count, ((number, row), cells) in enumerate(zip(rows, table, strict=True), 1):
        try:
            if any(row[width:]):
                raise ValueError("more cells than the header has: put quotation marks around the text")
            for field in ("text", *sorted(filled & {"dialog", "speaker"})):
                if not cells[field]:
                    raise ValueError(f"the {field} is empty: fill it in, or delete the row")
            for field in sorted(filled & {"label", "speaker"}):
                if (usual := spellings.setdefault((field, cells[field].casefold()), cells[field])) != cells[
                    field
                ]:
                    raise ValueError(f"the {field} {cells[field]!r} is spelled {usual!r} further up")
            line = Line(cells["text"], cells.get("dialog", ""), cells.get("speaker", ""), cells.get("label"))
            if cells.get("start") or cells.get("end"):
                line.start, line.end = time(cells, "start"), time(cells, "end")
            line.audio = cells.get("audio", "").replace("\\", "/") or None
            if line.audio and "start" not in filled and (clip := path.parent / line.audio).is_file():
                line.start, line.end = 0.0, round(soundfile.info(clip).duration, 3)
        except (ValueError, soundfile.SoundFileError) as error:
            raise at_line(path, number, error) from error
        if not line.dialog:  # rows that nothing ties together are separate examples
            is_talk = "start" in filled or ("speaker" in filled and not line.audio)
            line.dialog = path.stem if is_talk else f"{path.stem}-{count}"
        yield number, line


def _in_milliseconds(header: str) -> bool:
    return (unit := _UNIT.search(header[:200])) is not None and unit[1].lower() == "ms"
