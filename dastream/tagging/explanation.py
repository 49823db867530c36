"""Which inputs decided an act's label, found by taking each away in turn."""

import math
from collections.abc import Sequence

import msgspec

from dastream.tagging.model import Model
from dastream.tagging.profile import Example, Profile
from dastream.tagging.scene import Token
from dastream.tagging.scorer import Scorer

_SUBSTITUTE = "…"  # a word that no model knows


def explain(model: Model, example: Example, profile: Profile | None = None) -> list[tuple[str, float]]:
    """Each word, the timing, the context and the profile, with the log odds that it adds to the act's label.

    The strongest comes first. This covers what the words said; prosody's share is in the act's event.
    """
    tokens, replace = example.tokens, msgspec.structs.replace
    without: dict[str, list[Token]] = {}
    for number, word in enumerate(example.words):
        at = example.first + number
        hidden = [*tokens[:at], replace(tokens[at], word=_SUBSTITUTE), *tokens[at + 1 :]]
        without[f"word {number + 1}: {word.text}"] = hidden
    if any(token.timing for token in tokens):
        without["pauses and durations"] = [replace(token, timing=()) for token in tokens]
    if context := tokens[example.first].context:
        without[f"after the other side's {context}"] = [
            replace(token, context="", heard="", fresh=False) for token in tokens
        ]
    whole = _log_odds(model, profile, example, tokens)
    shares = {name: whole - _log_odds(model, profile, example, rest) for name, rest in without.items()}
    if profile:
        shares["the profile"] = whole - _log_odds(model, None, example, tokens)
    return sorted(shares.items(), key=lambda share: -abs(share[1]))


def _log_odds(model: Model, profile: Profile | None, example: Example, tokens: Sequence[Token]) -> float:
    """For the example's label against all others, with its boundaries fixed and its neighbours left out."""
    scorer, count = Scorer(model, profile), len(example.words)
    scorer.replace(0, tokens)
    emissions, labels = scorer.emissions(example.first)[:count], len(model.labels)
    scores = emissions[:-1, :labels].sum(axis=0) + emissions[-1, labels:]
    if count > 1:
        scores += (count - 2) * scorer.transitions.diagonal()[:labels] + scorer.transitions.diagonal(labels)
    others = scores.tolist()
    own = others.pop(model.labels.index(example.label))
    top = max(others, default=own)
    return own - top - math.log(sum(math.exp(score - top) for score in others) or 1.0)
