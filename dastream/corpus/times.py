"""Times as spreadsheets write them: 12.5, 12,5, 1,234.5 or 0:20:34.5."""

import re
import unicodedata
from collections.abc import Iterable

_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_TIME = re.compile(r"(?:(\d{1,4}):)??(?:(\d{1,5}):)?((?=\.?\d)\d{0,12}(?:\.\d*)?(?:[eE][+-]?\d\d?)?) ?s?")


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks of those times that leave no doubt about theirs."""
    clear = (cell for cell in cells if not _GROUPED.fullmatch(cell))
    return {found[1] for cell in clear if (found := re.search(r"([.,])\d*$", cell[:40]))}


def seconds(cell: str, marks: set[str], assumed: str = "") -> float:
    """A time, or a ValueError.

    In 1,234 or 1.234 the mark is a decimal one if the file's other times use it so (`marks`). If they use
    none, it must be among the `assumed` ones.
    """
    plain = unicodedata.normalize("NFKC", cell[:40])
    grouped = _GROUPED.fullmatch(plain)
    if grouped and (len(marks) > 1 or not (marks or grouped[1] in assumed)):
        raise ValueError(
            f"the mark in the time {cell!r} may be for decimals or thousands: write 1234 or 1.2340"
        )
    if not (grouped and grouped[1] in (marks or assumed)) and (thousands := _THOUSANDS.fullmatch(plain)):
        plain = plain.replace(thousands[1], "")
    if not (time := _TIME.fullmatch(plain.replace(",", "."))):
        raise ValueError(f"{cell[:40]!r} is not a time: write seconds, such as 12.5 or 0:00:12.5")
    return round(3600 * int(time[1] or 0) + 60 * int(time[2] or 0) + float(time[3]), 6)
