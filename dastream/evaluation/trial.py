"""Runs a model over a labelled corpus, and pairs its acts with the reference ones."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from dastream.corpus.lines import Line, bare
from dastream.evaluation.measures import FIRST_FOUR, Outcome
from dastream.evaluation.streaming import Track
from dastream.events import Act
from dastream.offline import tag_lines
from dastream.tagging.model import Model
from dastream.tagging.profile import Profile
from dastream.terminal import progress
from dastream.words import normalise

NO_ACT = "(none)"
"""The prediction for a line that has no words."""


class Trial(NamedTuple):
    """One entry for each labelled line, in the lines' order."""

    outcomes: list[Outcome]
    tracks: list[Track]
    scores: list[dict[str, float]]
    """Those of the act that holds the line's last word."""


class _Stream:
    """One speaker's acts in one dialog. Positions count that speaker's words."""

    def __init__(self) -> None:
        self.finals: list[Act] = []
        self.ends = [0]
        """Where each final act ends, after a zero."""
        self.shown: list[str] = []
        """The newest partial label as each word came."""
        self.revised: dict[int, list[str]] = defaultdict(list)
        """Later partial labels, by where their act ended."""
        self._open: dict[str, int] = {}

    def add(self, act: Act) -> None:
        if act.state != "partial":
            self._open.pop(act.id, None)
            if act.state == "final":
                self.finals.append(act)
                self.ends.append(self.ends[-1] + _length(act.text))
            return
        self._open[act.id] = _length(act.text)
        end = self.ends[-1] + sum([*self._open.values()][: [*self._open].index(act.id) + 1])
        if end > len(self.shown):
            self.shown += [act.label] * (end - len(self.shown))
        else:
            self.revised[end].append(act.label)


def run_trial(
    lines: Sequence[Line],
    model: Model,
    *,
    given_segments: bool = False,
    prosody: bool = True,
    profiles: Mapping[str, Profile] | None = None,
    partials: bool = False,
    four_labels: bool = False,
    punctuation: bool = False,
) -> Trial:
    """Tag the lines as `dastream tag` does, without case and punctuation unless asked, and `pair` them."""
    if not punctuation:
        lines = [bare(line) for line in lines]
    acts = tag_lines(
        lines, model, given_segments=given_segments, prosody=prosody, profiles=profiles, partials=partials
    )
    total = sum(len(line.text.split()) for line in lines) + len(lines) if partials else len(lines)
    return pair(
        lines, progress(acts, "Tagging", total), given_segments=given_segments, four_labels=four_labels
    )


def pair(
    lines: Sequence[Line], acts: Iterable[Act], *, given_segments: bool = False, four_labels: bool = False
) -> Trial:
    """Compare the acts that were made of the lines' words with the lines.

    `four_labels` is for sets of whole turns that know only `FIRST_FOUR`: a line is scored by its last act
    alone, and any other label counts as `statement`.
    """
    streams: dict[tuple[str, str], _Stream] = defaultdict(_Stream)
    for act in acts:
        streams[act.dialog, act.speaker].add(act)

    def counted(label: str) -> str:
        return "statement" if four_labels and label not in FIRST_FOUR else label

    trial = Trial([], [], [])
    reached: dict[tuple[str, str], tuple[int, int]] = {}
    for line in lines:
        stream = streams[key := (line.dialog, line.speaker)]
        number, start = reached.get(key, (0, 0))
        end = start + sum(_length(word.text) for word in line.spoken_words())
        reached[key] = number + 1, end
        if line.label is None:
            continue
        if end == start and not given_segments:
            trial.outcomes.append(Outcome(line.label, NO_ACT, 0.0, False, line.dialog))
            trial.tracks.append(Track(line.label, NO_ACT, []))
            trial.scores.append({})
            continue
        index = number if given_segments else bisect_left(stream.ends, end) - 1
        act = stream.finals[index]
        label = counted(act.label)
        confidence = min(sum(p for name, p in act.scores.items() if counted(name) == label), 1.0)
        together = given_segments or four_labels or stream.ends[index : index + 2] == [start, end]
        trial.outcomes.append(Outcome(line.label, label, confidence, together, line.dialog))
        shown = [(n / (end - start), counted(name)) for n, name in enumerate(stream.shown[start:end], 1)]
        later = [(math.inf, counted(name)) for name in stream.revised.get(end, ())]
        trial.tracks.append(Track(line.label, label, shown + later))
        trial.scores.append(act.scores)
    return trial


def _length(text: str) -> int:
    return sum(1 for piece in text.split() if normalise(piece))
