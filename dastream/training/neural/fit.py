"""The training loop of an encoder and its CRF."""

import dataclasses
import random
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from dastream.corpus.labels import PARTIAL
from dastream.tagging.encoder import GIVEN, Encoder, EncoderMeta
from dastream.tagging.model import Model
from dastream.tagging.weights import Weights
from dastream.training.neural.batches import CONTEXT, HEARD, LAST, LINE, PLACE, READ, WORD, Run, Task, stack
from dastream.training.neural.crf import Crf
from dastream.training.neural.network import Network
from dastream.training.neural.reading import Reading
from dastream.training.neural.settings import EncoderSettings, Source
from dastream.training.neural.vocabulary import Vocabulary

_PREFIX_WEIGHT = 0.15
_NEXT_WORD_WEIGHT = 0.05  # guessing the next word teaches syntax that the labels alone would not
_NEXT_WORDS = 256
_IMITATION_WEIGHT = 0.5
_WARM_UP = 0.03


def fit_encoder(
    name: str,
    labels: Sequence[str],
    sources: Sequence[Source],
    settings: EncoderSettings,
    wait: float,
    seed: int,
    report: Callable[[float, float], None] | None = None,
) -> Model:
    """An uncalibrated words-only model. `report` gets the epochs done and their total."""
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    rng = random.Random(seed)
    vocabulary = Vocabulary((line for source in sources for line in source.lines), settings)
    reading = None
    if settings.reader:
        read = (line for source in sources if source.share >= 1 for line in source.lines)
        reading = Reading(settings.reader, read, vocabulary.content_words() if settings.swapped else [])
    tasks = [Task(labels, vocabulary, settings, wait)]
    for source in sources:
        if source.auxiliary:
            own = sorted({name for line in source.lines if line.label for name in line.label.split(PARTIAL)})
            tasks.append(Task(own, vocabulary, settings, wait))
        tasks[-1 if source.auxiliary else 0].add(
            source.lines, source.share, reading if source.share >= 1 else None
        )

    learner = _Learner(vocabulary, tasks, reading, settings)
    optimiser = torch.optim.AdamW(
        learner.parameters(), betas=(0.9, 0.98), weight_decay=settings.weight_decay, fused=True
    )
    for epoch in range(settings.epochs):
        groups = [(number, group) for number, task in enumerate(tasks) for group in task.batches(epoch, rng)]
        rng.shuffle(groups)
        for step, (number, group) in enumerate(groups):
            done = (epoch + (step + 0.5) / len(groups)) / settings.epochs
            optimiser.param_groups[0]["lr"] = settings.learning_rate * min(done / _WARM_UP, 1 - done)
            optimiser.zero_grad()
            (learner.loss(number, stack(group)) / settings.batch).backward()
            nn.utils.clip_grad_norm_(learner.parameters(), 1.0)
            optimiser.step()
            if report:
                report(done * settings.epochs, settings.epochs)
    torch.set_flush_denormal(False)

    crf, meta = learner.crfs[0], EncoderMeta(settings.layers, settings.memory)
    parts = {"dense": crf.output.weight.T, "bias": crf.output.bias, "transitions": crf.transitions}
    weights = dataclasses.replace(
        Weights.zeros(2 * len(labels)), **{key: part.detach().numpy().copy() for key, part in parts.items()}
    )
    weights.bias[len(labels) :] += [settings.boundary_bias + settings.label_bias.get(n, 0) for n in labels]
    encoder = Encoder(meta, learner.network.arrays(1 + len(labels)), labels)
    return Model(name, tuple(labels), weights, ("words", "context"), wait, encoder=encoder)


class _Learner(nn.Module):
    """The encoder, with a CRF for each task."""

    def __init__(
        self, vocabulary: Vocabulary, tasks: list[Task], reading: Reading | None, settings: EncoderSettings
    ) -> None:
        super().__init__()
        self._tasks = tasks
        self.network = Network(vocabulary, 1 + sum(len(task.labels) for task in tasks), settings)
        self.crfs = nn.ModuleList(Crf(settings.width, len(task.labels)) for task in tasks)
        self.next_word = nn.Linear(settings.hidden, _NEXT_WORDS + 1)
        self.imitation = _Imitation(reading, settings.hidden) if reading else None
        self._halved = torch.cpu._is_avx512_bf16_supported()

    def loss(self, number: int, batch: Run) -> Tensor:
        task = self._tasks[number]
        lines, columns = batch.columns[..., LINE], torch.from_numpy(batch.columns).long()
        contexts = task.predicted[batch.columns[..., CONTEXT]]
        contexts += (contexts > 0) * sum(len(earlier.labels) for earlier in self._tasks[:number])
        words, signals = columns[..., WORD], torch.from_numpy(batch.signals).float()
        with torch.autocast("cpu", torch.bfloat16, enabled=self._halved):
            hidden, outputs = self.network(words, columns[..., HEARD], torch.from_numpy(contexts), signals)
            guesses = self.next_word(outputs[:-1])
            gap = self.imitation(outputs, columns[..., READ]) if self.imitation else 0
        given = signals[..., GIVEN].any(-1)
        allowed = torch.from_numpy(task.allowed[lines])
        whole, prefix, labels = self.crfs[number](hidden.float(), allowed, columns[..., PLACE], given)
        ends = (batch.columns[..., PLACE] == LAST) & (lines > 0)
        task.predicted[lines[ends]] = labels.numpy()[ends] + 1
        following = words[1:].clamp(max=_NEXT_WORDS).flatten()
        surprise = nn.functional.cross_entropy(
            guesses.flatten(0, 1).float(), following, ignore_index=0, reduction="sum"
        )
        return whole + _PREFIX_WEIGHT * prefix + _NEXT_WORD_WEIGHT * surprise + _IMITATION_WEIGHT * gap


class _Imitation(nn.Module):
    """Predicts the reader's state at a word, from the LSTM's output there and at the next token."""

    def __init__(self, reading: Reading, hidden: int) -> None:
        super().__init__()
        self._states = torch.from_numpy(reading.states)
        self.output = nn.Linear(hidden, 2 * self._states.shape[1])

    def forward(self, outputs: Tensor, rows: Tensor) -> Tensor:
        """The mean squared error, summed over the words that were read."""
        own, earlier = self.output(outputs).float().chunk(2, -1)
        errors = (own[:-1] + earlier[1:] - self._states[rows[:-1]]).square().mean(-1)
        return errors[rows[:-1] > 0].sum()
