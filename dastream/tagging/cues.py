"""Sparse features. A token has cues, and each cue scores the words within two of that token."""

from bisect import bisect
from collections.abc import Collection, Sequence

from dastream.tagging.scene import END, Token

REACH = 2
SLOTS = 2 * REACH + 1
"""A cue has a row of weights for each slot: slot `REACH + d` scores the word `d` places before its token."""

START = Token("<s>")
"""Stands before a turn's first word."""

GROUPS = {"words": "123", "affixes": "a", "boundary": "b", "timing": "t", "context": "c", "bias": "0"}
"""Each group's kinds of cue. A cue's first character is its kind."""

# The slots in which each kind counts: an n-gram must lie wholly within two words of the one that it scores.
_SLOTS_OF = {
    "0": (2,),
    "1": (0, 1, 2, 3, 4),
    "2": (1, 2, 3, 4),
    "3": (2, 3, 4),
    "a": (2,),
    "b": (2,),
    "t": (2, 3),
    "c": (2, 3),
}
_SECONDS = (0.01, 0.1, 0.2, 0.35, 0.5, 0.8, 1.5, 4.0)
BIAS = "0"
BOUNDARY = ("b inside", "b last")


def ngrams(second_last: str, last: str, word: str) -> tuple[str, str, str]:
    """The cues of the n-grams that end with a word."""
    return f"1 {word}", f"2 {last} {word}", f"3 {second_last} {last} {word}"


def cues_of(second_last: Token, last: Token, token: Token, groups: Collection[str]) -> list[str]:
    """The cues of a token, given the two before it."""
    word, cues = token.word, [BIAS]
    if "words" in groups:
        cues += ngrams(second_last.word, last.word, word)
    if "affixes" in groups and len(word) > 3 and word != END:
        cues += (f"a -{word[-1:]}", f"a -{word[-2:]}", f"a -{word[-3:]}", f"a {word[:3]}-")
    if "boundary" in groups and token.boundary is not None:
        cues.append(BOUNDARY[token.boundary])
    if "timing" in groups and token.timing:
        pause, duration, since_others = (bisect(_SECONDS, value) for value in token.timing[:3])
        kind = "end" if word == END else "word"
        cues += (f"t {kind} pause {pause}", f"t {kind} lasts {duration}", f"t {kind} others {since_others}")
    if "context" in groups and token.fresh and last.word == START.word:
        cues += (f"c {token.context}", f"c {token.context} {word}")
    return cues


def features(tokens: Sequence[Token], groups: Collection[str]) -> list[list[tuple[str, int]]]:
    """For each word of a turn, the cues that score it and the slot of each: what a trainer fits."""
    words = sum(token.word != END for token in tokens)
    found: list[list[tuple[str, int]]] = [[] for _ in range(words)]
    padded = [START, START, *tokens]
    for index, token in enumerate(tokens):
        for cue in cues_of(padded[index], padded[index + 1], token, groups):
            for slot in _SLOTS_OF[cue[0]]:
                if 0 <= (scored := index + REACH - slot) < words:
                    found[scored].append((cue, slot))
    return found
