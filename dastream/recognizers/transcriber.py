"""Cuts a stream of audio into utterances, and has a decoder find their words."""

import secrets
from collections import deque
from typing import Protocol

from dastream.audio.voice import FRAME, VoiceDetector
from dastream.inputs import SAMPLE_RATE, Transcript
from dastream.words import Word

ENDPOINT = 0.45
"""Seconds of silence that end an utterance."""
_FRAME_SECONDS = FRAME / SAMPLE_RATE
_PRE_ROLL = 12  # frames that the decoder hears from before the voice was noticed
_PARTIAL_EVERY = 5  # frames
_LONGEST = 800  # frames, which is 24 s: Whisper takes 30


class Decoder(Protocol):
    """Finds the words of one utterance at a time. Their times are seconds from its first sample."""

    def push(self, samples: bytes) -> None:
        """Take more of the utterance."""

    def partial(self) -> list[Word]:
        """The words so far; none if the decoder cannot tell."""

    def finish(self) -> list[Word]:
        """End the utterance, and return its words."""


class Transcriber:
    """One speaker's audio in, transcripts out. Word times count the audio that has been pushed."""

    def __init__(
        self, decoder: Decoder, site: str = "kiosk", speaker: str = "visitor", ids: str | None = None
    ) -> None:
        """`ids` begins each transcript's id, and is random by default."""
        self._decoder, self._site, self._speaker = decoder, site, speaker
        self._ids, self._count = ids or secrets.token_hex(4), 0
        self._voice = VoiceDetector()
        self._pending = b""
        self._before: deque[bytes] = deque(maxlen=_PRE_ROLL)
        self._first: int | None = None  # the running utterance's first frame
        self._partial = ""
        self._unfinished = False  # the last final did not end its utterance

    def push(self, samples: bytes) -> list[Transcript]:
        """Take 16-bit mono samples at `SAMPLE_RATE`."""
        audio, size = self._pending + samples, 2 * FRAME
        whole = len(audio) - len(audio) % size
        self._pending = audio[whole:]
        return [said for at in range(0, whole, size) for said in self._frame(audio[at : at + size])]

    def flush(self, ends: bool = True) -> list[Transcript]:
        """The final of the running utterance, if anything of it has been heard."""
        if self._first is None:
            return []
        said = self._transcript(self._decoder.finish(), final=True, ends=ends)
        awaited = self._partial or self._unfinished
        self._first, self._partial, self._unfinished = None, "", not ends
        return [said] if said.text or awaited else []

    def _frame(self, frame: bytes) -> list[Transcript]:
        voice = self._voice
        voice.push(frame)
        self._before.append(frame)
        if self._first is None:
            if voice.start is None:
                return []
            self._first, self._count = voice.frames - len(self._before), self._count + 1
        self._decoder.push(b"".join(self._before))
        self._before.clear()
        length = voice.frames - self._first
        if voice.start is None and (voice.frames - voice.end) * _FRAME_SECONDS >= ENDPOINT:
            return self.flush()
        if length >= _LONGEST:
            return self.flush(ends=voice.start is None)
        if length % _PARTIAL_EVERY:
            return []
        said = self._transcript(self._decoder.partial(), final=False)
        changed, self._partial = said.text != self._partial, said.text
        return [said] if changed else []

    def _transcript(self, words: list[Word], final: bool, ends: bool = True) -> Transcript:
        zero = (self._first or 0) * _FRAME_SECONDS
        words = [Word(w.text, round(zero + (w.start or 0), 2), round(zero + (w.end or 0), 2)) for w in words]
        return Transcript(
            " ".join(word.text for word in words),
            final,
            words or None,
            f"{self._ids}-{self._count}",
            None if ends else False,
            self._site,
            self._speaker,
        )
