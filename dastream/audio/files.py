"""Audio files, in any format that libsndfile reads."""

from pathlib import Path

import numpy as np
import soundfile

from dastream.audio.resample import Resampler
from dastream.errors import DastreamError

LOWEST_RATE = 4000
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
