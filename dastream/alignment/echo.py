"""Tells the kiosk's own voice from a visitor's, by when the words were spoken and what they are."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from dastream.alignment.matching import duration
from dastream.inputs import PromptStarted
from dastream.words import Word, normalise, split

_MOST_WORDS = 200  # compared at once, as the work grows faster than their number
_MOST_PAIRS = 1500  # of equal words; more are no real speech, and slow to compare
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
        counts = Counter(left)
        if start > self.end + guard or not 0 < sum([counts[word] for word in said]) <= _MOST_PAIRS:
            return set()
        own, matched, skipped, reached = _align(said, left)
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


def _align(said: Sequence[str], spoken: Sequence[str]) -> tuple[set[int], int, int, int]:
    """Which words are those spoken, how many of them exactly, and the part of `spoken` that they cover."""
    own: set[int] = set()
    matched = skipped = reached = 0
    for kind, first, stop, at, end in SequenceMatcher(None, said, spoken, autojunk=False).get_opcodes():
        if kind == "equal":
            if own and stop - first == 1 and at - reached > 2:  # one word from further on is chance
                continue
            matched += stop - first
        elif kind != "replace" or not _misheard(
            said[first:stop], spoken[at:end], leading=first == 0, inside=first > 0 and stop < len(said)
        ):
            continue
        skipped = skipped if own else at
        own.update(range(first, stop))
        reached = min(end, at + stop - first)
    return own, matched, skipped, reached


def _misheard(said: Sequence[str], spoken: Sequence[str], leading: bool, inside: bool) -> bool:
    """Whether a recogniser may have made `said` of the prompt's words in the same place."""
    if len(said) > len(spoken) + 2 or len(said) > 8:
        return False
    if inside:
        return len(said) <= len(spoken) + 1
    near = spoken[-len(said) :] if leading else spoken[: len(said)]
    return SequenceMatcher(None, "".join(said)[:80], "".join(near)[:80]).ratio() >= 0.5
