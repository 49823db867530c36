"""The engine's timing and limits."""

from typing import Annotated

import msgspec
from msgspec import Meta

_Seconds = Annotated[float, Meta(gt=0, le=86_400)]
_Count = Annotated[int, Meta(ge=1)]


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The `[engine]` table of a configuration."""

    wait: _Seconds | None = None
    """Seconds of silence that end a turn; by default, the model's."""
    dialog_idle: _Seconds = 30.0
    """Seconds without words or prompts that end a dialog."""
    max_delay: Annotated[float, Meta(ge=0, le=30)] = 3.0
    """Seconds by which a transcript may follow its speech and still be matched to it."""
    echo_guard: Annotated[float, Meta(ge=0, le=30)] = 1.0
    """Seconds after a prompt's end in which its words are still taken for the kiosk's own."""
    contours: bool = False
    """Whether to give out pitch and energy for displays."""
    max_sites: _Count = 1000
    reserved_sites: tuple[str, ...] = ()
    """Sites that always have room, however many others there are."""
    max_speakers: _Count = 16
    """Speakers in one dialog, and microphones at one site."""
    max_words: _Count = 1000
    """Words in one transcript or prompt."""
    max_bytes: _Count = 262_144
    """Bytes in one message."""
    max_rate: Annotated[float, Meta(ge=1, le=1e9)] = 100.0
    """Messages a second from one site, over a minute. Long ones count as several."""
