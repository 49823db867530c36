"""The profile folder: one file for each speaker or site, holding its weights and its examples."""

import hashlib
import logging
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from dastream import storage
from dastream.adaptation import fit
from dastream.adaptation.passages import Passage
from dastream.errors import DastreamError
from dastream.tagging.model import Model
from dastream.tagging.profile import SITE_PREFIX, Example, Profile, site_profile
from dastream.tagging.weights import Weights

FORMAT_VERSION = 1
SUFFIX = ".profile.npz"

log = logging.getLogger(__name__)


class _Meta(msgspec.Struct):
    name: str
    model: str
    sigmas: dict[str, float]
    corrections: dict[str, Example]


@dataclass(frozen=True, eq=False)
class Record:
    """A profile with all that it was fitted to. The corrections are fitted last, on top of the rest."""

    name: str
    model: str
    """The checksum of the model that the weights belong to."""
    adapted: Weights
    corrected: Weights
    packed: bytes = msgspec.msgpack.encode([])
    """The passages, which only a refit needs unpacked."""
    sigmas: dict[str, float] = field(default_factory=dict)
    """Those that the user chose."""
    corrections: dict[str, Example] = field(default_factory=dict)
    """By act id, the oldest first."""

    @classmethod
    def blank(cls, name: str, model: Model) -> Self:
        """A profile that changes nothing yet."""
        nothing = fit.nothing(model)
        return cls(name, model.checksum, nothing, nothing)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a profile file."""
        meta, arrays, _ = storage.read(path, "profile", FORMAT_VERSION, _Meta)
        adapted, corrected = (
            Weights.from_arrays({key.removeprefix(part): array for key, array in arrays.items()})
            for part in ("adapted/", "corrected/")
        )
        packed = arrays["passages"].tobytes()
        return cls(meta.name, meta.model, adapted, corrected, packed, meta.sigmas, meta.corrections)

    def save(self, folder: Path) -> None:
        """Write the profile's file, or leave the old one as it was. A blank profile has no file."""
        path = path_of(folder, self.name)
        if self.is_blank:
            path.unlink(missing_ok=True)
            return
        arrays = {"passages": np.frombuffer(self.packed, np.uint8)}
        for part, weights in (("adapted/", self.adapted), ("corrected/", self.corrected)):
            arrays |= {part + key: array for key, array in weights.arrays().items()}
        meta = _Meta(self.name, self.model, self.sigmas, self.corrections)
        storage.write(path, "profile", FORMAT_VERSION, meta, arrays)

    @property
    def is_blank(self) -> bool:
        """It has no examples."""
        return not self.corrections and self.packed == Record.packed

    def profile(self) -> Profile:
        """What the tagger takes."""
        return Profile(self.model, fit.combined(self.adapted, self.corrected))

    def with_passages(self, model: Model, passages: Sequence[Passage], sigmas: Mapping[str, float]) -> Self:
        """Fitted to these passages instead of its earlier ones. The corrections stay."""
        adapted, packed = fit.adapt(model, passages, sigmas), msgspec.msgpack.encode(passages)
        record = replace(self, model=model.checksum, adapted=adapted, packed=packed, sigmas=dict(sigmas))
        return record.with_corrections(model, self.corrections)

    def with_corrections(self, model: Model, corrections: dict[str, Example]) -> Self:
        """Fitted to these corrections instead of its earlier ones."""
        record = self.fitted_to(model)
        corrected = fit.correct(model, record.adapted, list(corrections.values()))
        return replace(record, corrected=corrected, corrections=corrections)

    def fitted_to(self, model: Model) -> Self:
        """Itself, or refitted from its examples. Those whose label `model` lacks are kept, but not used."""
        if self.model == model.checksum:
            return self
        passages = msgspec.msgpack.decode(self.packed, type=list[Passage])
        labels = {label for passage in passages for label in passage.labels if label}
        labels |= {example.label for example in self.corrections.values()}
        if lacking := sorted(labels - set(model.labels)):
            log.warning("the profile %r has examples of labels that the model lacks: %s", self.name, lacking)
        return self.with_passages(model, passages, self.sigmas)


def path_of(folder: Path, name: str) -> Path:
    """A profile's file. Only a plain lower-case name is used as it is, so no two names share a file."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", name.lower())[:64].lstrip("-") or "_"
    if plain != name:
        plain += "." + hashlib.sha256(name.encode()).hexdigest()[:16]
    return folder / (plain + SUFFIX)


def records(folder: Path) -> Iterator[Record]:
    """The folder's profiles, for whichever models they were made."""
    if not folder.is_dir():
        raise DastreamError(f"there is no profile folder {folder}: make one with `dastream adapt`")
    for path in sorted(folder.glob(f"[!.]*{SUFFIX}")):
        record = Record.load(path)
        if path != (proper := path_of(folder, record.name)):
            raise DastreamError(
                f"{path} is the profile of {record.name!r}: name it {proper.name} or move it away"
            )
        yield record


def record_of(folder: Path, name: str, model: Model) -> Record:
    """The stored profile of this name, or a blank one."""
    path = path_of(folder, name)
    return Record.load(path) if path.exists() else Record.blank(name, model)


def load_profiles(folder: Path, model: Model) -> dict[str, Profile]:
    """The folder's profiles by name. One made for another model is refitted, but its file stays as it is."""
    return {record.name: record.fitted_to(model).profile() for record in records(folder)}


def speakers_profiles(
    folder: Path, model: Model, speakers: set[str], site: str | None = None
) -> dict[str, Profile]:
    """Each speaker's own profile, or else that of the site: the named one, or the folder's only one."""
    found = {
        record.name: record
        for record in records(folder)
        if record.name in speakers or record.name.startswith(SITE_PREFIX)
    }
    sites = [
        name
        for name in found
        if name.startswith(SITE_PREFIX) and (site is None or name == site_profile(site))
    ]
    if len(sites) > 1 or (site is not None and not sites):
        names = [name.removeprefix(SITE_PREFIX) for name in found if name.startswith(SITE_PREFIX)]
        raise DastreamError(f"{folder} has profiles of the sites {names}: choose one with --site")
    chosen = {
        speaker: speaker if speaker in found else sites[0]
        for speaker in speakers
        if speaker in found or sites
    }
    if not chosen:
        log.warning("%s has no profile for any of these speakers", folder)
    profiles = {name: found[name].fitted_to(model).profile() for name in set(chosen.values())}
    return {speaker: profiles[name] for speaker, name in chosen.items()}


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes from changing the folder's profiles, so that neither loses the other's change."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # the examples are what people said
    with (folder / ".lock").open("a") as file:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield
