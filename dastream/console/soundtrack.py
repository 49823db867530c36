"""A site's microphones mixed into one sound that any browser plays."""

import io
from collections.abc import Iterable

import numpy as np
import soundfile

from dastream.inputs import SAMPLE_RATE, Audio

_SLACK = SAMPLE_RATE // 5
"""How far a block's arrival may stray from its place in the stream before samples count as lost."""


def soundtrack(blocks: Iterable[tuple[float, Audio]], start: float) -> bytes:
    """An MP3 file that begins at `start`. Each block comes with its arrival time, on the same clock."""
    placed: list[tuple[int, np.ndarray]] = []
    ends: dict[str, int] = {}
    for now, audio in blocks:
        samples = np.frombuffer(audio.samples, "<i2")
        arrived = max(0, round((now - start) * SAMPLE_RATE) - len(samples))
        follows = ends.get(audio.speaker)
        at = arrived if follows is None or audio.after_gap or abs(arrived - follows) > _SLACK else follows
        placed.append((at, samples))
        ends[audio.speaker] = at + len(samples)
    mix = np.zeros(max((at + len(samples) for at, samples in placed), default=0), np.float32)
    for at, samples in placed:
        mix[at : at + len(samples)] += samples / 32768
    file = io.BytesIO()
    # At a constant bit rate, browsers seek exactly.
    options = {"format": "MP3", "bitrate_mode": "CONSTANT", "compression_level": 0.8}
    with soundfile.SoundFile(file, "w", SAMPLE_RATE, 1, **options) as sound:
        sound.write(mix.clip(-1, 1, out=mix))
    return file.getvalue()
