"""Learning from corrected acts."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from dastream.adaptation.folder import Record, locked, log, record_of, records
from dastream.corpus.labels import unknown_label
from dastream.corpus.lines import Line, line_of
from dastream.errors import DastreamError
from dastream.tagging.model import Model
from dastream.tagging.profile import Example, Profile

MAX_CORRECTIONS = 1000
"""In one profile. Each new one refits them all."""


class Corrections:
    """The profiles of a running service. Without a folder, they last as long as the process."""

    def __init__(self, model: Model, folder: Path | None = None) -> None:
        self._model, self._folder = model, folder
        self._unsaved: dict[str, Record] = {}
        self.profiles: dict[str, Profile] = {}
        """By name."""
        if folder and folder.exists():
            self.profiles = {
                record.name: self._upgraded(record, folder).profile() for record in records(folder)
            }

    def correct(
        self, name: str, act: str, label: str | None, example: Example | None = None
    ) -> Profile | None:
        """Refit the named profile so that the act has this label, or with None take its correction back.

        Returns the new profile, or None if nothing is left of it. This takes a while, and calls must not
        overlap. If it fails, nothing has changed.
        """
        if self._folder is None:
            record = self._unsaved.get(name) or Record.blank(name, self._model)
            record = self._unsaved[name] = self._corrected(record, act, label, example)
        else:
            try:
                with locked(self._folder):
                    record = self._corrected(record_of(self._folder, name, self._model), act, label, example)
                    record.save(self._folder)
            except OSError as error:
                raise DastreamError(
                    f"cannot store the correction in {self._folder}: {error.strerror}"
                ) from error
        if record.is_blank:
            self.profiles.pop(name, None)
        else:
            self.profiles[name] = record.profile()
        return self.profiles.get(name)

    def _corrected(self, record: Record, act: str, label: str | None, example: Example | None) -> Record:
        corrections = {id: earlier for id, earlier in record.corrections.items() if id != act}
        if label is None:
            if act not in record.corrections:
                raise DastreamError(f"the act {act!r} has no correction to take back")
        elif label not in self._model.labels:
            raise DastreamError(unknown_label(label, self._model.labels))
        elif example is None:
            raise DastreamError(f"the act {act!r} is too old to correct")
        elif "words" not in self._model.groups:
            raise DastreamError("this model has no word features to correct")
        elif len(corrections) >= MAX_CORRECTIONS:
            raise DastreamError(
                f"the profile has {MAX_CORRECTIONS} corrections, its limit: export them and adapt on them"
            )
        else:
            corrections[act] = replace(example, label=label)
        return record.with_corrections(self._model, corrections)

    def _upgraded(self, record: Record, folder: Path) -> Record:
        """The record for our model, stored if possible so that the next start need not refit it."""
        if record.model != self._model.checksum:
            log.info("refitting the profile %r to this model", record.name)
            try:
                with locked(folder):
                    record = record_of(folder, record.name, self._model).fitted_to(self._model)
                    record.save(folder)
            except OSError as error:
                log.warning("cannot store the refitted profile in %s: %s", folder, error.strerror)
        return record.fitted_to(self._model)


def corrected_lines(profiles: Iterable[Record]) -> list[Line]:
    """The profiles' corrections as a corpus."""
    examples = [example for record in profiles for example in record.corrections.values()]
    lines = [line_of(example.words, example.dialog, example.speaker, example.label) for example in examples]
    return sorted(lines, key=lambda line: (line.dialog, line.start or 0))
