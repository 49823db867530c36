"""Prosody within one dialog."""

from collections.abc import Sequence

import numpy as np

from dastream.audio.channel import Channel
from dastream.prosody.excerpt import excerpt
from dastream.prosody.features import Baseline, describe
from dastream.prosody.fusion import Fusion, Verdict, combiner_inputs, softmax
from dastream.prosody.habit import Habit
from dastream.words import Word

LEAST_GAIN, GREATEST_GAIN = 0.25, 20.0
"""Bounds on the factor by which audio changes the odds of a yes/no question against the plainest class.

Actors are more clear-cut than people in a real talk. In MRDA's training meetings, 4% of longer statements
rise, and a quarter of the questions that are worded as statements do not.
"""
_SURE = 0.95  # of the plainest class, for an act to show its speaker's habit


class Listener:
    """Judges a dialog's acts by their sound, and keeps each speaker's running baseline and habit."""

    def __init__(self, fusion: Fusion, labels: Sequence[str]) -> None:
        self._fusion = fusion
        self._classes, questions = fusion.meta["classes"], fusion.meta["questions"]
        self._heard = np.array([labels.index(label) for label in self._classes])
        self._asks = np.array([label in questions[:1] for label in self._classes])
        self._questions = np.array([label in questions for label in labels])
        self._baselines: dict[str, Baseline] = {}
        self._habits: dict[str, Habit] = {}

    def judge(
        self, channel: Channel, speaker: str, words: Sequence[Word], scores: np.ndarray, final: bool
    ) -> Verdict | str:
        """The fused verdict on an act, or why audio took no part.

        `words` are on the channel's clock, and `scores` are their probability of each label. Only final
        acts move the baseline and habit, so partial ones never change a later verdict.
        """
        contour = excerpt(channel, words, final)
        if isinstance(contour, str):
            return contour
        features = describe(contour, words, self._baselines.setdefault(speaker, Baseline()), learn=final)
        if features is None:
            return "no pitch in these words' audio"
        return self.fuse(features, scores, self._habits.setdefault(speaker, Habit()), learn=final)

    def fuse(self, features: np.ndarray, scores: np.ndarray, habit: Habit, learn: bool) -> Verdict:
        """The verdict on an act's features and its words' scores. With `learn`, the habit takes it in."""
        prosody = softmax(self._fusion.classifier(features))
        evidence = self._fusion.combiner(combiner_inputs(scores, self._heard, prosody, features))
        gains = np.exp(evidence - evidence[0])
        if self._asks.any():
            gain = float(gains @ self._asks)
            gains[self._asks] = min(max(habit.discounted(gain), LEAST_GAIN), GREATEST_GAIN)
            if learn and scores[self._heard[0]] > _SURE:
                habit.add(gain)
        heard = scores[self._heard] * gains
        # Nothing is known of how the other labels sound, so they keep their odds against the best class but
        # the yes/no question: "okay?" may become one. Other kinds of question keep theirs against that too.
        rival = gains[np.where(self._asks, -1, heard).argmax()]
        fused = scores * np.maximum(rival, gains @ self._asks * self._questions)
        fused[self._heard] = heard
        return Verdict(fused / fused.sum(), dict(zip(self._classes, prosody.tolist(), strict=True)))
