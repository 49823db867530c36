"""The events that tell of a microphone's sound, in its dialog's time."""

import math

from dastream.alignment.track import Track
from dastream.audio.channel import SpeechMark
from dastream.audio.pitch import STEP
from dastream.dialog import Dialog
from dastream.events import Contour, SpeechStarted, SpeechStopped


def speech(
    site: str, time: str, dialog: Dialog | None, track: Track, mark: SpeechMark, during_prompt: bool
) -> SpeechStarted | SpeechStopped:
    """The event for a speech mark."""
    name, at = (dialog.name, dialog.seconds(mark.at)) if dialog else (None, None)
    if mark.started:
        return SpeechStarted(
            site=site, time=time, speaker=track.speaker, dialog=name, at=at, during_prompt=during_prompt
        )
    return SpeechStopped(site=site, time=time, speaker=track.speaker, dialog=name, at=at)


def contour(site: str, time: str, dialog: Dialog | None, track: Track) -> Contour | None:
    """The pitch and energy that have settled since the track was last drawn."""
    new = track.channel.contour(track.drawn, math.inf, settled_only=True)
    if not len(new.pitch):
        return None
    track.drawn = new.start + len(new.pitch) * STEP
    return Contour(
        site=site,
        time=time,
        speaker=track.speaker,
        dialog=dialog.name if dialog else None,
        start=dialog.seconds(new.start) if dialog else None,
        step=STEP,
        pitch=[round(hertz, 1) or None for hertz in new.pitch.tolist()],
        energy=[round(level, 1) for level in new.energy.tolist()],
    )
