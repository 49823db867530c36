"""faster-whisper: far more accurate, in many languages, but with no partials."""

from functools import cache
from typing import Any

import numpy as np

from dastream.audio.resample import FULL_SCALE
from dastream.errors import DastreamError
from dastream.transcripts.formats.whisper import SOUND
from dastream.words import Word

DEFAULT_MODEL = "base"


class Whisper:
    """A `Decoder` that works when the utterance has ended."""

    def __init__(self, model: str = DEFAULT_MODEL, language: str = "en") -> None:
        """`model` is a size, or the hub name or folder of a model in CTranslate2's format."""
        self._model, self._language = _load(model), language
        if language not in self._model.supported_languages:
            raise DastreamError(
                f"the Whisper model {model!r} lacks the language {language!r}: give a code such as en"
            )
        self._audio = bytearray()

    def push(self, samples: bytes) -> None:
        """Take more of the utterance."""
        self._audio += samples

    def partial(self) -> list[Word]:
        """None: each would cost as much as the final."""
        return []

    def finish(self) -> list[Word]:
        """End the utterance, and return its words with their punctuation."""
        audio, self._audio = np.frombuffer(self._audio, "<i2").astype(np.float32) / FULL_SCALE, bytearray()
        # One greedy pass: sampling again after a poor one takes seconds, and mostly invents words.
        segments, _ = self._model.transcribe(
            audio, self._language, beam_size=1, temperature=0, word_timestamps=True
        )
        return [
            Word(word.word.strip(), float(word.start), float(word.end))
            for segment in segments
            if segment.compression_ratio < 2.4 and not SOUND.fullmatch(segment.text)  # 2.4: it is looping
            for word in segment.words
        ]


@cache
def _load(name: str) -> Any:
    try:
        from faster_whisper import WhisperModel
    except ImportError as error:
        raise DastreamError(
            "faster-whisper is not installed: pip install '.[whisper]' in dastream's folder"
        ) from error
    try:
        return WhisperModel(name, device="cpu", compute_type="int8")
    except Exception as error:  # the hub's client, CTranslate2 and the tokenizer each have their own
        cause = str(error).strip().partition("\n")[0]
        raise DastreamError(
            f"cannot load the Whisper model {name!r} ({cause:.200}): "
            "give a size, or the hub name or folder of a model in CTranslate2's format"
        ) from error
