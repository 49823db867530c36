"""What the engine knows of a site's microphones and recogniser."""

from typing import Literal

import msgspec


class MicrophoneHealth(msgspec.Struct, frozen=True):
    """One microphone channel. Unless it is `ok`, its speakers are tagged on words alone."""

    state: Literal["ok", "zeros", "stalled", "deaf"]
    """`zeros`: muted. `stalled`: no audio comes. `deaf`: it does not hear what the recogniser hears."""
    level: float
    """dB below full scale."""
    age: float
    """Seconds since its last audio."""


class Counts(msgspec.Struct):
    """What has become of a site's transcripts."""

    transcripts: int = 0
    acts: int = 0
    """Final acts."""
    duplicates: int = 0
    """Finals that had been tagged already."""
    ghosts: int = 0
    """Finals with words that were dropped because the microphone heard silence."""
    echoes: int = 0
    """Finals with words that were dropped as the kiosk's own."""


class Health(msgspec.Struct, frozen=True):
    """One site."""

    dialog: str | None = None
    microphones: dict[str, MicrophoneHealth] = {}
    """By speaker. A microphone that has never given audio is not here."""
    transcript_age: float | None = None
    """Seconds since the last transcript."""
    recognizer_silent: bool = False
    """People have spoken for 5 s, and no words have come."""
    counts: Counts = msgspec.field(default_factory=Counts)
