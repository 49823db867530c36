"""Writes a session so that it can be read after a kill at any moment."""

import logging
import math
import shutil
import struct
import zlib
from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Self

import msgspec

from dastream.inputs import SAMPLE_RATE, Audio, Input, SetClock
from dastream.sessions import layout
from dastream.sessions.layout import Block, Entry, Header, ProfileFile, Track
from dastream.storage import replacing
from dastream.tagging.profile import Profile

PARTS = 10
"""A capped session is cut into about this many parts."""
MAX_PART_BYTES = 10**9
"""Well inside what a WAV file can hold."""

log = logging.getLogger(__name__)
_encoder = msgspec.json.Encoder()


class SessionWriter:
    """Adds one run to a session's folder. Inputs reach the disk at each `flush`.

    With `compress`, the tracks become FLAC, which cannot be appended to: flush only once.
    """

    def __init__(
        self,
        folder: Path,
        header: Header,
        *,
        profiles: Mapping[str, Profile] | None = None,
        max_bytes: float = math.inf,
        compress: bool = False,
    ) -> None:
        self._folder, self._header, self._profiles = folder, header, dict(profiles or {})
        self._max_bytes, self._compress = max_bytes, compress
        self._part_bytes = min(max_bytes / PARTS, MAX_PART_BYTES)
        self._entries: list[Entry] = []
        self._samples: defaultdict[str, bytearray] = defaultdict(bytearray)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._begin_part()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()

    def write(self, now: float, input: Input) -> None:
        """Add an input that the engine took at `now`."""
        if not isinstance(input, Audio):
            self._entries.append(Entry(now, input))
            if isinstance(input, SetClock):
                self._header = msgspec.structs.replace(self._header, epoch=input.epoch)
            return
        channel = input.site, input.speaker
        if channel not in self._tracks:
            file = f"track-{len(self._tracks)}.{'flac' if self._compress else 'wav'}"
            self._tracks[channel] = len(self._tracks), file
            self._entries.append(Entry(now, track=Track(file, *channel)))
        number, file = self._tracks[channel]
        self._samples[file] += input.samples
        block = Block(number, len(input.samples) // 2, zlib.crc32(input.samples), input.after_gap)
        self._entries.append(Entry(now, audio=block))

    def set_profile(self, now: float, name: str, profile: Profile | None) -> None:
        """Add a change of profile."""
        self._profiles.pop(name, None)
        if profile:
            self._profiles[name] = profile
        file = self._store(profile) if profile else None
        self._written += (self._part / file).stat().st_size if file else 0
        self._entries.append(Entry(now, profile=ProfileFile(name, file)))

    def end(self, now: float) -> None:
        """Add the closing of the engine."""
        self._entries.append(Entry(now, end=True))

    def flush(self) -> None:
        """Write what has been added: audio first, so that the log never names samples that are missing."""
        for file, samples in self._samples.items():
            (_write_flac if self._compress else _append_wav)(self._part / file, samples)
        lines = _encoder.encode_lines(self._entries)
        with (self._part / layout.INPUTS_FILE).open("ab") as inputs:
            inputs.write(lines)
        self._written += len(lines) + sum(map(len, self._samples.values()))
        ended = self._entries and self._entries[-1].end
        self._entries.clear()
        self._samples.clear()
        if self._written > self._part_bytes and not ended:
            self._header = msgspec.structs.replace(self._header, part=self._header.part + 1)
            self._begin_part()

    def _begin_part(self) -> None:
        older = layout.parts(self._folder)
        for number in count(int(older[-1].name) + 1 if older else 1):
            self._part = self._folder / f"{number:06}"
            try:
                self._part.mkdir(mode=0o700)
                break
            except FileExistsError:
                continue
        self._tracks: dict[tuple[str, str], tuple[int, str]] = {}
        self._written, self._stored = 0, count()
        files = {name: self._store(profile) for name, profile in self._profiles.items()}
        (self._part / layout.INPUTS_FILE).touch()
        with replacing(self._part / layout.HEADER_FILE) as file:
            header = _encoder.encode(msgspec.structs.replace(self._header, profiles=files))
            file.write(msgspec.json.format(header) + b"\n")
        self._make_room(older)

    def _make_room(self, older: list[Path]) -> None:
        """Delete the oldest parts until the new one can fill up, and overshoot, under the cap."""
        sizes = [sum(file.stat().st_size for file in part.iterdir()) for part in (*older, self._part)]
        excess = sum(sizes) + 2 * self._part_bytes - self._max_bytes
        for part, size in zip(older, sizes, strict=False):
            if excess > 0:
                log.info("deleting %s to keep the recording under record.max_mb", part)
                (part / layout.HEADER_FILE).unlink()  # first, so that half a part is no part
                shutil.rmtree(part)
                excess -= size

    def _store(self, profile: Profile) -> str:
        file = f"profile-{next(self._stored)}.npz"
        layout.write_profile(self._part / file, profile)
        return file


def _append_wav(path: Path, samples: bytearray) -> None:
    """The standard library's `wave` cannot append, and a fleet has more tracks than may stay open."""
    header = struct.Struct("<4sI8sIHHIIHH4sI")
    path.touch()
    with path.open("r+b") as file:
        file.seek(max(path.stat().st_size, header.size))
        file.write(samples)
        size = file.tell() - header.size
        file.seek(0)
        fields = (
            b"RIFF",
            size + 36,
            b"WAVEfmt ",
            16,
            1,
            1,
            SAMPLE_RATE,
            2 * SAMPLE_RATE,
            2,
            16,
            b"data",
            size,
        )
        file.write(header.pack(*fields))


def _write_flac(path: Path, samples: bytearray) -> None:
    import soundfile

    with soundfile.SoundFile(path, "x", SAMPLE_RATE, 1, "PCM_16", compression_level=1.0) as file:
        file.buffer_write(bytes(samples), "int16")
