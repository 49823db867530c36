"""Audio of any rate, turned into the engine's 16-bit samples."""

import numpy as np
import soxr

from dastream.inputs import SAMPLE_RATE

FULL_SCALE = 32768
_WIDER = np.array(16, np.int32)


def to_int16(samples: np.ndarray) -> np.ndarray:
    """Floats with full scale at 1 as 16-bit samples, clipped rather than wrapped."""
    return np.rint(samples * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1).astype("<i2")


class Resampler:
    """Converts one stream to `SAMPLE_RATE`. Its output does not depend on how the input is cut."""

    def __init__(self, rate: float, channels: int = 1) -> None:
        self._stream = None
        if rate != SAMPLE_RATE:
            # In 32 bits, because soxr dithers 16-bit output at random.
            self._stream = soxr.ResampleStream(rate, SAMPLE_RATE, channels, "int32")

    def push(self, block: np.ndarray, last: bool = False) -> np.ndarray:
        """The 16-bit samples that are ready: often none, as the filter lags by about 20 ms.

        `block` is 16-bit or float with full scale at 1, shaped (frames,) or (frames, channels), and the
        result has the same layout. `last` ends the stream and flushes the filter.
        """
        samples = to_int16(block) if block.dtype.kind == "f" else block
        if self._stream is None:
            return samples.astype("<i2")
        return (self._stream.resample_chunk(samples << _WIDER, last) >> _WIDER).astype("<i2")
