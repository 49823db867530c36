"""A trained model and its file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from dastream import storage
from dastream.errors import DastreamError
from dastream.prosody.fusion import Fusion
from dastream.tagging.encoder import Encoder, EncoderMeta
from dastream.tagging.weights import Weights

FORMAT_VERSION = 1
DEFAULT_MODEL = "kiosk-en"
SHIPPED = Path(__file__).parent.parent / "models"


class Calibration(msgspec.Struct, frozen=True):
    """For found acts. However sure the label, a wrong boundary may have put another act's words under it."""

    temperature: float
    doubt: float = 0.0
    """The probability that is shared out evenly among the labels."""


class _Meta(msgspec.Struct, omit_defaults=True):
    name: str
    labels: tuple[str, ...]
    groups: tuple[str, ...]
    wait: float
    questions: tuple[str, ...]
    temperature: float
    encoder: EncoderMeta | None
    fusion: Any
    found: Calibration | None = None


@dataclass(frozen=True, eq=False)
class Model:
    """Labels, CRF weights, and optionally an encoder and prosody. Vary one with `dataclasses.replace`."""

    name: str
    labels: tuple[str, ...]
    weights: Weights = field(repr=False)
    groups: tuple[str, ...]
    """The groups of cues that its sparse weights, and its profiles', may use."""
    wait: float = 0.5
    """Seconds of silence that end a turn, unless configured otherwise."""
    questions: tuple[str, ...] = ()
    """The labels that a question mark speaks for. The first is the one that asks for a confirmation."""
    temperature: float = 1.0
    """Calibration: an act's log marginals are divided by it."""
    found: Calibration | None = None
    """Takes its place unless boundaries are given."""
    encoder: Encoder | None = field(default=None, repr=False)
    fusion: Fusion | None = field(default=None, repr=False)

    @classmethod
    def load(cls, source: str | Path = DEFAULT_MODEL) -> Self:
        """A shipped model by name, or a model file."""
        shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.npz"))}
        path = shipped.get(source, Path(source)) if isinstance(source, str) else source
        if not path.exists():
            raise DastreamError(
                f"no model {str(source)!r}: name a model file, or one of {', '.join(shipped)}"
            )
        meta, arrays, checksum = storage.read(path, "model", FORMAT_VERSION, _Meta)
        parts = msgspec.structs.asdict(meta)
        if meta.encoder:
            parts["encoder"] = Encoder(meta.encoder, _under("encoder/", arrays), meta.labels)
        if meta.fusion is not None:
            parts["fusion"] = Fusion.from_stored(meta.fusion, _under("fusion/", arrays))
        model = cls(weights=Weights.from_arrays(arrays), **parts)
        vars(model)["checksum"] = checksum
        return model

    def save(self, path: Path) -> None:
        """Write the model file, or leave an existing one as it was."""
        storage.write(path, "model", FORMAT_VERSION, *self._contents())

    @property
    def finds_acts(self) -> bool:
        """Whether it can do without given boundaries."""
        return "boundary" not in self.groups

    @cached_property
    def checksum(self) -> str:
        """Identifies the model to sessions and profiles."""
        meta, arrays = self._contents()
        return storage.checksum(msgspec.json.encode(meta), arrays)

    def _contents(self) -> tuple[_Meta, dict[str, np.ndarray]]:
        arrays = self.weights.arrays()
        if self.encoder:
            arrays |= {f"encoder/{name}": array for name, array in self.encoder.arrays.items()}
        if self.fusion:
            arrays |= {f"fusion/{name}": array for name, array in self.fusion.arrays().items()}
        meta = _Meta(
            self.name,
            self.labels,
            self.groups,
            float(self.wait),
            self.questions,
            float(self.temperature),
            self.encoder.meta if self.encoder else None,
            self.fusion.meta if self.fusion else None,
            self.found,
        )
        return meta, arrays


def _under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
