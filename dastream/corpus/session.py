"""Imports a recorded session: the acts that a model finds in it, their corrections and their audio."""

import hashlib
import logging
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np
import soundfile
from msgspec.structs import asdict

from dastream.corpus.lines import Line, line_of
from dastream.engine import Engine
from dastream.events import Act, DialogEnded, DialogStarted, Event
from dastream.inputs import SAMPLE_RATE, Audio, Correct, Input, PromptStarted
from dastream.sessions.player import engine_for, replay
from dastream.sessions.reader import Run
from dastream.storage import replacing
from dastream.tagging.model import Model
from dastream.words import split

KIOSK = "kiosk"
"""The speaker of the prompts, which are context and have no label."""

_KEPT_SECONDS = 60.0  # a dialog may begin before the words that open it arrive
_DRIFT_SECONDS = 0.1
_TAIL_SECONDS = 1.0

log = logging.getLogger(__name__)


class SessionLine(Line, omit_defaults=True):
    """An act with the source of its label."""

    labelled_by: str = ""
    """`model` or `correction`."""


@dataclass
class _Dialog:
    name: str
    origin: float
    """On the engine's clock."""
    lines: list[Line] = field(default_factory=list)


class SessionImporter:
    """Gathers the lines of any number of runs, and writes each dialog's audio into a folder."""

    def __init__(self, audio_folder: Path) -> None:
        self.lines: list[Line] = []
        self._folder = audio_folder
        self._names: Counter[str] = Counter()
        self._dialogs: dict[str, _Dialog] = {}
        self._acts: dict[str, tuple[SessionLine, str]] = {}
        self._blocks: dict[str, dict[str, deque[tuple[float, bytes]]]] = {}

    def add(self, run: Run, model: Model) -> None:
        """Replay one run."""
        engine = engine_for(run, model)
        self._blocks = defaultdict(lambda: defaultdict(deque))
        for now, item, events in replay(run, model, engine=engine):
            if isinstance(item, Audio):
                self._listen(item, now)
            for event in events:
                self._follow(event, engine)
            if isinstance(item, Correct) and run.header.model_checksum not in (None, model.checksum):
                log.warning("the correction of %s is left out: another model's acts have other ids", item.act)
            else:
                self._note(item)

    def _listen(self, audio: Audio, now: float) -> None:
        """Keep a block, with its start on the engine's clock."""
        blocks = self._blocks[audio.site][audio.speaker]
        start = now - len(audio.samples) / 2 / SAMPLE_RATE
        if blocks and not audio.after_gap:
            counted = blocks[-1][0] + len(blocks[-1][1]) / 2 / SAMPLE_RATE
            start = counted if abs(counted - start) < _DRIFT_SECONDS else start
        blocks.append((start, audio.samples))
        while audio.site not in self._dialogs and blocks[0][0] < start - _KEPT_SECONDS:
            blocks.popleft()

    def _follow(self, event: Event, engine: Engine) -> None:
        if isinstance(event, DialogStarted):
            self._names[event.dialog] += 1
            name = event.dialog if (count := self._names[event.dialog]) == 1 else f"{event.dialog} ({count})"
            self._dialogs[event.site] = _Dialog(
                name, datetime.fromisoformat(event.origin).timestamp() - engine.epoch
            )
        elif isinstance(event, Act) and event.state == "final":
            dialog, example = self._dialogs[event.site], engine.example(event.site, event.id)
            plain = line_of(
                example.words if example else split(event.text), dialog.name, event.speaker, event.label
            )
            line = SessionLine(**asdict(plain), labelled_by="model")
            line.start, line.end = event.start, event.end
            dialog.lines.append(line)
            self._acts[event.id] = line, event.label
        elif isinstance(event, DialogEnded):
            dialog = self._dialogs.pop(event.site)
            self._attach_audio(dialog, self._blocks[event.site])
            if any(line.label for line in dialog.lines):
                self.lines += dialog.lines

    def _note(self, item: Input | None) -> None:
        if isinstance(item, PromptStarted) and item.text.strip() and item.site in self._dialogs:
            dialog = self._dialogs[item.site]
            dialog.lines.append(Line(item.text, dialog.name, KIOSK))
        elif isinstance(item, Correct):
            line, predicted = self._acts[item.act]
            line.label, line.labelled_by = (item.label, "correction") if item.label else (predicted, "model")

    def _attach_audio(self, dialog: _Dialog, tracks: dict[str, deque[tuple[float, bytes]]]) -> None:
        for speaker, blocks in tracks.items():
            lines = [
                line for line in dialog.lines if line.end and (len(tracks) == 1 or line.speaker == speaker)
            ]
            if not lines:
                continue
            samples = np.zeros(
                round((max(line.end or 0 for line in lines) + _TAIL_SECONDS) * SAMPLE_RATE), np.int16
            )
            for start, block in blocks:
                at = round((start - dialog.origin) * SAMPLE_RATE)
                part = np.frombuffer(block, "<i2")[max(-at, 0) : max(len(samples) - at, 0)]
                samples[max(at, 0) :][: len(part)] = part
            # Named by content, so that importing again never changes the audio of an earlier corpus.
            path = self._folder / f"{hashlib.sha256(samples.data).hexdigest()[:16]}.flac"
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(path) as file:
                soundfile.write(file, samples, SAMPLE_RATE, format="FLAC")
            for line in lines:
                line.audio = str(path)
