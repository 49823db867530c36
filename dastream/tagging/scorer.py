"""Emission scores for one speaker's words, kept so that a revision costs only what it changes."""

from collections.abc import Sequence

import numpy as np

from dastream.tagging.cues import REACH, SLOTS, START, cues_of
from dastream.tagging.encoder import State
from dastream.tagging.model import Model
from dastream.tagging.profile import Profile
from dastream.tagging.scene import Token
from dastream.tagging.weights import allowed_transitions


class Scorer:
    """Scores a run of tokens. Each list here starts with the `REACH` entries before the run."""

    def __init__(self, model: Model, profile: Profile | None = None) -> None:
        parts = [model.weights, profile.difference] if profile else [model.weights]
        self._groups, self._encoder = model.groups, model.encoder
        self._tables = [part for part in parts if part.cues]
        self._dense, self._bias, transitions = (
            np.add.reduce([getattr(part, name) for part in parts])
            for name in ("dense", "bias", "transitions")
        )
        self.transitions = np.where(allowed_transitions(len(model.labels)), transitions, -np.inf)
        self._silent = np.zeros((SLOTS, len(self._bias)), np.float32)
        self._states: list[State] = []
        self.start_turn()

    def start_turn(self) -> None:
        """Forget the tokens. An encoder with memory keeps its state."""
        self._tokens = [START] * REACH
        self._blocks = [self._silent] * REACH
        self._vectors = [self._silent] * REACH
        if self._encoder:
            remembered = self._states and self._encoder.meta.memory
            self._states = [self._states[-1] if remembered else self._encoder.initial] * REACH

    def replace(self, first: int, tokens: Sequence[Token]) -> None:
        """Put these in place of the tokens from `first` on."""
        at, known = first + REACH, self._tokens
        known[at:] = tokens
        if self._tables:
            self._blocks[at:] = map(self._block, known[at - 2 :], known[at - 1 :], tokens)
        del self._states[at:], self._vectors[at:]
        if self._encoder and tokens:
            states, vectors = self._encoder.run(tokens, self._states[-1])
            self._states += states
            self._vectors.extend(vectors)

    def emissions(self, first: int) -> np.ndarray:
        """Tokens × tags, from `first` on."""
        count = len(self._tokens) - REACH - first
        scores = np.empty((count, len(self._bias)))
        scores[:] = self._bias
        if self._encoder and count:
            scores += self._encoder.combine(np.array(self._vectors[REACH + first :])).dot(self._dense)
        if self._tables and count:
            blocks = np.array(self._blocks[first:] + [self._silent] * REACH)
            step, slot, tag = blocks.strides  # word i takes slot s of block i + s
            diagonals = np.ndarray(
                (count, *self._silent.shape), blocks.dtype, blocks, 0, (step, step + slot, tag)
            )
            scores += np.add.reduce(diagonals, axis=1)
        return scores

    def drop(self, count: int) -> None:
        """Let the run begin `count` tokens later."""
        del self._tokens[:count], self._blocks[:count], self._vectors[:count], self._states[:count]

    def _block(self, second_last: Token, last: Token, token: Token) -> np.ndarray:
        cues, block = cues_of(second_last, last, token, self._groups), self._silent
        for table in self._tables:
            if rows := [row for row in map(table.cues.get, cues) if row is not None]:
                found = np.add.reduce(table.sparse.take(rows, axis=0))
                block = found if block is self._silent else block + found
        return block
