"""Audio from the network, where each message is a whole small WAV file."""

import io
import wave

import numpy as np

from dastream.audio.resample import Resampler
from dastream.errors import BadMessage
from dastream.inputs import SAMPLE_RATE

_EXPECTED = "expected a WAV file of 16-bit PCM at 8 to 96 kHz"


class Frames:
    """Turns one site's frames into the engine's samples."""

    def __init__(self) -> None:
        self._rate = SAMPLE_RATE
        self._resampler = Resampler(SAMPLE_RATE)

    def read(self, payload: bytes) -> bytes:
        """The samples that are ready, with any channels mixed."""
        try:
            with wave.open(io.BytesIO(payload)) as file:
                channels, width, rate = file.getparams()[:3]
                samples = file.readframes(len(payload) // (channels * width))
        except (wave.Error, EOFError, RuntimeError) as error:
            raise BadMessage(_EXPECTED) from error
        if width != 2 or not 8000 <= rate <= 96_000:
            raise BadMessage(f"{_EXPECTED}, not {8 * width}-bit at {rate} Hz")
        if (
            b"rpid" in payload[: len(payload) - len(samples)]
        ):  # Snips plays old audio again for its recogniser
            return b""
        if rate != self._rate:
            self._rate, self._resampler = rate, Resampler(rate)
        samples = samples[: len(samples) - len(samples) % (2 * channels)]
        if rate == SAMPLE_RATE and channels == 1:
            return samples
        mixed = np.frombuffer(samples, np.int16).reshape(-1, channels).mean(axis=1).astype(np.int16)
        return self._resampler.push(mixed).tobytes()
