"""Repairs the sentence types of SGD, Taskmaster and GUM, and turns them into kiosk labels."""

import re
from functools import partial
from typing import Any

from dastream.words import Word, split
from tools.corpora.acts import either
from tools.corpora.english import Reading
from tools.corpora.sentences import breaks_off, evident_label, has_subject, question_label
from tools.corpora.spelling import clean

_RUN_TOGETHER = re.compile(r"(?<=[a-z]{2}[,?!.])(?=[A-Za-z]{2}|I\b)")
_MENTIONS_ASKING = re.compile(r"(?:and |but )?(?:i|we)\b.*\b(?:like|want|need|wonder\w*|know|looking)\b")
_OPEN_WITHOUT_MARK = re.compile(
    r"(?:and )?(?:(?:in|from|to|at|for) )?(?:what|which|where|who|how (?:many|much|long))(?! a | an | i )\b"
)
_ELLIPTICAL = re.compile(
    r"(?:and )?(?:anything else|any other|(?:do you )?(?:want|need) (?:me|anything|any))"
)
_APPRECIATES = re.compile(r"(?:i |much |really )*appreciated?\b")


def read_typed(row: dict[str, Any]) -> Reading:
    """One sentence of a typed dialog, in which "yes" and "sure" never just listen."""
    acts = set(row.get("acts", "").split("+"))
    words = clean(split(_RUN_TOGETHER.sub(" ", row["text"])))
    says_yes = bool(re.match(r"\W*(?:y[eu]|sure|of course|absolutely|certainly)", row["text"], re.IGNORECASE))
    agrees = True if says_yes or acts & {"AFFIRM", "AFFIRM_INTENT"} else None
    return Reading(row["dialog"], row["speaker"], words, partial(_typed_label, row["label"], acts), agrees)


def _typed_label(kind: str, acts: set[str], text: str, words: list[Word]) -> str | None:
    form, marked = evident_label(text), "?" in words[-1].text
    if form == "order" and kind != "imp" and len(words) <= 2:
        return "statement|order"
    if form:
        return form
    if marked and _MENTIONS_ASKING.match(text):
        return "statement"
    if marked:
        label = question_label(text)
        # "Your destination?" is a fragment, but asks for more than a yes.
        open_ended = "REQUEST" in acts and not re.match(r"(?:is|are|do|does|will|would|can|you)\b", text)
        return either(label, "other_question") if open_ended else label
    if _OPEN_WITHOUT_MARK.match(text):
        return "other_question"
    if _ELLIPTICAL.match(text):
        return "yes_no_question"
    if _APPRECIATES.match(text):
        return "thanks"
    if has_subject(text) or kind == "decl":
        return "statement"
    return "statement|order" if kind == "imp" else either("statement", question_label(text))


def read_gum(row: dict[str, Any]) -> Reading:
    """One GUM sentence, whose type people gave it."""
    words = clean(split(re.sub(r"\[[^]]*\]|[()]", "", row["text"])))
    return Reading(row["dialog"], row["speaker"], words, partial(_gum_label, row["label"]))


def _gum_label(kind: str, text: str, words: list[Word]) -> str | None:
    if "?" in words[-1].text:
        return question_label(text)
    if words[-1].text.endswith(("—", "--", "...")) and breaks_off(text):
        return "disruption"
    form = evident_label(text)
    if kind == "imp":
        return form or ("statement" if has_subject(text) else "order")
    if kind in ("decl", "sub", "frag", "ger"):
        return either("statement", form) if form else "statement"
    return form or ("statement" if has_subject(text) else None)
