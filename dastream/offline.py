"""Tags a corpus as a live tagger would have heard it."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

import msgspec
import numpy as np

from dastream.audio.channel import Channel
from dastream.audio.files import read_audio
from dastream.corpus.lines import Line
from dastream.events import Act
from dastream.inputs import SAMPLE_RATE
from dastream.prosody.fusion import Verdict
from dastream.prosody.listener import Listener
from dastream.tagging.conversation import Conversation
from dastream.tagging.model import Model
from dastream.tagging.profile import Profile
from dastream.tagging.schedule import Step, dialogs, steps
from dastream.words import Word

SITE = "offline"
_HEARD_AFTER = 0.2  # seconds of audio past a word's end that have come by the time that it is final


def tag_lines(
    lines: Sequence[Line],
    model: Model,
    *,
    given_segments: bool = False,
    prosody: bool = True,
    profiles: Mapping[str, Profile] | None = None,
    partials: bool = False,
    wait: float | None = None,
) -> Iterator[Act]:
    """The final acts, each dialog's in the order that they became final.

    With `given_segments` there is one for each line, in the lines' order. With `partials`, partial and
    withdrawn acts come too, and all come in the order that they were made. `profiles` are by speaker.
    """
    wait = model.wait if wait is None else wait
    time = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    ready: dict[int, Act] = {}
    given_out = 0
    for number, (name, dialog) in enumerate(dialogs(lines).items(), 1):
        recordings = _Recordings(lines, model, prosody)
        conversation = Conversation(
            model,
            site=SITE,
            dialog=name,
            ids=f"d{number}",
            wait=wait,
            stamp=lambda: time,
            judge=recordings.judge,
            partials=partials,
        )
        own_lines: dict[str, list[int]] = {}
        for index in reversed(dialog):
            own_lines.setdefault(lines[index].speaker, []).append(index)
        for speaker in own_lines:
            conversation.use_profile(speaker, profiles.get(speaker) if profiles else None)
        for step in steps(lines, dialog, wait, given_segments):
            if step.word is None:
                events = conversation.end_turn(step.speaker, "silence")
            else:
                recordings.reach(step)
                boundary = step.last if given_segments else None
                events = conversation.hear(step.speaker, [step.word], final=True, boundary=boundary)
            for act in events:
                if not isinstance(act, Act):
                    continue
                if partials or not given_segments:
                    yield act
                else:
                    index = own_lines[act.speaker].pop()
                    ready[index] = _as_written(act, lines[index])
        while given_out in ready:
            yield ready.pop(given_out)
            given_out += 1


def _as_written(act: Act, line: Line) -> Act:
    start = act.start if line.start is None else line.start
    return msgspec.structs.replace(
        act, text=line.text, start=start, end=act.end if line.end is None else line.end
    )


class _Recordings:
    """One dialog's audio, played to the listener only as far as the words have come."""

    def __init__(self, lines: Sequence[Line], model: Model, prosody: bool) -> None:
        self._lines = lines
        self._listener = Listener(model.fusion, model.labels) if prosody and model.fusion else None
        self._reason = "the model has no prosody" if prosody else "prosody is switched off"
        self._files: dict[str, _Playback] = {}
        self._playing: dict[str, str | None] = {}

    def reach(self, step: Step) -> None:
        if self._listener is None:
            return
        path = self._lines[step.line].audio
        if self._playing.get(step.speaker) != path:
            self._playing[step.speaker] = path
            self._files = {name: file for name, file in self._files.items() if name in self._playing.values()}
        if path and step.word and step.word.end is not None:
            if path not in self._files:
                self._files[path] = _Playback(path)
            self._files[path].wanted = max(self._files[path].wanted, step.word.end + _HEARD_AFTER)

    def judge(self, speaker: str, words: Sequence[Word], scores: np.ndarray, final: bool) -> Verdict | str:
        if self._listener is None:
            return self._reason
        file = self._files.get(self._playing.get(speaker) or "")
        if file is None or words[0].start is None or words[-1].end is None:
            return "no audio" if self._playing.get(speaker) is None else "the words have no times"
        return self._listener.judge(file.played(), speaker, words, scores, final)


class _Playback:
    def __init__(self, path: str) -> None:
        self._samples, self._position, self._channel = read_audio(path), 0, Channel()
        self.wanted = 0.0

    def played(self) -> Channel:
        while self._position < (stop := min(round(self.wanted * SAMPLE_RATE), len(self._samples))):
            start, self._position = self._position, min(stop, self._position + 10 * SAMPLE_RATE)
            self._channel.push(self._samples[start : self._position].tobytes(), self._position / SAMPLE_RATE)
        return self._channel
