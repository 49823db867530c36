"""Audio of any rate, turned into the engine's 16-bit samples."""

import numpy as np
import soxr

from dastream.inputs import SAMPLE_RATE

FULL_SCALE = 32768


def to_int16(samples: np.ndarray) -> np.ndarray:
    """Floats with full scale at 1 as 16-bit samples, clipped rather than wrapped."""
    scaled = np.rint(samples * FULL_SCALE)
    return np.minimum(np.maximum(scaled, -FULL_SCALE), FULL_SCALE - 1).astype("<i2")


class Resampler:
    """Converts one stream to `SAMPLE_RATE`. Its output does not depend on how the input is cut."""

    def __init__(self, rate: float, channels: int = 1) -> None:
        # In floats, because soxr dithers 16-bit output at random.
        self._stream = None if rate == SAMPLE_RATE else soxr.ResampleStream(rate, SAMPLE_RATE, channels)

    def push(self, block: np.ndarray, last: bool = False) -> np.ndarray:
        """The 16-bit samples that are ready: often none, as the filter lags by about 20 ms.

        `block` is 16-bit or float with full scale at 1, shaped (frames,) or (frames, channels), and the
        result has the same layout. `last` ends the stream and flushes the filter.
        """
        floats = block.astype(np.float32, order="C")
        if block.dtype.kind == "i":
            floats /= FULL_SCALE
        return to_int16(self._stream.resample_chunk(floats, last) if self._stream else floats)
