"""Model and profile files: plain arrays in an `.npz`, with a format version and a checksum."""

import hashlib
import os
import secrets
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
import numpy as np

from dastream.errors import DastreamError

MAX_UNPACKED_BYTES = 2**31


class Stored(NamedTuple):
    """A file's verified contents."""

    meta: Any
    arrays: dict[str, np.ndarray]
    checksum: str


class _Header(msgspec.Struct):
    kind: str
    version: int
    checksum: str
    meta: msgspec.Raw


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def checksum(meta: bytes, arrays: Mapping[str, np.ndarray]) -> str:
    """The SHA-256 of the JSON description and of each array's name, type, shape and values."""
    digest = hashlib.sha256(meta)
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def write(path: Path, kind: str, version: int, meta: object, arrays: Mapping[str, np.ndarray]) -> None:
    """Store arrays with a description that can be written as JSON. Equal contents give equal bytes."""
    encoded = msgspec.json.encode(meta)
    header = msgspec.json.encode(_Header(kind, version, checksum(encoded, arrays), msgspec.Raw(encoded)))
    contents: dict[str, Any] = {"header": np.frombuffer(header, np.uint8), **arrays}
    with replacing(path) as file:
        np.savez_compressed(file, **contents)


def read(path: Path, kind: str, version: int, meta_type: type) -> Stored:
    """Load what `write` stored, or refuse a file that is damaged, newer or of another kind."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            assert archive.zip is not None
            if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_UNPACKED_BYTES:
                raise DastreamError(f"{path} unpacks to more than the 2 GiB that a {kind} may hold")
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
        header = msgspec.json.decode(arrays.pop("header").tobytes(), type=_Header)
        if header.kind != kind:
            raise DastreamError(f"{path} is a {header.kind}, not a {kind}")
        if header.version > version:
            raise DastreamError(
                f"{path} has {kind} format {header.version}, newer than this dastream's {version}: upgrade it"
            )
        if checksum(bytes(header.meta), arrays) != header.checksum:
            raise ValueError("wrong checksum")
        return Stored(msgspec.json.decode(header.meta, type=meta_type), arrays, header.checksum)
    except OSError as error:
        raise DastreamError(f"cannot read the {kind} {path}: {error.strerror or error}") from error
    except (ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise DastreamError(f"{path} is damaged or not a dastream {kind} ({error}): restore it") from error
