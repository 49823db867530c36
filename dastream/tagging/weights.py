"""The CRF's weights. With C labels, tag c is "inside an act of label c" and tag C + c is its last word."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from dastream.tagging.cues import SLOTS


@dataclass(frozen=True, eq=False)
class Weights:
    """A model's weights, or a profile's difference from them."""

    cues: dict[str, int]
    """Each cue's index into `sparse`, in order."""
    sparse: np.ndarray
    """Cues × slots × tags."""
    dense: np.ndarray
    """The encoder's output layer: its width × tags. No rows without an encoder."""
    bias: np.ndarray
    """One for each tag."""
    transitions: np.ndarray
    """From tag × to tag. The decoder ignores those that `allowed_transitions` forbids."""

    @classmethod
    def zeros(cls, tags: int, width: int = 0, cues: Mapping[str, int] | None = None) -> Self:
        """Weights to fill in."""
        shapes = ((len(cues or ()), SLOTS, tags), (width, tags), (tags,), (tags, tags))
        return cls(dict(cues or {}), *(np.zeros(shape, np.float32) for shape in shapes))

    def arrays(self) -> dict[str, np.ndarray]:
        """The form in which files hold weights."""
        numbers = {name: getattr(self, name) for name in ("sparse", "dense", "bias", "transitions")}
        return {"cues": pack_names(self.cues)} | {k: v.astype(np.float32) for k, v in numbers.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """The inverse of `arrays`."""
        numbers = (arrays[name] for name in ("sparse", "dense", "bias", "transitions"))
        return cls(unpack_names(arrays["cues"]), *numbers)


def allowed_transitions(labels: int) -> np.ndarray:
    """From tag × to tag: an act keeps its label until its last word."""
    allowed = np.ones((2 * labels, 2 * labels), bool)
    allowed[:labels] = np.tile(np.eye(labels, dtype=bool), 2)
    return allowed


def pack_names(names: Mapping[str, int]) -> np.ndarray:
    """Names, in order, as an array of bytes. None may hold a zero character."""
    return np.frombuffer("".join(f"{name}\0" for name in names).encode(), np.uint8)


def unpack_names(packed: np.ndarray) -> dict[str, int]:
    """Each packed name's index."""
    return {name: index for index, name in enumerate(packed.tobytes().decode().split("\0")[:-1])}
