"""Learns, without labels, how little a rise means from a speaker who also rises on statements."""

from dataclasses import dataclass

_USUAL = 0.05
_USUAL_ACTS = 4  # how many acts that assumption is worth
_MEMORY = 10  # acts


@dataclass(slots=True)
class Habit:
    """A gain is the factor by which an act's sound multiplies the odds of a yes/no question."""

    share: float = _USUAL
    """Of the speaker's recent statements, those that sounded like questions."""
    acts: int = _USUAL_ACTS

    def add(self, gain: float) -> None:
        """Take in an act whose words were surely a statement."""
        sounded = self.share * gain / (1 + self.share * (gain - 1))
        self.acts = min(self.acts + 1, _MEMORY)
        self.share += (sounded - self.share) / self.acts

    def discounted(self, gain: float) -> float:
        """The gain for this speaker. It already allows for the usual share."""
        return gain / (1 + max(self.share - _USUAL, 0) * (gain - 1))
