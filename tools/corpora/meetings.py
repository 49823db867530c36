"""What the tags of the two meeting corpora, MRDA and AMI, say in kiosk labels."""

import re
from functools import partial
from typing import Any

from dastream.words import Word, normalise
from tools.corpora.acts import ANY_QUESTION, either
from tools.corpora.english import Reading
from tools.corpora.sentences import breaks_off, evident_label, has_subject, question_label
from tools.corpora.spelling import clean

# People also open a fragment with a bare verb ("record the digits"), so without a command tag it takes
# an object pronoun or a particle to be sure of an imperative.
_surely_imperative = re.compile(
    r"(?:(?:and|but|or|then|just) )*(?:please |don't (?!think|have|need|want|see|remember|get)"
    r"|(?:wait|look|listen|hang on|hold on|go ahead|go on|come on|excuse me|make sure|never mind)\b"
    r"|\w+ (?:me|us|it|them|him|her)\b)"
).match


def read_mrda(row: dict[str, Any]) -> Reading:
    """One MRDA act; its `tag` is a general tag, then `^` and specific ones, then `.` and a disruption."""
    general, *specific = re.split(r"[\^.:]", row["tag"])
    tags = {general, *specific}
    words = _words(row)
    agrees = True if "aa" in tags else False if tags & {"b", "bk"} else None
    label = partial(_mrda_label, general, tags)
    return Reading(
        row["dialog"],
        row["speaker"],
        clean(words),
        label,
        agrees,
        question=general.startswith("q") or general == "bh",
        stalls=general in ("fg", "fh", "h"),
    )


def _mrda_label(general: str, tags: set[str], text: str, words: list[Word]) -> str:
    if tags & {"%-", "%--"}:
        return _broken_label(text, _mrda_label(general, tags - {"%-", "%--"}, text, words))
    if general in ("z", "x", "%"):
        return _guess(text)
    if "br" in tags and len(words) <= 2 and re.search("what|huh|sorry|excuse|hmm|again", text):
        return "repeat_request"
    if general in ("qw", "qo"):
        return "other_question" if question_label(text) == "other_question" else ANY_QUESTION
    if general in ("qr", "qrr"):
        return ANY_QUESTION
    if general.startswith("q") or general == "bh":
        return question_label(text)
    if general in ("fg", "fh", "h"):
        return "floor" if len(words) <= 2 else "statement|floor"
    if general == "b" or ("bk" in tags and len(words) == 1):
        return "statement|backchannel"
    return _unasked_label(text, commands=bool(tags & {"co", "cs"})) if general == "s" else _guess(text)


def read_ami(row: dict[str, Any]) -> Reading:
    """One AMI act. Its labels say what an act is for, so the form comes from its punctuation and words."""
    tag, accepts = row["label"], row.get("reply") == "POS"
    agrees = False if tag in ("bck", "und") else True if accepts and tag == "inf" else None
    words = clean(_words(row), unmarked_cuts=True)
    return Reading(
        row["dialog"], row["speaker"], words, partial(_ami_label, tag), agrees, stalls=tag == "stl"
    )


def _ami_label(tag: str, text: str, words: list[Word]) -> str:
    if words[-1].text.endswith("?"):
        return question_label(text)
    if tag == "stl" and len(words) == 1 and not has_subject(f"{text} "):
        return "floor|disruption"
    if tag in ("fra", "stl"):
        return _broken_label(text, _guess(text))
    if tag in ("bck", "und", "oth", "unlab"):
        return "order" if _surely_imperative(text) and evident_label(text) == "order" else _guess(text)
    form = evident_label(text)
    if tag.startswith("el."):
        label = form or either("statement", question_label(text))
    else:
        label = _unasked_label(text, commands=tag == "sug")
    unfinished = normalise(words[-1].text[-1]) and breaks_off(text)
    return either(label, "disruption") if unfinished else label


def _unasked_label(text: str, *, commands: bool) -> str:
    """The label of words that the source does not call a question."""
    form = evident_label(text)
    if form == "order" and (commands or _surely_imperative(text)):
        return form
    return either("statement", form) if form else "statement"


def _guess(text: str) -> str:
    """All that words can be whose tag says nothing of their form."""
    if form := evident_label(text):
        return either(form, "statement")
    if breaks_off(text):
        return "statement|disruption"
    return "statement" if has_subject(text) or text.count(" ") > 1 else "statement|backchannel|floor"


def _broken_label(text: str, whole: str) -> str:
    """The label of an act that was broken off, and would have been `whole`. The words may not show it."""
    return "disruption" if breaks_off(text) else either(whole, "disruption")


def _words(row: dict[str, Any]) -> list[Word]:
    """The timed words, with the punctuation that the text has."""
    timed, written = row.get("words") or [], row["text"].split()
    texts = written if len(written) == len(timed) else [word[0] for word in timed]
    return [Word(text, start, end) for text, (_, start, end) in zip(texts, timed, strict=True)]
