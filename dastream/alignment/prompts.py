"""What a kiosk has lately said."""

import math
from collections import deque

from dastream.alignment.clock import Placement
from dastream.alignment.echo import Prompt
from dastream.alignment.matching import duration
from dastream.inputs import PromptStarted
from dastream.settings import Settings

_KEPT = 4
_PRE_ROLL = 0.2  # seconds by which detected speech may seem to precede its prompt


class Prompts:
    """One site's last prompts. Times are seconds on the engine's clock."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._recent: deque[Prompt] = deque(maxlen=_KEPT)
        self._untaken: deque[Prompt] = deque(maxlen=_KEPT)

    @property
    def until(self) -> float:
        """When the last one ends."""
        return self._recent[-1].end if self._recent else -math.inf

    def start(self, message: PromptStarted, now: float) -> None:
        """The kiosk starts to speak."""
        self._recent.append(Prompt(message, now))
        self._untaken.append(self._recent[-1])

    def end(self, id: str | None, now: float) -> None:
        """The kiosk has finished the prompt with this id, or else its latest."""
        named = [prompt for prompt in self._recent if id is None or prompt.message.id == id]
        if named and not self._long_over(named[-1], now):
            named[-1].end = now

    def playing(self, at: float) -> bool:
        """Whether speech that starts then may be the kiosk's."""
        return any(prompt.start - _PRE_ROLL <= at < prompt.end for prompt in self._recent)

    def take_started(self, by: float) -> list[PromptStarted]:
        """The prompts that had started by then, each once."""
        started = []
        while self._untaken and self._untaken[0].start <= by:
            started.append(self._untaken.popleft().message)
        return started

    def without_echo(self, placed: Placement, final: bool, now: float) -> Placement:
        """The words that are not the kiosk's own."""
        for prompt in self._recent:
            if not placed.words or self._long_over(prompt, now):
                continue
            span, heard, guard = placed.span(), placed.doubt is None, self._settings.echo_guard
            if span and heard:
                start = span[0]
            else:
                start = now - (span[1] - span[0] if span else duration(placed.words))
                if len(placed.words) > 4:  # so long a match is the prompt's, even from a slow recogniser
                    guard += self._settings.max_delay
            if own := prompt.echo(placed.words, start=start, heard=heard, now=now, guard=guard, final=final):
                kept = [word for index, word in enumerate(placed.words) if index not in own]
                placed = Placement(kept, placed.offset, "the kiosk was speaking")
        return placed

    def _long_over(self, prompt: Prompt, now: float) -> bool:
        return now > prompt.end + self._settings.echo_guard + self._settings.dialog_idle
