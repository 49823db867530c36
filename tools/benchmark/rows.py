"""What a measurement gives, and how two things are timed side by side."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    """One line of the table."""

    work: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""


def timed(work: Callable[..., object], *arguments: object) -> float:
    """The seconds that one call takes."""
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def duration(seconds: float) -> str:
    """With a unit that suits it."""
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def faster(work: str, ours: float, peer: float, name: str, target: str) -> Row:
    """A row for work that should take less time than the peer's."""
    return Row(work, duration(ours), f"{name}: {duration(peer)}", f"{peer / ours:.1f}× faster", target)


def within(work: str, ours: float, peer: float, name: str, target: str) -> Row:
    """A row for work that includes the peer's, and should add little."""
    return Row(work, duration(ours), f"{name}: {duration(peer)}", f"{ours / peer:.2f}× the time", target)
