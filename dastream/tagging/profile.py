"""What the tagger needs of a speaker's profile, and the examples that profiles are fitted to."""

from dataclasses import dataclass

import msgspec

from dastream.tagging.scene import Token
from dastream.tagging.weights import Weights
from dastream.words import Word

SITE_PREFIX = "site:"


class Example(msgspec.Struct, frozen=True):
    """One act, as the tagger saw it. It suits any model that has its label."""

    dialog: str
    speaker: str
    label: str
    words: list[Word]
    tokens: list[Token]
    """The act's tokens, after some earlier ones of its turn and before the later ones that it saw."""
    first: int
    """Where in `tokens` the act begins."""


@dataclass(frozen=True, eq=False)
class Profile:
    """A speaker's or a site's difference from a model's weights."""

    model: str
    """The checksum of that model."""
    difference: Weights


def site_profile(site: str) -> str:
    """The name of the profile for a site's anonymous visitors."""
    return SITE_PREFIX + site
