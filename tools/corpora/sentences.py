"""What the form of an English sentence says about its label, and where run-on sentences part."""

import re
from functools import cache

from dastream.words import Word
from tools.corpora.acts import ANY_QUESTION, plain
from tools.corpora.formulas import FILLER
from tools.corpora.templates import EXAMPLES, read_sections

_WH = r"(?:what|where|when|why|who|whom|whose|which|how)(?:'s|'re|'d|'ll|s)?"
_PREPOSITION = "(?:at|in|on|for|from|to|with|of|by|about|around|until|till|during|under)"
_BE = "(?:is|are|was|were|am|isn't|aren't|wasn't|weren't|does|doesn't|did|didn't|has|hasn't)"
_MODAL = "(?:can|could|would|will|shall|should|may|might|can't|couldn't|wouldn't|won't|shouldn't)"
_PERSON = "(?:i|you|we|they|he|she)"
_THING = "(?:it|there|that|this|these|those|the|my|your|their|everything|any\\w*|some(?:one|body|thing))"
_INVERTED = (
    f"(?:(?:{_BE}|{_MODAL}) (?:{_PERSON}|{_THING})|(?:do|don't|have|haven't) {_PERSON}"
    f"|do (?:any of|these|those) \\w+ \\w+)(?= |$)"
)
_SUBJECT = rf"(?:{_PERSON}|it|there|that(?='| is| will| would| sounds| works| was))(?:'\w+)?(?= )"
_LINK = f"(?:(?:and|but|or|then|also|so|now|first|instead|{FILLER}) )*"

_wh_first = re.compile(f"{_LINK}(?:{_PREPOSITION} )?{_WH}(?= |$)").match
_wh_inverted = re.compile(
    f"{_LINK}(?:{_PREPOSITION} )?(?:(?:how|what) about|(?:what|where|who|how|when)(?:'s|s)"
    f"|{_WH}(?: (?!{_PERSON}\\b|it\\b|that\\b|the\\b|this\\b)\\w+){{0,3}} {_INVERTED})(?= |$)"
).match
_wh_last = re.compile(
    f"(?:\\b{_PREPOSITION} (?:what|which|how|where|when|whom?)\\b(?! {_PERSON}| it)"
    f"|(?<!know )\\b(?:what|where|when|who|how many|how much|what time)$)"
).search
_inverted = re.compile(f"{_LINK}(?:please )?{_INVERTED}").match
_alternatives = re.compile(r" or (?!not\b|so\b|something|anything|whatever|what$|more\b|less\b)").search
_let = re.compile(
    f"{_LINK}(?:just |please )?(?:let's|lets|let us(?! know)|let me(?! know| out| in$)|lemme)\\b"
).match
_command = re.compile(
    f"{_LINK}(?P<polite>(?:please|kindly) )?(?:just |also |now )?(?P<negated>(?:don't|do not|never) )?"
    r"(?P<verb>[\w']+)(?: (?P<next>[\w']+))?"
).match
_NOT_AN_OBJECT = re.compile(rf"(?:{_BE}|{_MODAL}|of|i|we|they|he|she|and|or|number|\w+'s)$")
# "Check out date is Friday" only begins like an imperative.
_noun_phrase = re.compile(
    rf"(?!confirm|verify|note)\w+(?: (?!(?:{_WH}|{_PERSON}|{_THING}|me|if|whether|sure)\b)[\w-]+){{1,3}}"
    r" (?:is|was|will|would|sounds|works)\b"
).match
_NOT_A_COMMAND = re.compile(f"{_SUBJECT}|(?:and|but|for|with|an?|the|{_MODAL}) ")
_subject = re.compile(f"{_LINK}{_SUBJECT}").match
_dependent = re.compile(
    rf"{_LINK}(?:if|when|once|as|since|because|while|before|after|although|though|unless|whenever)\b"
    r"|.*\b(?:confirm\w*|verify|sure|correct that|think|say|said|know|tell me)\b"
).match
_verb = re.compile(
    rf"\b(?:{_BE}|{_MODAL}|have|need|want|sounds?|works?|found|\w+'(?:s|d|ll|m|re|ve))\b"
).search
_broken = re.compile(
    r"(?:\b(?:the|a|an|my|your|our|their|very|and|but|or|because|if|than|whether|i|we|they|he|she|gonna"
    r"|(?:it|that|there|what|he|she)'s|\w+'(?:re|ve|ll|m|d)|(?:kind|sort|lot|one|some) of"
    rf"|(?:it|that|this|there|which) (?:is|was)|(?:have|going|need|want) to)|^\w+ (?:to|of|in|is|you))"
    rf"(?: (?:{FILLER}))*$"
).search


@cache
def _verbs() -> frozenset[str]:
    """The verbs that the written examples use as imperatives."""
    return frozenset(row.split(";")[0].split()[0] for row in read_sections(EXAMPLES / "en")["verb"].frames)


def question_label(text: str) -> str:
    """Which kind of question plain words are, given that they are one."""
    if _wh_inverted(text) or (_wh_first(text) and not re.match(f"{_LINK}(?:when|which is) .* .* .*", text)):
        return "other_question"
    if _inverted(text):
        return ANY_QUESTION if _alternatives(text) else "yes_no_question"
    if re.search(f"\\b{_WH}(?: \\w+){{0,3}} {_INVERTED}", text) or _wh_last(text):
        return "other_question"
    return ANY_QUESTION if _alternatives(text) or _wh_first(text) else "yes_no_question"


def evident_label(text: str) -> str | None:
    """The label that the word order shows without any punctuation, if it shows one."""
    if _wh_inverted(text) or _inverted(text):
        return question_label(text)
    if _let(text):
        return "statement|order"
    return "order" if _is_imperative(text) else None


def _is_imperative(text: str) -> bool:
    if not (match := _command(text)):
        return False
    if match["verb"] not in _verbs():
        return bool(match["polite"] and match["next"]) and not _NOT_A_COMMAND.match(f"{match['verb']} ")
    if match["polite"] or match["negated"]:
        return match["verb"] != "think"
    if _NOT_AN_OBJECT.match(match["next"] or "") or _noun_phrase(text):
        return False
    return not re.match("(?:think|have|do) ", text)


def has_subject(text: str) -> bool:
    """Whether a pronoun opens the clause, as in a declarative."""
    return bool(_subject(text))


def breaks_off(text: str) -> bool:
    """Whether the words end where no sentence can."""
    return bool(_broken(text))


def sentences(words: list[Word]) -> list[list[Word]]:
    """The words, parted at sentence marks and between main clauses that were run together."""
    parts, start = [], 0
    for at in range(1, len(words)):
        if _parts(words[start:at], words[at:]):
            parts.append(words[start:at])
            start = at
    return [*parts, words[start:]]


def _parts(before: list[Word], after: list[Word]) -> bool:
    last = before[-1].text
    if last[-1] in "?!" or (last[-1] == "." and len(last) > 4 and after[0].text[0].isupper()):
        return True
    linked = after[0].text in ("and", "but", "so")
    if len(before) < 2 or len(after) < 3 or not (linked or last[-1] in ",.;"):
        return False
    first, second = plain(before), plain(after)
    if _dependent(first) or breaks_off(first) or second.startswith("or "):
        return False
    whole = bool(_verb(first)) or evident_label(first) is not None
    form = evident_label(second)
    return whole and (has_subject(second) or (form is not None and not (linked and form == "order")))
