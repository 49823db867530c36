"""Showing users' text, and progress, in a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


def printable(text: str) -> str:
    """The text on one line, with anything that a terminal would obey spelled out."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, float], None]]:
    """A function of work done and total work, which draws a bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def progress(items: Iterable[T], title: str, total: int) -> Iterator[T]:
    """The items, behind a progress bar."""
    with progress_bar(title) as show:
        for done, item in enumerate(items):
            show(done, total)
            yield item
