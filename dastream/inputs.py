"""What the engine takes in. A session that holds these, in order and with their times, replays exactly."""

import msgspec

from dastream.words import Word

SAMPLE_RATE = 16_000
"""The engine's audio is mono 16-bit at this rate; sources resample to it."""


class _Input(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="type"):
    pass


class Transcript(_Input, frozen=True, tag="transcript"):
    """A recogniser's hypothesis. A partial one replaces the speaker's previous partial."""

    text: str
    final: bool = True
    words: list[Word] | None = None
    """With times on any clock."""
    id: str | None = None
    end_of_utterance: bool | None = None
    """By default, as `final`."""
    site: str = "kiosk"
    speaker: str = "visitor"
    late: bool = False
    """It waited on the broker while the tagger was away."""
    typed: bool = False
    """Nobody spoke it, so it is not compared with the microphone or the kiosk's prompts."""


class Audio(_Input, frozen=True, tag="audio"):
    """The newest samples of one microphone channel. A site's only channel serves all its speakers."""

    samples: bytes
    """Little-endian 16-bit mono at `SAMPLE_RATE`, of any length."""
    after_gap: bool = False
    """Samples were lost just before these."""
    site: str = "kiosk"
    speaker: str = "visitor"


class StartDialog(_Input, frozen=True, tag="start_dialog"):
    """A new visitor has come. Ends the running dialog."""

    dialog: str | None = None
    site: str = "kiosk"


class EndDialog(_Input, frozen=True, tag="end_dialog"):
    """The visitor has left."""

    site: str = "kiosk"


class PromptStarted(_Input, frozen=True, tag="prompt_started"):
    """The kiosk starts to speak."""

    text: str = ""
    id: str | None = None
    expects_confirmation: bool = False
    duration: float | None = None
    """Seconds until the prompt ends by itself; by default, estimated from the text."""
    site: str = "kiosk"


class PromptEnded(_Input, frozen=True, tag="prompt_ended"):
    """The kiosk has finished speaking."""

    id: str | None = None
    site: str = "kiosk"


class ChooseProfile(_Input, frozen=True, tag="choose_profile"):
    """Tag a speaker with a named profile until the dialog ends; null returns to the default."""

    profile: str | None
    speaker: str = "visitor"
    site: str = "kiosk"


class Correct(_Input, frozen=True, tag="correct"):
    """A recent final act should have had this label; null takes an earlier correction back."""

    act: str
    label: str | None
    site: str = "kiosk"


class SetClock(_Input, frozen=True, tag="set_clock"):
    """The wall clock was stepped. Only the `time` of later events changes."""

    epoch: float
    """The Unix time at which the engine's clock read 0."""


class Tick(_Input, frozen=True, tag="tick"):
    """Time has passed."""


Control = StartDialog | EndDialog | PromptStarted | PromptEnded | ChooseProfile | Correct
Input = Transcript | Audio | Control | SetClock | Tick
