"""Finds the stretch of a channel that an act's words stand for."""

from collections.abc import Sequence

from dastream.audio.channel import Channel
from dastream.audio.pitch import Contour
from dastream.words import Word

LONGEST = 8.0
"""Seconds at the end of an act that count."""
SLACK = 0.25
"""Seconds that the voice may go on after the last word's end, since recognisers' times are no better."""
PAUSE = 0.09
"""Seconds without voice that show a partial act's end."""

_LOOSE = 1.5  # seconds by which an estimated end may trail the voice
_SHORTEST_WORD = 0.2
_MARGIN = 0.05


def excerpt(channel: Channel, words: Sequence[Word], final: bool) -> Contour | str:
    """The act's contour as far as it has been heard, or why it has none. Times are on the channel's clock."""
    start, end, estimated = words[0].start, words[-1].end, words[-1].estimated
    if start is None or end is None:
        return "the words have no times"
    if start >= channel.until:
        return "no audio for these words"
    voices = channel.speech(min(start, end - _LOOSE) if estimated else start, end + 2 * SLACK)
    voice_end = next((last for first, last in reversed(voices) if first < end), end)
    goes_on = voice_end > end + SLACK
    # Pitch rises and falls throughout a sentence, and says what the sentence is only at its end.
    if not final and (goes_on or channel.until - voice_end < PAUSE):
        return "still speaking"
    if estimated and goes_on:
        return "the act's end has no time"
    if estimated:
        start, end = min(start, voice_end - _SHORTEST_WORD * len(words)), voice_end
    elif not goes_on:
        end = max(end, voice_end)
    return channel.contour(max(start, end - LONGEST), end + _MARGIN)
