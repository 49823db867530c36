"""dastream: says what each speaker is doing, while they speak."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dastream.engine import Engine as Engine
    from dastream.errors import DastreamError as DastreamError
    from dastream.events import Act as Act
    from dastream.events import TurnEnded as TurnEnded
    from dastream.inputs import Audio as Audio
    from dastream.inputs import PromptStarted as PromptStarted
    from dastream.inputs import Tick as Tick
    from dastream.inputs import Transcript as Transcript
    from dastream.settings import Settings as Settings
    from dastream.tagging.model import Model as Model
    from dastream.words import Word as Word

__version__ = "0.1.0"

_HOMES = {
    "Act": "events",
    "Audio": "inputs",
    "DastreamError": "errors",
    "Engine": "engine",
    "Model": "tagging.model",
    "PromptStarted": "inputs",
    "Settings": "settings",
    "Tick": "inputs",
    "Transcript": "inputs",
    "TurnEnded": "events",
    "Word": "words",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `--help` and the capture process start without NumPy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'dastream' has no attribute {name!r}")
    return getattr(importlib.import_module(f"dastream.{_HOMES[name]}"), name)
