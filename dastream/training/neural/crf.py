"""The CRF's losses: over whole sequences, and over each prefix as a partial act would show it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from dastream.tagging.weights import allowed_transitions
from dastream.training.neural.batches import CLOSING, INSIDE, LAST

_TINY = 1e-30


class Crf(nn.Module):
    """An output layer and transitions. One tag more than the model's stands between turns."""

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.labels = labels
        self.output = nn.Linear(width, 2 * labels)
        self.transitions = nn.Parameter(torch.zeros(2 * labels, 2 * labels))
        self._possible = torch.from_numpy(allowed_transitions(labels))
        self._between = torch.zeros(2 * labels + 1, 2 * labels + 1)
        self._between[labels:, -1] = self._between[-1] = 1

    def forward(
        self, hidden: Tensor, allowed: Tensor, places: Tensor, given: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The summed sequence loss and prefix loss, and the label that each word's act has if it ends there.

        `hidden` is 3 × time × sequences × width: with no, one and two tokens seen ahead. The reference is any
        path through the `allowed` labels with the right `places`.
        """
        closing = (places == CLOSING)[..., None]
        bounds = torch.stack((places == INSIDE, places == LAST), -1).repeat_interleave(self.labels, -1)
        right = torch.cat((bounds & allowed.repeat(1, 1, 2), closing), -1)
        possible = (bounds | ~given[..., None]) & ~closing
        scores = self.output(hidden).float()
        potentials = (scores - scores.detach().amax(-1, keepdim=True)).clamp(min=-30).exp() * possible
        potentials = torch.cat((potentials, closing.expand(3, -1, -1, -1)), -1)
        factors = pad(self.transitions.exp() * self._possible, (0, 1, 0, 1)) + self._between

        count = places.shape[1]
        forward = [self._between[:, -1].diag()[-1].expand(2 * count, -1)]  # all start between turns
        totals = []
        for step in torch.cat((potentials[2], potentials[2] * right), 1).unbind():
            mass = forward[-1] @ factors * step
            totals.append(mass.sum(-1, keepdim=True) + _TINY)
            forward.append(mass / totals[-1])
        logs = torch.stack(totals).log()
        whole = logs[:, :count].sum() - logs[:, count:].sum()

        filtered = torch.stack(forward)[:, :count]
        previous = torch.cat((filtered[:1], filtered[:-2] @ factors * potentials[1, :-1]))
        newest = previous / (previous.sum(-1, keepdim=True) + _TINY) @ factors * potentials[0]
        prefix = (newest.sum(-1) + _TINY).log() - ((newest * right).sum(-1) + _TINY).log()
        return whole, prefix.sum(), filtered[1:, :, self.labels : -1].argmax(-1)
