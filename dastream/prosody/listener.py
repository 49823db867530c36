"""Prosody within one dialog."""

from collections.abc import Sequence

import numpy as np

from dastream.audio.channel import Channel
from dastream.prosody.fusion import Fusion, Verdict
from dastream.words import Word


class Listener:
    """Judges a dialog's acts by their sound, and keeps each speaker's running baseline."""

    def __init__(self, fusion: Fusion, labels: Sequence[str]) -> None:
        self._fusion = fusion

    def judge(
        self, channel: Channel, speaker: str, words: Sequence[Word], scores: np.ndarray, final: bool
    ) -> Verdict | str:
        """The fused verdict on an act, or why audio took no part."""
        return "the model's prosody is untrained"
