"""Audio files, in any format that libsndfile reads."""

from pathlib import Path

import numpy as np
import soundfile

from dastream.audio.channel import Channel
from dastream.audio.resample import Resampler
from dastream.errors import DastreamError
from dastream.inputs import SAMPLE_RATE

LOWEST_RATE = 4000
HEARD_AFTER = 0.2
"""Seconds of audio past a word's end that would have come, live, by the time that the word is final."""
_BLOCK = 2**16


def read_audio(path: Path | str, mono: bool = True) -> np.ndarray:
    """A file's 16-bit samples at `SAMPLE_RATE`: its channels mixed, or else shaped (frames, channels)."""
    try:
        with Path(path).open("rb") as file, soundfile.SoundFile(file) as sound:
            if sound.samplerate < LOWEST_RATE:
                raise DastreamError(f"{path} has {sound.samplerate} samples a second: too few for speech")
            resampler = Resampler(sound.samplerate, 1 if mono else sound.channels)
            pieces, last = [], False
            while not last:
                block = np.nan_to_num(sound.read(_BLOCK, "float32", always_2d=True), posinf=1, neginf=-1)
                last = len(block) < _BLOCK
                pieces.append(resampler.push(block.mean(axis=1) if mono else block, last))
            return np.concatenate(pieces)
    except OSError as error:
        raise DastreamError(f"cannot read the audio file {path}: {error.strerror or error}") from error
    except soundfile.LibsndfileError as error:
        raise DastreamError(
            f"cannot decode {path} ({error.error_string.rstrip('.')}): save it as WAV, FLAC, Ogg or MP3"
        ) from error


class Playback:
    """A recording, played into a channel only as far as it is wanted. Times are seconds into it."""

    def __init__(self, samples: np.ndarray) -> None:
        self._samples, self._position, self._channel = samples, 0, Channel()

    def until(self, time: float) -> Channel:
        """The channel, once it has heard up to `time` or the recording's end."""
        stop = round(min(time * SAMPLE_RATE, len(self._samples)))
        while self._position < stop:
            start, self._position = self._position, min(stop, self._position + _BLOCK)
            self._channel.push(self._samples[start : self._position].tobytes(), self._position / SAMPLE_RATE)
        return self._channel
