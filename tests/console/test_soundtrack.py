import io

import numpy as np
import pytest
import soundfile

from dastream.console.soundtrack import soundtrack
from dastream.inputs import SAMPLE_RATE, Audio

TONE = (8000 * np.sin(np.arange(SAMPLE_RATE // 2) * 0.2)).astype("<i2").tobytes()


def test_blocks_join_despite_jitter_and_keep_their_time_after_a_gap():
    blocks = [
        (10.5, Audio(TONE)),
        (11.08, Audio(TONE)),
        (12.5, Audio(TONE, speaker="clerk")),
        (14.0, Audio(TONE)),
    ]
    sound, rate = soundfile.read(io.BytesIO(soundtrack(blocks, start=10.0)))
    loud = np.abs(sound[: 4 * rate]).reshape(-1, rate // 20).mean(axis=1) > 0.08
    edges = np.flatnonzero(np.diff(loud, prepend=False, append=False)) / 20
    assert edges == pytest.approx([0, 1, 2, 2.5, 3.5, 4], abs=0.06)
