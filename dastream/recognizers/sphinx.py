"""pocketsphinx, with the English model that its package holds: small and quick, and often wrong."""

from dastream.errors import DastreamError
from dastream.inputs import SAMPLE_RATE
from dastream.words import Word

_FRAMES_A_SECOND = 100


class Sphinx:
    """A `Decoder` with partials. It holds Python's lock while it works, so give it a process of its own."""

    def __init__(self) -> None:
        try:
            import pocketsphinx
        except ImportError as error:
            raise DastreamError("pocketsphinx is not installed: pip install 'dastream[sphinx]'") from error
        # The two later passes would add 70 ms to each final, and make it no better.
        self._decoder = pocketsphinx.Decoder(
            samprate=SAMPLE_RATE, fwdflat=False, bestpath=False, loglevel="FATAL"
        )
        self._running = False

    def push(self, samples: bytes) -> None:
        """Take more of the utterance."""
        if not self._running:
            self._decoder.start_utt()
            self._running = True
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
        self._running = False
        return self.partial()
