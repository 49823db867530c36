"""pocketsphinx, with the English model that its package holds: small and quick, and often wrong."""

import math

from dastream.errors import DastreamError
from dastream.inputs import SAMPLE_RATE
from dastream.words import Word

_FRAMES_A_SECOND = 100
_NEW_VOICE = 10.0  # distance by which one utterance moves the running mean of the cepstra


class Sphinx:
    """A `Decoder` with partials. It holds Python's lock while it works, so give it a process of its own."""

    def __init__(self) -> None:
        try:
            import pocketsphinx
        except ImportError as error:
            raise DastreamError(
                "pocketsphinx is not installed: pip install '.[sphinx]' in dastream's folder"
            ) from error
        # The two later passes would add 70 ms to each final, and make it no better.
        self._decoder = pocketsphinx.Decoder(
            samprate=SAMPLE_RATE, fwdflat=False, bestpath=False, loglevel="FATAL"
        )
        self._audio = bytearray()
        self._assumed: list[float] = []

    def push(self, samples: bytes) -> None:
        """Take more of the utterance."""
        if not self._audio:
            self._assumed = self._mean()
            self._decoder.start_utt()
        self._audio += samples
        self._decoder.process_raw(samples)

    def partial(self) -> list[Word]:
        """The words so far, without marks for silence and noise, or the numbers of pronunciations."""
        return [
            Word(
                part.word.partition("(")[0],
                part.start_frame / _FRAMES_A_SECOND,
                (part.end_frame + 1) / _FRAMES_A_SECOND,
            )
            for part in self._decoder.seg() or ()
            if part.word[0] not in "<[("
        ]

    def finish(self) -> list[Word]:
        """End the utterance, and return its words."""
        self._decoder.end_utt()
        audio, self._audio = bytes(self._audio), bytearray()
        # It heard the utterance through the mean spectrum of earlier ones. After a change of voice or
        # microphone that garbles the words, so it hears them again through the utterance's own.
        if math.dist(self._assumed, self._mean()) > _NEW_VOICE:
            self._decoder.reinit_feat()
            self._decoder.start_utt()
            self._decoder.process_raw(audio, full_utt=True)
            self._decoder.end_utt()
            self._decoder.set_cmn(self._decoder.get_cmn())
        return self.partial()

    def _mean(self) -> list[float]:
        return [float(value) for value in self._decoder.get_cmn().split(",")]
