"""Reads a session back, and refuses one that is damaged or newer."""

import logging
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import soundfile

from dastream.errors import DastreamError
from dastream.inputs import SAMPLE_RATE, Audio, Input
from dastream.sessions import layout
from dastream.sessions.layout import Block, Entry, Header, Track
from dastream.tagging.profile import Profile

MAX_LINE_BYTES = 2**23
_READ_SAMPLES = 10 * SAMPLE_RATE

log = logging.getLogger(__name__)
_decode = msgspec.json.Decoder(Entry).decode


class ProfileChange(NamedTuple):
    """A profile was fitted, or removed."""

    name: str
    profile: Profile | None


Step = tuple[float, Input | ProfileChange | None]
"""A time, and what the engine was given then. None is the closing, which every run ends with."""


@dataclass(frozen=True)
class Run:
    """What one engine saw, from a start of the service to its stop."""

    header: Header
    steps: Callable[[], Iterator[Step]]
    profiles: dict[str, Profile] = field(default_factory=dict)
    """Those in use at the start."""

    def inputs(self) -> Iterator[tuple[float, Input]]:
        """The steps that are inputs."""
        return ((now, step) for now, step in self.steps() if not isinstance(step, ProfileChange | None))


class _Version(msgspec.Struct):
    version: int


def read_session(path: Path) -> list[Run]:
    """The runs in a folder that `--record` was given, or in one of its parts, oldest first."""
    if not path.is_dir():
        raise DastreamError(
            f"there is no session at {path}: name the folder that was given to `run --record`"
        )
    runs: list[tuple[Header, list[Path]]] = []
    continued_by: dict[tuple[int, int], list[Path]] = {}
    for part in [path] if (path / layout.HEADER_FILE).exists() else layout.parts(path):
        header = _read_header(part / layout.HEADER_FILE)
        parts = continued_by.pop((header.seed, header.part), [])
        if not parts:
            runs.append((header, parts))
            if header.part:
                log.warning("the part before %s is gone, so ids and the first dialog's acts may differ", part)
        parts.append(part)
        continued_by[header.seed, header.part + 1] = parts
    if not runs:
        raise DastreamError(
            f"{path} holds no recording (no {layout.HEADER_FILE}): make one with `run --record`"
        )
    return [
        Run(
            header,
            partial(_steps, parts),
            {name: layout.read_profile(parts[0] / file) for name, file in header.profiles.items()},
        )
        for header, parts in runs
    ]


def _read_header(path: Path) -> Header:
    try:
        text = path.read_text("utf-8-sig")
        version = msgspec.json.decode(text, type=_Version).version
        if version > layout.FORMAT_VERSION:
            raise DastreamError(
                f"{path} has session format {version}, newer than this dastream's: upgrade it"
            )
        return msgspec.json.decode(text, type=Header)
    except (ValueError, RecursionError) as error:
        raise DastreamError(f"{path} is damaged ({error}): restore it") from error


def _steps(parts: list[Path]) -> Iterator[Step]:
    now, ended = 0.0, False
    for part in parts:
        path, number = part / layout.INPUTS_FILE, 0
        tracks: list[_TrackReader] = []
        try:
            with path.open("rb") as file:
                while line := file.readline(MAX_LINE_BYTES):
                    number += 1
                    if line.isspace():
                        continue
                    try:
                        entry = _decode(line)
                    except msgspec.DecodeError:
                        if line.endswith(b"\n") or file.peek(1) or part != parts[-1]:
                            raise
                        break  # the line that was being written at a kill
                    if entry.at < now:
                        raise ValueError("its time runs backwards")
                    now, ended = entry.at, entry.end
                    if entry.audio:
                        yield now, tracks[entry.audio.track].read(entry.audio)
                    elif entry.input:
                        yield now, entry.input
                    elif entry.track:
                        tracks.append(_TrackReader(part, entry.track))
                    elif change := entry.profile:
                        profile = layout.read_profile(part / change.file) if change.file else None
                        yield now, ProfileChange(change.name, profile)
        except OSError as error:
            raise DastreamError(f"cannot read {path}: {error.strerror}") from error
        except (ValueError, IndexError, RecursionError) as error:
            raise DastreamError(f"{path} is damaged at line {number} ({error}): restore it") from error
    if not ended:
        log.warning(
            "%s ends abruptly, %.1f s after the service started: closing its open acts there", parts[-1], now
        )
    yield now, None


class _TrackReader:
    """Keeps no file open, as a fleet's session may have thousands of tracks."""

    def __init__(self, part: Path, track: Track) -> None:
        self._path, self._track = part / track.file, track
        self._position = 0
        self._ahead = bytearray()

    def read(self, block: Block) -> Audio:
        size = 2 * block.samples
        if len(self._ahead) < size:
            try:
                with soundfile.SoundFile(self._path) as file:
                    file.seek(self._position)
                    self._ahead += file.buffer_read(max(block.samples, _READ_SAMPLES), "int16")
                    self._position = file.tell()
            except soundfile.SoundFileError as error:
                raise DastreamError(f"{self._path} is missing or damaged: restore it") from error
        samples = bytes(self._ahead[:size])
        del self._ahead[:size]
        if zlib.crc32(samples) != block.crc32:
            raise DastreamError(f"{self._path} is damaged, or not the audio that was recorded: restore it")
        return Audio(samples, block.after_gap, self._track.site, self._track.speaker)
