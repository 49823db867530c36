"""Tells the kiosk's own voice from a visitor's, by when the words were spoken and what they are."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from dastream.alignment.matching import duration
from dastream.inputs import PromptStarted
from dastream.words import Word, normalise, split

_MOST_WORDS = 200  # compared at once, as the work grows faster than their number
_SPEECH_STARTS = 1.0  # seconds that a synthesiser may take before it speaks


class Prompt:
    """One thing that the kiosk says. Times are seconds on the engine's clock."""

    def __init__(self, message: PromptStarted, now: float) -> None:
        words = split(message.text)
        self.message = message
        self.start = now
        self.end = now + (
            _SPEECH_STARTS + 1.25 * duration(words) if message.duration is None else message.duration
        )
        self._left = [normalise(word.text) for word in words]  # what no final has echoed yet
        self._echoed = False

    def echo(
        self, words: Sequence[Word], *, start: float, heard: bool, now: float, guard: float, final: bool
    ) -> set[int]:
        """Which words are this prompt's. They began at `start` if the audio `heard` them, or else by then."""
        said, left = [normalise(word.text) for word in words[:_MOST_WORDS]], self._left[:_MOST_WORDS]
        if start > self.end + guard or set(left).isdisjoint(said):
            return set()
        steps = SequenceMatcher(None, said, left, autojunk=False).get_opcodes()
        own: set[int] = set()
        reached = matched = 0
        for kind, first, stop, left_first, left_stop in steps:
            if kind == "replace":
                inside = first > 0 and stop < len(said)
                if not _misheard(said[first:stop], left[left_first:left_stop], first == 0, inside):
                    continue
            elif kind != "equal":
                continue
            if not own:
                skipped = left_first
            own.update(range(first, stop))
            matched += (stop - first) * (kind == "equal")
            reached = min(left_stop, left_first + stop - first)
        whole, opens, closes = len(own) == len(said), skipped == 0, reached == len(left)
        most = len(own) >= 0.6 * len(left) and 2 * matched >= len(own)
        if start < self.end - 0.1 if heard else now < self.end:  # surely while the kiosk spoke
            # A visitor may use its words too, but an echo is long, or is its beginning or its end.
            found = matched >= 3 and (most or 0.6 * len(said) <= len(own) or matched >= 5)
            found = found or (whole and (opens or closes or not final))
        elif 0 not in own:
            found = False
        elif matched >= 3:
            found = most or (whole and (opens or (closes and not heard)))
        else:  # "yes" after "say yes or no" is the visitor's
            found = whole and opens and (not final or (start < self.end and (closes or self._echoed)))
        if not found or (heard and words and start + duration(words) < self.start):
            return set()
        if final:
            self._left, self._echoed = self._left[reached:], True
        return own


def _misheard(said: Sequence[str], spoken: Sequence[str], leading: bool, inside: bool) -> bool:
    """Whether a recogniser may have made `said` of the prompt's words in the same place."""
    if len(said) > len(spoken) + 2 or len(said) > 8:
        return False
    if inside:
        return len(said) <= len(spoken) + 1
    near = spoken[-len(said) :] if leading else spoken[: len(said)]
    return SequenceMatcher(None, "".join(said)[:80], "".join(near)[:80]).ratio() >= 0.5
