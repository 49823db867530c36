"""dastream: says what each speaker is doing, while they speak."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dastream.engine import Engine as Engine
    from dastream.errors import BadMessage as BadMessage
    from dastream.errors import DastreamError as DastreamError
    from dastream.events import Act as Act
    from dastream.events import TurnEnded as TurnEnded
    from dastream.inputs import Audio as Audio
    from dastream.inputs import EndDialog as EndDialog
    from dastream.inputs import PromptEnded as PromptEnded
    from dastream.inputs import PromptStarted as PromptStarted
    from dastream.inputs import StartDialog as StartDialog
    from dastream.inputs import Tick as Tick
    from dastream.inputs import Transcript as Transcript
    from dastream.settings import Settings as Settings
    from dastream.tagging.model import Model as Model
    from dastream.words import Word as Word

__version__ = "0.1.0"

_EXPORTS = {
    "engine": ("Engine",),
    "errors": ("BadMessage", "DastreamError"),
    "events": ("Act", "TurnEnded"),
    "inputs": ("Audio", "EndDialog", "PromptEnded", "PromptStarted", "StartDialog", "Tick", "Transcript"),
    "settings": ("Settings",),
    "tagging.model": ("Model",),
    "words": ("Word",),
}
__all__ = [name for names in _EXPORTS.values() for name in names]


def __getattr__(name: str) -> object:
    """Import on first use, so that `--help` and the capture process start without NumPy."""
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(importlib.import_module(f"dastream.{module}"), name)
    raise AttributeError(f"module 'dastream' has no attribute {name!r}")
