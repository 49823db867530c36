"""How early partial labels are right, and how often they change."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec

STEPS = 10


class Track(NamedTuple):
    """What a subscriber saw of one reference act."""

    reference: str
    final: str
    partials: list[tuple[float, str]]
    """Each partial label in turn, with the share of the act that had been heard; above 1 after its end."""

    def label_at(self, heard: float) -> str | None:
        """The partial label on show once this share of the act had been heard."""
        return next((label for share, label in reversed(self.partials) if share <= heard + 1e-9), None)

    @property
    def flips(self) -> int:
        """Changes of label, the one from the last partial to the final included."""
        return sum(a != b for a, b in pairwise([*(label for _, label in self.partials), self.final]))

    @property
    def settled(self) -> float:
        """The share heard when the label became the final one for good; 1 if that was at the end or later."""
        since = 1.0
        for share, label in reversed(self.partials):
            if label != self.final:
                break
            since = min(share, 1.0)
        return since


class Streaming(msgspec.Struct):
    """Figures of the partial labels. A figure is null where no act counts towards it."""

    acts_with_partials: int
    flips_per_act: float | None
    """Over the acts that had partials."""
    heard_when_settled: float | None
    """The mean share of an act that had been heard when its label became right for good."""
    right_at_stop: float | None
    """Of the acts whose final label is right, those that were right by the time the speaker stopped."""
    questions_right_at_stop: float | None
    accuracy: list[tuple[float, float]]
    """The share of all acts whose partial label is right, by the share of the act heard."""


def streaming(tracks: Sequence[Track], questions: Collection[str]) -> Streaming:
    """The figures of at least one track."""
    right = [track for track in tracks if track.final == track.reference]
    flips = [track.flips for track in tracks if track.partials]
    shares = [step / STEPS for step in range(1, STEPS + 1)]
    return Streaming(
        acts_with_partials=len(flips),
        flips_per_act=_mean(flips),
        heard_when_settled=_mean([track.settled for track in right]),
        right_at_stop=_mean([t.label_at(1) == t.reference for t in right]),
        questions_right_at_stop=_mean([t.label_at(1) == t.reference for t in right if t.final in questions]),
        accuracy=[(s, sum(t.label_at(s) == t.reference for t in tracks) / len(tracks)) for s in shares],
    )


def _mean(values: Sequence[float]) -> float | None:
    return sum(values) / len(values) if values else None
