"""Acts in a terminal: finals scroll, and partials are redrawn on the last line."""

import os
import shutil
import sys
import unicodedata
from collections.abc import Iterable
from datetime import datetime

from dastream.events import Act, DialogEnded, Event
from dastream.terminal import printable

MAX_PARTIALS = 20


class Display:
    """Anywhere but in a terminal, it prints only finals and no escape codes."""

    def __init__(self, wall_clock: bool = True) -> None:
        """Each act is headed by the time of day, or else by its seconds into the dialog."""
        self._wall_clock = wall_clock
        self._live = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self._styled = self._live and not os.environ.get("NO_COLOR")
        self._partials: dict[str, Act] = {}

    def show(self, events: Iterable[Event]) -> None:
        """Take events of any kind."""
        for event in events:
            self._show(event)

    def note(self, text: str) -> None:
        """Print a line among the acts."""
        self._draw(self._style(33, text))

    def _show(self, event: Event) -> None:
        if isinstance(event, Act):
            if event.state == "partial":
                self._partials[event.id] = event
                if len(self._partials) > MAX_PARTIALS:
                    del self._partials[next(iter(self._partials))]
            else:
                self._partials.pop(event.id, None)
            self._draw(self._line(event) if event.state == "final" else None)
        elif isinstance(event, DialogEnded) and self._live:
            self._draw(self._style(2, f"{event.site}: the dialog has ended ({event.reason})"))

    def _line(self, act: Act) -> str:
        if self._wall_clock:
            when = datetime.fromisoformat(act.time).astimezone().strftime("%H:%M:%S")
        else:
            when = " " * 8 if act.start is None else f"{act.start:6.1f} s"
        who = printable(f"{act.site}/{act.speaker}")
        label = self._style(1, f"{act.label:15}")
        late = self._style(2, "  (late)") if act.late else ""
        return f"{self._style(2, when)}  {who:14}  {label}  {act.confidence:.2f}  {printable(act.text)}{late}"

    def _style(self, code: int, text: str) -> str:
        return f"\x1b[{code}m{printable(text)}\x1b[0m" if self._styled else printable(text)

    def _draw(self, line: str | None) -> None:
        text = "" if line is None else line + "\n"
        if self._live:
            pending = printable("  ".join(f"{act.text} [{act.label}?]" for act in self._partials.values()))
            text = f"\r\x1b[K{text}{self._style(2, _tail(pending, shutil.get_terminal_size().columns - 1))}\r"
        if text:
            print(text, end="", flush=True)


def _tail(text: str, columns: int) -> str:
    """As much of its end as fits, since a line that wraps cannot be redrawn."""
    for start in range(len(text), 0, -1):
        columns -= 2 if unicodedata.east_asian_width(text[start - 1]) in "WF" else 1
        if columns < 0:
            return text[start:]
    return text
