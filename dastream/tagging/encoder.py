"""The causal encoder at run time: an LSTM over one speaker's tokens, in NumPy."""

import re
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import log1p

import msgspec
import numpy as np

from dastream.tagging.cues import REACH
from dastream.tagging.scene import TIMING, Token
from dastream.tagging.weights import unpack_names

State = list[tuple[np.ndarray, np.ndarray]]
"""Each layer's output and cell."""

SIGNALS = len(TIMING) + 9
GIVEN, TIMED, OTHERS = slice(1, 3), 3, slice(9, None)
"""Among the signals: the given boundary, whether there are times, and what concerns other speakers."""
UNKNOWN = "<unk>"
_UNTIMED = (0.0,) * (SIGNALS - 3)
_DIGIT = re.compile(r"\d")


class EncoderMeta(msgspec.Struct, frozen=True):
    """What an encoder's arrays do not say."""

    layers: int
    memory: bool
    """Whether a speaker's state lasts from turn to turn."""


def signals(token: Token) -> tuple[float, ...]:
    """A token's numbers, scaled to about ±1."""
    flags = (token.fresh, token.boundary is True, token.boundary is False)
    if not token.timing:
        return flags + _UNTIMED
    pause, duration, since_others, others_words, since_act, act_duration, share, others, *overlap = (
        token.timing
    )
    return (
        *flags,
        1.0,
        pause > 0.005,
        min(pause, 1.0) * 2,
        log1p(pause * 20) / 3,
        min(duration, 1.0) * 3 - 0.7,
        log1p(min(duration, 3.0) * 20) - 1.6,
        log1p(since_others * 10) / 3 - 1,
        min(since_others, 1.0),
        log1p(min(others_words, 100)) / 2,
        min(since_act, 3.0) - 2,
        log1p(since_act) - 1.5,
        log1p(min(act_duration, 20.0)) - 0.7,
        share * 2 - 1,
        min(others, 4) / 2,
        *overlap,
    )


def vocabulary_form(word: str) -> str:
    """The spelling under which the encoder knows a word: all digits are alike."""
    return _DIGIT.sub("0", word)


def pieces(form: str, buckets: int) -> list[int]:
    """The hashed beginnings and endings of a word, which stand for it when it is unknown."""
    marked = f"<{form}>"
    affixes = [marked[:size] for size in (3, 4, 5)] + [marked[-size:] for size in (2, 3, 4, 5, 6)]
    return [zlib.crc32(affix.encode()) % buckets for affix in affixes]


def _product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Row by row. BLAS would give the whole product to threads, which on a busy machine takes far longer."""
    return (rows[:, None] @ matrix)[:, 0]


class Encoder:
    """Gives each token a vector for its own word and for each of the two before it."""

    def __init__(self, meta: EncoderMeta, arrays: Mapping[str, np.ndarray], labels: Sequence[str]) -> None:
        self.meta, self.arrays = meta, dict(arrays)
        self._vocabulary = unpack_names(arrays["vocabulary"])
        self._contexts = {label: index for index, label in enumerate(labels, 1)}
        self._head, self._head_bias = (arrays[name].astype(np.float32) for name in ("head", "head_bias"))
        self.width = len(self._head_bias) // (REACH + 1)
        self._layers = []
        for layer in range(meta.layers):
            parts = [arrays[f"{name}{layer}"].astype(np.float32) for name in ("input", "recurrent", "bias")]
            for part in parts:  # sigmoid(x) is (1 + tanh(x / 2)) / 2, so one tanh serves all four gates
                part[..., : part.shape[-1] // 4 * 3] /= 2
            self._layers.append(parts)
        size = len(self._layers[0][1])
        self.initial: State = [(np.zeros(size, np.float32), np.zeros(size, np.float32))] * meta.layers
        self._word = lru_cache(maxsize=8192)(self._word_vector)
        self._other = lru_cache(maxsize=1024)(self._other_vector)

    def run(self, tokens: Sequence[Token], state: State) -> tuple[list[State], np.ndarray]:
        """The state after each token, and their vectors (tokens × 3 × width)."""
        numbers = np.array([signals(token) for token in tokens], np.float32)
        columns: list[np.ndarray] = []
        for token, row in zip(tokens, numbers, strict=True):
            columns += (self._word(token.word), self._other(token.context, token.heard), row)
        below = inputs = np.concatenate(columns).reshape(len(tokens), -1)
        states: list[State] = [[] for _ in tokens]
        half = np.float32(0.5)
        for (input_weights, recurrent, bias), (output, cell) in zip(self._layers, state, strict=True):
            size = len(output)
            drive = _product(below, input_weights) + bias
            below = np.empty((len(tokens), size), np.float32)
            for gates, out, after in zip(drive, below, states, strict=True):
                gates += output.dot(recurrent)
                np.tanh(gates, out=gates)
                opened = gates[: 3 * size] * half + half  # input, forget and output gates
                cell = opened[size : 2 * size] * cell + opened[:size] * gates[3 * size :]
                output = np.multiply(np.tanh(cell), opened[2 * size :], out=out)
                after.append((output, cell))
        vectors = _product(np.concatenate((below, inputs), axis=1), self._head) + self._head_bias
        return states, vectors.reshape(len(tokens), REACH + 1, self.width)

    @staticmethod
    def combine(vectors: np.ndarray) -> np.ndarray:
        """The CRF's input at each token (tokens × width), from its vectors and the next two tokens'."""
        hidden = vectors[:, 0].copy()
        hidden[:-1] += vectors[1:, 1]
        hidden[:-2] += vectors[2:, 2]
        return np.maximum(hidden, 0, out=hidden)

    def _rows(self, table: str, rows: int | list[int]) -> np.ndarray:
        """Tables stay in 8 bits, each row with its scale."""
        return self.arrays[table][rows] * self.arrays[f"{table}_scale"][rows]

    def _word_vector(self, word: str) -> np.ndarray:
        form = vocabulary_form(word)
        if form in self._vocabulary:
            return self._rows("words", self._vocabulary[form])
        affixes = self._rows("pieces", pieces(form, len(self.arrays["pieces"])))
        return self._rows("words", self._vocabulary[UNKNOWN]) + affixes.mean(axis=0)

    def _other_vector(self, context: str, heard: str) -> np.ndarray:
        act = self.arrays["context"][self._contexts.get(context, 0)]
        return act + self._word(heard).dot(self.arrays["heard"]) if heard else act
