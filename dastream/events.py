"""What the engine gives out. Each event is published as one JSON object whose `type` names it."""

from typing import Literal

import msgspec


class _Event(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    site: str
    time: str
    """When the event was made: UTC, RFC 3339, to the millisecond."""


class Act(_Event, frozen=True, kw_only=True, tag="act"):
    """What one speaker is doing with a stretch of words."""

    id: str
    """Ends in exactly one `final` or one `withdrawn`."""
    revision: int
    """Counts this id's events from 1."""
    state: Literal["partial", "final", "withdrawn"]
    dialog: str
    turn: str
    speaker: str
    label: str
    confidence: float
    """The calibrated probability of `label`."""
    scores: dict[str, float]
    """The probability of each label that has at least 0.001."""
    text: str
    """The recogniser's own spelling."""
    start: float | None
    """Seconds from the dialog's start."""
    end: float | None
    prosody: bool
    """Whether audio took part."""
    no_prosody: str | None = None
    """Why it did not."""
    word_scores: dict[str, float] | None = None
    """What the words alone said, where audio took part."""
    prosody_scores: dict[str, float] | None = None
    """What the audio alone said."""
    transcript: str | None = None
    """The id of the transcript that held the last word."""
    prompt: str | None = None
    """The id of the kiosk's prompt that this answers."""
    late: bool = False
    """The words waited on the broker while the tagger was away."""


class SpeechStarted(_Event, frozen=True, kw_only=True, tag="speech_started"):
    """The microphone hears a voice."""

    speaker: str
    dialog: str | None
    at: float | None
    """Seconds from the dialog's start."""
    during_prompt: bool = False
    """The kiosk is speaking, so the voice may be its own."""


class SpeechStopped(_Event, frozen=True, kw_only=True, tag="speech_stopped"):
    """The voice has paused."""

    speaker: str
    dialog: str | None
    at: float | None
    """Seconds from the dialog's start."""


class TurnEnded(_Event, frozen=True, kw_only=True, tag="turn_ended"):
    """The speaker has finished. Sent after the turn's final acts."""

    dialog: str
    turn: str
    speaker: str
    reason: str
    """`end_of_utterance`, `silence` or `dialog_ended`."""
    acts: list[Act]
    """The turn's final acts, in order."""


class DialogStarted(_Event, frozen=True, kw_only=True, tag="dialog_started"):
    """A new visitor: context and pitch baselines start afresh."""

    dialog: str
    reason: str
    """`control`, `prompt` or `words`."""
    origin: str
    """When the dialog's second 0 was. Words open a dialog after they were spoken."""


class DialogEnded(_Event, frozen=True, kw_only=True, tag="dialog_ended"):
    """The dialog is over, and all its acts have ended."""

    dialog: str
    reason: str
    """`control`, `new_dialog`, `idle` or `shutdown`."""


class Contour(_Event, frozen=True, kw_only=True, tag="contour"):
    """A stretch of one microphone's pitch and energy, for displays. Made only on request."""

    speaker: str
    dialog: str | None
    start: float | None
    """Seconds from the dialog's start to the first value."""
    step: float
    """Seconds between values."""
    pitch: list[float | None]
    """Hz; null where unvoiced."""
    energy: list[float]
    """dB below full scale."""


Event = Act | SpeechStarted | SpeechStopped | TurnEnded | DialogStarted | DialogEnded | Contour
