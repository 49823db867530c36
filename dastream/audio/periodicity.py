"""F0 and its clarity by autocorrelation, which keeps the voice in noise and at high pitch, unlike DIO."""

import numpy as np

RATE = 4000
"""Samples a second. DIO costs a quarter of what it does at 16 kHz, and finds the same pitch."""
LOWEST_HZ, HIGHEST_HZ = 60.0, 600.0
CLEAR = 0.3
"""The clarity above which a sound is taken to be voiced."""

_WIDTH, _FFT_SIZE = 180, 256
_WINDOW = np.hanning(_WIDTH + 2)[1:-1].astype(np.float32)
# Below 1 it evens out the harmonics, so that one strong formant or rumble does not pass for the pitch.
_COMPRESSION = 0.6
_PERIODS = np.arange(2 * RATE // HIGHEST_HZ - 1, 2 * RATE // LOWEST_HZ + 2) / 2
# Twice the period fits as well as the period itself, so the shorter one gets a slight lead.
_PREFERENCE = (1 - 0.04 * np.log2(_PERIODS[1:-1] / _PERIODS[1])).astype(np.float32)


def _correlator() -> np.ndarray:
    """From a power spectrum to the correlation at lag 0 and at `_PERIODS`, without the window's taper."""
    bins = np.arange(_FFT_SIZE // 2 + 1)
    cosines = np.cos(2 * np.pi * np.outer(bins, np.r_[0, _PERIODS]) / _FFT_SIZE)
    taper = np.abs(np.fft.fft(_WINDOW, _FFT_SIZE)) ** 2 @ np.vstack([cosines, cosines[-2:0:-1]])
    cosines[bins * RATE / _FFT_SIZE < LOWEST_HZ] = 0
    return (cosines / np.maximum(taper / taper[0], 0.4)).astype(np.float32)


_CORRELATOR = _correlator()


def autocorrelation(samples: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest F0 in Hz around each of some evenly spaced samples at `RATE`, and its clarity.

    Clarity is about 0.15 for noise and above 0.5 for a clean vowel. Each value is smoothed with its
    neighbours, so the first and last centre get none.
    """
    padded = np.zeros(len(samples) + _WIDTH, np.float32)
    padded[_WIDTH // 2 : -_WIDTH // 2] = samples
    frames = padded[centres[:, None] + np.arange(_WIDTH)] * _WINDOW
    lagged = np.abs(np.fft.rfft(frames, _FFT_SIZE)) ** (2 * _COMPRESSION) @ _CORRELATOR
    fit = lagged[:, 1:] / (lagged[:, :1] + 1e-12)
    fit = (fit[:-2] + 2 * fit[1:-1] + fit[2:]) / 4
    inner = fit[:, 1:-1]
    best = (inner * _PREFERENCE * ((inner > fit[:, :-2]) & (inner >= fit[:, 2:]))).argmax(axis=1)
    before, peak, after = fit[np.arange(len(fit)), best + np.arange(3)[:, None]]
    vertex = (after - before) / np.maximum(2 * (2 * peak - before - after), np.abs(after - before) + 1e-9)
    return RATE / (_PERIODS[best + 1] + vertex / 2), peak
