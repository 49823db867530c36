"""One visitor's dialog: its conversation, pitch baselines and time origin."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from dastream.alignment.clock import NO_AUDIO, Placement
from dastream.alignment.track import Track
from dastream.events import Event
from dastream.inputs import Transcript
from dastream.prosody.fusion import Verdict
from dastream.prosody.listener import Listener
from dastream.tagging.conversation import Conversation
from dastream.tagging.model import Model
from dastream.words import Word


class _Source:
    """Where one speaker's open words can be heard."""

    def __init__(self) -> None:
        self.track: Track | None = None
        self.partial_doubt: str | None = None
        self.doubt = NO_AUDIO
        self.doubtful_until = -math.inf
        """The end of the last final word that is in doubt, in seconds from the dialog's start."""


class Dialog:
    """Takes words on the engine's clock, and gives acts in seconds from `origin`."""

    def __init__(
        self,
        model: Model,
        *,
        site: str,
        name: str,
        ids: str,
        origin: float,
        wait: float,
        stamp: Callable[[], str],
    ) -> None:
        self.name, self.origin = name, origin
        self.speakers: dict[str, _Source] = {}
        self.conversation = Conversation(
            model, site=site, dialog=name, wait=wait, stamp=stamp, judge=self._judge, ids=ids
        )
        self._listener = Listener(model.fusion, model.labels) if model.fusion else None

    def hear(self, transcript: Transcript, placed: Placement, track: Track | None, ends: bool) -> list[Event]:
        """Tag a transcript's words, which lie on `track`."""
        source = self.speakers.get(transcript.speaker) or self.speakers.setdefault(
            transcript.speaker, _Source()
        )
        words = _shifted(placed.words, placed.offset - self.origin)
        if words:
            source.track, source.partial_doubt = track, None if transcript.final else placed.doubt
            if placed.doubt and (transcript.final or words[-1].end is None):
                source.doubt = placed.doubt
            if placed.doubt and transcript.final and words[-1].end is not None:
                source.doubtful_until = words[-1].end
        return self.conversation.hear(
            transcript.speaker,
            words,
            final=transcript.final,
            ends_turn=ends,
            transcript=transcript.id,
            late=transcript.late,
        )

    def seconds(self, time: float) -> float:
        """A time on the engine's clock as seconds from the dialog's start."""
        return round(time - self.origin, 3)

    def _judge(self, speaker: str, words: Sequence[Word], scores: np.ndarray, final: bool) -> Verdict | str:
        source, start = self.speakers[speaker], words[0].start
        if source.partial_doubt and not final:
            return source.partial_doubt
        if source.track is None or start is None or start < source.doubtful_until - 1e-3:
            return source.doubt
        if any(word.start is None for word in words):
            return source.doubt
        if self._listener is None:
            return "the model has no prosody"
        return self._listener.judge(
            source.track.channel, speaker, _shifted(words, self.origin), scores, final
        )


def _shifted(words: Sequence[Word], seconds: float) -> Sequence[Word]:
    return [
        word
        if word.start is None or word.end is None
        else Word(word.text, word.start + seconds, word.end + seconds, word.estimated)
        for word in words
    ]
