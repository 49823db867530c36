"""A corpus's audio, as the prosody stage of a live tagger would have heard it."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from dastream.audio.files import HEARD_AFTER, Playback, read_audio
from dastream.corpus.lines import Line
from dastream.prosody.fusion import Verdict
from dastream.prosody.listener import Listener
from dastream.tagging.model import Model
from dastream.tagging.schedule import Step
from dastream.words import Word

_OPEN_FILES = 4


class Recordings:
    """Plays each file to the listener only as far as the words have come."""

    def __init__(self, lines: Sequence[Line], model: Model, prosody: bool) -> None:
        self._lines, self._model = lines, model
        self.needed = bool(prosody and model.fusion and any(line.audio for line in lines))
        self.reason = "no audio" if model.fusion else "the model has no prosody"
        if not prosody:
            self.reason = "prosody is switched off"
        self._listener: Listener | None = None
        self._playbacks: dict[str, Playback] = {}
        self._reached: dict[str, float] = {}
        self._playing: dict[str, str | None] = {}
        self._read = functools.lru_cache(_OPEN_FILES)(read_audio)

    def start_dialog(self) -> None:
        """Forget the speakers' pitch baselines."""
        if self.needed and self._model.fusion:
            self._listener, self._playing = Listener(self._model.fusion, self._model.labels), {}

    def reach(self, step: Step) -> None:
        """Let the audio come as far as this word."""
        if self._listener is None:
            return
        path = self._lines[step.line].audio
        if path and step.word and step.word.end is not None:
            wanted = step.word.end + HEARD_AFTER
            # A file plays on from one dialog to the next, unless that one lies earlier in it.
            if path not in self._playing.values() and wanted < self._reached.get(path, math.inf):
                self._playbacks[path], self._reached[path] = Playback(self._read(path)), wanted
            self._reached[path] = max(self._reached[path], wanted)
        else:
            path = None
        self._playing[step.speaker] = path
        if len(self._playbacks) > _OPEN_FILES:
            for unused in self._playbacks.keys() - self._playing.values():
                del self._playbacks[unused], self._reached[unused]

    def judge(self, speaker: str, words: Sequence[Word], scores: np.ndarray, final: bool) -> Verdict | str:
        """A `Conversation`'s judge."""
        path = self._playing.get(speaker)
        if self._listener is None or path is None or words[0].start is None or words[-1].end is None:
            return self.reason
        channel = self._playbacks[path].until(self._reached[path])
        return self._listener.judge(channel, speaker, words, scores, final)
