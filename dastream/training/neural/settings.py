"""What a recipe says about an encoder. Importing this needs no PyTorch."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import msgspec

from dastream.corpus.lines import Line

_Count = Annotated[int, msgspec.Meta(ge=1)]
_Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]


class EncoderSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A recipe's `[encoder]` table."""

    epochs: _Count = 10
    embedding: _Count = 96
    """Values in a word's vector."""
    hidden: _Count = 192
    """Units in each LSTM layer."""
    layers: _Count = 1
    width: _Count = 128
    """Values that the CRF gets for each word."""
    memory: bool = False
    """Keep a speaker's state from turn to turn."""
    dropout: _Share = 0.2
    fresh_dropout: bool = False
    """Above the LSTM, drop other units at each word instead of the same ones all through: for little data."""
    word_dropout: _Share = 0.02
    """How often a frequent word is hidden behind its spelling. Rare ones are up to eight times as often."""
    jitter: _Share = 0.2
    """Noise on the other speakers' timing, which would else tell each training act from all others."""
    weight_decay: _Share = 0.1
    learning_rate: Annotated[float, msgspec.Meta(gt=0)] = 0.004
    batch: _Count = 2048
    """Tokens in each step."""
    teacher: str | None = None
    """A pretrained model, by hub name or folder, whose word vectors the encoder learns to use."""
    teacher_words: Annotated[int, msgspec.Meta(ge=0)] = 0
    """How many of the teacher's words to add to the vocabulary."""
    reader: str | None = None
    """A masked language model, by hub name or folder, that reads the corpora whose share is 1 or more."""
    swapped: _Share = 0.0
    """How often a content word that the reader has read is replaced by one that it finds alike."""
    label_bias: dict[str, float] = {}
    """Added to a label's score, where the corpora make it more or less common than it is."""
    boundary_bias: float = 0.0
    """Added to the score of ending an act. Viterbi finds too few, since a new act's labels share its odds."""
    asides: tuple[str, ...] = ()
    """Labels, the slightest first, whose acts a given act may include: "um yes" is then a `yes`."""
    recognizer_noise: bool = False
    """Train on what recognisers give: wrong words, and missing, loose or invented times."""


class Source(NamedTuple):
    """One corpus. A label "a|b" means either, and no label means any."""

    lines: Sequence[Line]
    share: float = 1.0
    """How much of it an epoch takes."""
    auxiliary: bool = False
    """It keeps labels of its own, and trains only the encoder."""
