"""One speaker's tokens, divided into labelled spans as they arrive."""

from typing import NamedTuple

import numpy as np

from dastream.tagging.cues import REACH
from dastream.tagging.decoder import Decoder
from dastream.tagging.labelling import calibrated
from dastream.tagging.model import Model
from dastream.tagging.profile import Profile
from dastream.tagging.scene import END, Token
from dastream.tagging.scorer import Scorer

COMMIT_AFTER = 3
"""A boundary is committed once this many later words are final."""
LONGEST_ACT = 150
"""Words after which an act whose boundaries are not given is cut, so that a word's cost stays bounded."""


class Span(NamedTuple):
    """An act among a stream's tokens."""

    start: int
    stop: int
    scores: np.ndarray
    """Each label's calibrated probability."""


class Stream:
    """Decodes the tokens since the last committed act. Work is put off until a result is asked for."""

    def __init__(self, model: Model, profile: Profile | None = None) -> None:
        self._labels, self._temperature, self._found = len(model.labels), model.temperature, model.found
        self._scorer = Scorer(model, profile)
        self._decoder = Decoder(self._scorer.transitions)
        self.tokens: list[Token] = []
        self.committed: list[Token] = []
        """The tokens that the last commitment removed."""
        self._spans: list[Span] = []
        self._changed: int | None = None  # the first token that the decoder has not seen as it now is

    def put(self, index: int, token: Token) -> None:
        """Replace one token, or add one at the end."""
        if index == len(self.tokens) or self.tokens[index] != token:
            self.tokens[index : index + 1] = [token]
            self._change(index)

    def cut(self, count: int) -> None:
        """Keep only the first `count` tokens."""
        if count < len(self.tokens):
            del self.tokens[count:]
            self._change(count)

    def spans(self) -> list[Span]:
        """The best division of the tokens; the last span may be unfinished. Unchanged spans are reused."""
        self._decode()
        spans, path, labels = self._spans, self._decoder.path, self._labels
        start = spans[-1].stop if spans else 0
        for index in range(start, len(path)):
            if path[index] >= labels or index == len(path) - 1:
                spans.append(self._span(start, index + 1))
                start = index + 1
        return spans

    def commit(self) -> list[Span]:
        """Remove and return the spans that can no longer change. All tokens must be final."""
        limit = len(self.tokens) - COMMIT_AFTER
        if limit < 1 or self.tokens[limit - 1].boundary is False:
            return []
        done = [span for span in self.spans() if span.stop <= limit]
        if not done and limit >= LONGEST_ACT:
            done = [self._span(0, limit)]
        if done:
            count = done[-1].stop
            self._decoder.commit(count, self._labels + self._decoder.path[count - 1] % self._labels)
            self._scorer.drop(count)
            self._remove(count)
        return done

    def close(self, closing: Token) -> list[Span]:
        """End the turn, and return its remaining spans."""
        self.put(len(self.tokens), closing)
        done = self.spans()
        self._decoder.commit(len(self.tokens), None)
        self._scorer.start_turn()
        self._remove(len(self.tokens))
        return done

    def _remove(self, count: int) -> None:
        self.committed, self.tokens, self._spans = self.tokens[:count], self.tokens[count:], []

    def _change(self, index: int) -> None:
        self._changed = index if self._changed is None else min(index, self._changed)

    def _decode(self) -> None:
        if self._changed is None:
            return
        tokens, labels = self.tokens, self._labels
        self._scorer.replace(self._changed, tokens[self._changed :])
        first, self._changed = max(self._changed - REACH, 0), None
        emissions = self._scorer.emissions(first)
        if tokens and tokens[-1].word == END:
            emissions = emissions[:-1]
            emissions[-1:, :labels] = -np.inf
        if tokens and tokens[0].boundary is not None:
            for row, token in zip(emissions, tokens[first:], strict=False):
                row[slice(labels) if token.boundary else slice(labels, None)] = -np.inf
        stable = min(self._decoder.update(first, emissions), first - COMMIT_AFTER)
        while self._spans and self._spans[-1].stop > stable:
            self._spans.pop()

    def _span(self, start: int, stop: int) -> Span:
        marginals = self._decoder.marginals(stop - 1, COMMIT_AFTER)
        scores = marginals[self._labels :]
        if stop == len(self._decoder.path):  # the act may go on
            scores = scores + marginals[: self._labels]
        if self._found and self.tokens[start].boundary is None:
            return Span(start, stop, calibrated(scores, self._found.temperature, self._found.doubt))
        return Span(start, stop, calibrated(scores, self._temperature))
