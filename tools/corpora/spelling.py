"""Turns a corpus's spelling into what recognisers write."""

import re
from collections.abc import Sequence
from random import Random

from dastream.words import Word, normalise, spoken

_UNITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"]
_UNITS += ["twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"]
_TENS = {20: "twenty", 30: "thirty", 40: "forty", 50: "fifty", 60: "sixty", 70: "seventy", 80: "eighty"}
_TENS |= {90: "ninety"}
_VALUES = {word: value for value, word in [*enumerate(_UNITS), *_TENS.items()]}
_ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth"}
_ORDINALS |= {"nine": "ninth", "twelve": "twelfth"}
_NUMBER = re.compile(r"(\$)?(\d[\d,]*\d|\d)(?:([:.])(\d\d?))?(st|nd|rd|th)?(%|am|pm)?([,.?!]*)")
_STANDARD = {"kay": "okay", "mkay": "okay", "uhhuh": "uh-huh", "um-hmm": "mm-hmm", "cause": "because"}
_VARIANTS = {
    "okay": ["okay"] * 5 + ["ok"],
    "ok": ["okay", "okay", "ok"],
    "mm-hmm": ["mm-hmm", "mm-hmm", "mm-hmm", "mhm", "mhm", "mm hmm", "mmhmm", "uh-huh"],
    "uh-huh": ["uh-huh", "uh-huh", "uh huh"],
    "alright": ["alright", "all right"],
    "uh": ["uh"] * 20 + ["er", "eh"],
    "um": ["um"] * 20 + ["erm", "uhm"],
    "pm": ["pm", "p m", "p.m."],
}
_NOT_A_WORD = re.compile(r"(?!mm|hm|mhm)[b-df-hj-np-tv-xz]{1,3}|[eouy]|wha|tha|thi|som|al|ye|yo")


def cardinal(number: int) -> str:
    """A whole number in English words."""
    if number < 20:
        return _UNITS[number]
    if number < 100:
        head, rest = _TENS[number // 10 * 10], number % 10
    else:
        size, name = (100, "hundred") if number < 1000 else (1000, "thousand")
        head, rest = f"{cardinal(number // size)} {name}", number % size
    return f"{head} {cardinal(rest)}" if rest else head


def spell_number(text: str) -> str:
    """A number, time, price or ordinal as it is said; other text as it is."""
    if not (match := _NUMBER.fullmatch(text)):
        return text
    dollars, whole, mark, fraction, ordinal, unit, punctuation = match.groups()
    digits = whole.replace(",", "")
    by_digit = len(digits) > 4 and "," not in whole
    said = " ".join(_UNITS[int(digit)] for digit in digits) if by_digit else cardinal(int(digits))
    if ordinal:
        *head, last = said.split()
        said = " ".join([*head, _ORDINALS.get(last) or re.sub("y$", "ie", last) + "th"])
    if dollars:
        said += " dollars"
    if fraction and int(fraction):
        joint = "" if dollars else "point " if mark == "." else "oh " if int(fraction) < 10 else ""
        said += f" {joint}{cardinal(int(fraction))}"
    return said + {None: "", "%": " percent"}.get(unit, f" {unit}") + punctuation


def clean(words: Sequence[Word], *, unmarked_cuts: bool = False) -> list[Word]:
    """The words without cut-off ones and in standard spelling, as the rules expect them.

    With `unmarked_cuts`, a cut-off word has no hyphen, and is known by not being a word.
    """
    kept = []
    for word in spoken(words):
        text, bare = word.text, normalise(word.text)
        if text.endswith("-") and " " not in text:
            continue
        if "_" in text:
            text = text.replace("_", "")
        elif unmarked_cuts and _NOT_A_WORD.fullmatch(bare):
            continue
        elif bare in _STANDARD and (bare != "cause" or text[0] == "'"):
            text = _STANDARD[bare] + _punctuation(text)
        kept.append(Word(text, word.start, word.end))
    return kept


def vary(words: Sequence[Word], random: Random) -> list[Word]:
    """One recogniser's way to write the words: its own interjections, and either digits or spelt numbers."""
    digits = random.random() < 0.5
    varied: list[Word] = []
    for word in words:
        text, bare = word.text, normalise(word.text)
        if bare in _VARIANTS:
            text = random.choice(_VARIANTS[bare]) + _punctuation(text)
        elif not digits:
            text = spell_number(text)
        elif bare != "one" and (value := _value(bare)) is not None:
            text = f"{value}{_punctuation(text)}"
        varied += [word] if text == word.text else _placed(text.split(), word)
    return varied


def _value(word: str) -> int | None:
    tens, _, units = word.partition("-")
    if not units:
        return _VALUES.get(word)
    return _VALUES[tens] + _VALUES[units] if tens in _TENS.values() and units in _UNITS[1:10] else None


def _punctuation(text: str) -> str:
    return text[len(text.rstrip(",.?!")) :]


def _placed(texts: list[str], word: Word) -> list[Word]:
    """Words that share the time of the one that they replace."""
    if word.start is None or word.end is None:
        return [Word(text) for text in texts]
    edges = [round(word.start + (word.end - word.start) * n / len(texts), 3) for n in range(len(texts) + 1)]
    return [Word(text, edges[n], edges[n + 1]) for n, text in enumerate(texts)]
