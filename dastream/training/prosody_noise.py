"""Synthetic noise, rooms and telephone lines, to train and measure on. Samples are floats at 16 kHz."""

from collections.abc import Iterable

import numpy as np
from scipy import signal

from dastream.inputs import SAMPLE_RATE

COLOURS = {"white": 0.0, "pink": 1.0, "brown": 2.0}
"""The exponent by which a noise's power falls with frequency."""
_LOOP = 2**17


def noise(size: int, colour: str, rng: np.random.Generator) -> np.ndarray:
    """Steady noise of unit power. It is flat below 100 Hz, so that its power lies where speech has its."""
    hertz = np.maximum(np.fft.rfftfreq(_LOOP, 1 / SAMPLE_RATE), 100)
    loop = np.fft.irfft(np.fft.rfft(rng.standard_normal(_LOOP)) / hertz ** (COLOURS[colour] / 2))
    return np.resize((loop / loop.std()).astype(np.float32), size)


def noise_level(samples: np.ndarray, speech: Iterable[tuple[float, float]], snr: float) -> float:
    """The amplitude that lies `snr` dB below the speech, whose spans are in seconds."""
    spoken = np.concatenate([samples[round(a * SAMPLE_RATE) : round(b * SAMPLE_RATE)] for a, b in speech])
    return float(spoken.std()) * 10 ** (-snr / 20) if len(spoken) else 0.0


def telephone(samples: np.ndarray) -> np.ndarray:
    """Only 300 to 3,400 Hz, which leaves out most voices' fundamental."""
    band = signal.butter(4, [300, 3400], "bandpass", fs=SAMPLE_RATE, output="sos")
    return signal.sosfilt(band, samples).astype(np.float32)


def reverberant(samples: np.ndarray, seconds: float, rng: np.random.Generator) -> np.ndarray:
    """Heard from nearby in a room whose echo, 6 dB below the voice, takes `seconds` to die away."""
    size = round(seconds * SAMPLE_RATE)
    response = rng.standard_normal(size) * np.logspace(0, -3, size)
    response *= 0.5 / np.linalg.norm(response)
    response[0] = 1
    return signal.oaconvolve(samples, response.astype(np.float32))[: len(samples)]
