"""A session on disk: a folder of numbered parts, each with a header, a log of inputs and WAV tracks."""

import re
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from dastream import storage
from dastream.inputs import Input
from dastream.settings import Settings
from dastream.tagging.profile import Profile
from dastream.tagging.weights import Weights

FORMAT_VERSION = 1
HEADER_FILE = "session.json"
INPUTS_FILE = "inputs.jsonl"

FileName = Annotated[str, Meta(pattern=r"^\w[\w.-]*\Z")]
"""Of a file in the same part."""
Count = Annotated[int, Meta(ge=0, le=2**31)]


class Header(msgspec.Struct, frozen=True, kw_only=True):
    """How to make the engine that a part's inputs went into."""

    version: int = FORMAT_VERSION
    model: str = "kiosk-en"
    model_checksum: str | None = None
    """None where no model took part in making the session."""
    settings: Settings = msgspec.field(default_factory=Settings)
    seed: int = 0
    epoch: Annotated[float, Meta(ge=-1e10, le=1e10)] = 0.0
    """The Unix time at which `at` is 0."""
    part: Count = 0
    """How many parts of the same run of the service came before."""
    profiles: dict[str, FileName] = msgspec.field(default_factory=dict)
    """Those in use when the part began."""


class Track(msgspec.Struct, frozen=True):
    """One channel's audio file."""

    file: FileName
    site: str
    speaker: str


class Block(msgspec.Struct, frozen=True, array_like=True):
    """An `Audio` input: the next samples of a track."""

    track: Count
    """Counts the part's tracks from 0."""
    samples: Count
    crc32: int
    after_gap: bool


class ProfileFile(msgspec.Struct, frozen=True):
    """A profile has changed; without a file, it has gone."""

    name: str
    file: FileName | None


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One line of the log: a time and one other field."""

    at: Annotated[float, Meta(ge=0, le=1e10)]
    """Seconds since the service started."""
    input: Input | None = None
    track: Track | None = None
    audio: Block | None = None
    profile: ProfileFile | None = None
    end: bool = False
    """The service stopped, and closed its open acts."""


def parts(folder: Path) -> list[Path]:
    """A session's parts, oldest first."""
    found = [path for path in folder.iterdir() if re.fullmatch(r"\d{6,}", path.name)]
    return sorted((path for path in found if (path / HEADER_FILE).exists()), key=lambda path: int(path.name))


def write_profile(path: Path, profile: Profile) -> None:
    """Store a profile's weights, without the examples that it was fitted to."""
    storage.write(path, "recorded profile", FORMAT_VERSION, profile.model, profile.difference.arrays())


def read_profile(path: Path) -> Profile:
    """The inverse of `write_profile`."""
    model, arrays, _ = storage.read(path, "recorded profile", FORMAT_VERSION, str)
    return Profile(model, Weights.from_arrays(arrays))
