"""Tables of text, for a terminal, Markdown or HTML. Whatever a cell holds stays text."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from dastream.terminal import printable

_MARKDOWN = re.compile(r"[\\`*\[\]<>|&]")


class Table(NamedTuple):
    """The first column names each row; the others hold figures."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        """The table without its title."""
        header, *rows = (
            [_MARKDOWN.sub(r"\\\g<0>", printable(cell)) for cell in row] for row in [self.header, *self.rows]
        )
        return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])

    def html(self) -> str:
        """A `table` element."""
        head = "".join(f'<th scope="col">{escape(cell)}</th>' for cell in self.header)
        body = "".join(
            f'<tr><th scope="row">{escape(name)}</th>{"".join(f"<td>{escape(c)}</td>" for c in cells)}</tr>\n'
            for name, *cells in self.rows
        )
        return f"<table><caption>{escape(self.title)}</caption>\n<tr>{head}</tr>\n{body}</table>"


def print_tables(tables: Iterable[Table]) -> None:
    """Draw the tables on standard output."""
    from rich import box
    from rich.console import Console
    from rich.table import Column
    from rich.table import Table as Drawn
    from rich.text import Text

    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 400
    for table in tables:
        columns = [
            Column(Text(printable(name)), justify="right" if number else "left", overflow="fold")
            for number, name in enumerate(table.header)
        ]
        drawn = Drawn(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for row in table.rows:
            drawn.add_row(*(Text(printable(cell)) for cell in row))
        console.print(Text(printable(table.title), style="bold"), drawn, "")


def percent(share: float | None, digits: int = 1) -> str:
    """A share as a percentage without its sign, or a dash."""
    return "–" if share is None else f"{100 * share:.{digits}f}"
