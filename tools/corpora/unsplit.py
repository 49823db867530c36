"""The sources that have four kiosk labels already, one sentence a line: Czech text, and the acted speech."""

import re
from collections.abc import Iterator
from typing import Any

from dastream.corpus.lines import Line
from dastream.words import split
from tools.corpora.acts import ANY_QUESTION, Act, either, plain
from tools.corpora.formulas import formula_act, peel
from tools.corpora.sentences import evident_label

_CZECH_FORMULAS = {
    label: re.compile(pattern)
    for label, pattern in {
        "yes": "ano|jo|jasně|jistě|samozřejmě|určitě|ano prosím",
        "no": "ne|nikoli|nikoliv|kdepak|ale ne|ne (?:děkuji|děkuju|díky)",
        "backchannel": "aha|hm+|mhm|ach|ó|jé",
        "yes|backchannel": "dobře|dobrá|fajn|no jo",
        "floor": "no|tak|takže|nuže|hele|no tak",
        "repeat_request": "cože|co prosím|(?:můžeš|můžete) to (?:prosím )?zopakovat",
        "greeting": "dobr[ýé] (?:den|večer|ráno|odpoledne)|haló|zdravím|vítej(?:te)?",
        "greeting|goodbye": "ahoj|čau|nazdar",
        "thanks": "(?:moc |mockrát )?(?:děkuj[iu]|děkujeme|díky)(?: (?:ti|vám|moc|mockrát|pěkně))*"
        "(?: za .*)?",
        "goodbye": "na ?shledanou|sbohem|dobrou noc|měj(?:te)? se(?: hezky| dobře)?|šťastnou cestu",
    }.items()
}
_INFINITIVE = re.compile(r"\w+[aeěiíyýáu]t\b|\w+(?:ést|íst|ct)\b")
_LET_US = re.compile(r"(?:tak )?\w+(?:[ďťňřžčšjl]|[^aeáí]ě)me\b")


def _czech_formula(text: str) -> str | None:
    return next((label for label, pattern in _CZECH_FORMULAS.items() if pattern.fullmatch(text)), None)


def czech_lines(row: dict[str, Any]) -> Iterator[Line]:
    """A Czech sentence, with each formula before a comma as an act of its own."""
    words, acts = split(row["text"]), []
    while True:
        size = next((n for n, word in enumerate(words, 1) if word.text[-1] in ",.!?"), len(words))
        label = _czech_formula(plain(words[:size]))
        if not label or (words[size - 1].text.endswith("?") and label != "repeat_request"):
            break
        acts.append(Act(words[:size], label))
        words = words[size:]
    if words:
        acts.append(Act(words, _czech_label(row["label"], plain(words))))
    # Home Assistant's sentences are grouped by intent, but each is said by itself.
    dialog = f"{row['dialog']}/{row['text']}" if "intent" in row else row["dialog"]
    return (act.line(dialog, row["speaker"]) for act in acts)


def _czech_label(label: str, text: str) -> str:
    if label == "order" and (_INFINITIVE.match(text) or _LET_US.match(text)):
        return "statement|order"
    return ANY_QUESTION if label == "yes_no_question" and re.search(r" (?:a?nebo) (?!ne$)", text) else label


def acted_label(row: dict[str, Any], language: str) -> str:
    """The label of a whole acted line. Its source calls every formula a statement."""
    label, words = row["label"], split(row["text"])
    text = plain(words)
    if language == "cs":
        formula = _czech_formula(text)
        label = _czech_label(label, text)
    else:
        kind, last = peel(words)[-1]
        formula = formula_act(kind, last, asked=False, agrees=None).label if kind else None
        if label in ("statement", "order") and evident_label(plain(last)) == "statement|order":
            label = "statement|order"
    if formula == "repeat_request" or (formula and label == "statement"):
        return formula if formula != "floor" else either(formula, label)
    return label
