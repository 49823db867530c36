"""The encoder in PyTorch, and its conversion to the arrays that `tagging.encoder` runs."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, pad

from dastream.tagging.cues import REACH
from dastream.tagging.encoder import OTHERS, SIGNALS, TIMED
from dastream.tagging.weights import pack_names
from dastream.training.neural.settings import EncoderSettings
from dastream.training.neural.vocabulary import BUCKETS, Vocabulary

_OTHER = 24  # values for the other side's act and word
_UNKNOWN, _END = 1, 2


class Network(nn.Module):
    """Words, context and timing in; the CRF's input out."""

    def __init__(self, vocabulary: Vocabulary, contexts: int, settings: EncoderSettings) -> None:
        super().__init__()
        self._vocabulary, self._settings = vocabulary, settings
        self._teacher, self._pieces = (
            torch.from_numpy(vocabulary.teacher),
            torch.from_numpy(vocabulary.pieces),
        )
        self._forgetting = torch.from_numpy(settings.word_dropout * (1 + 20 / (2 + vocabulary.counts)))
        self._forgetting[: _END + 1] = 0
        self._jitter = torch.zeros(SIGNALS)
        self._jitter[OTHERS] = settings.jitter
        self.own = nn.Embedding(vocabulary.learned, settings.embedding, padding_idx=0)
        self.spelling = nn.EmbeddingBag(BUCKETS, settings.embedding)
        self.taught = nn.Linear(self._teacher.shape[1], settings.embedding, bias=False)
        self.context = nn.Embedding(contexts, _OTHER)
        self.heard = nn.Linear(settings.embedding, _OTHER, bias=False)
        inputs = settings.embedding + _OTHER + SIGNALS
        between = settings.dropout if settings.layers > 1 else 0.0
        self.lstm = nn.LSTM(inputs, settings.hidden, settings.layers, dropout=between)
        self.head = nn.Linear(settings.hidden + inputs, (REACH + 1) * settings.width)
        with torch.no_grad():
            for table in (self.own, self.spelling, self.context):
                table.weight *= 0.1
            for layer in range(settings.layers):  # begin by remembering
                getattr(self.lstm, f"bias_hh_l{layer}")[settings.hidden : 2 * settings.hidden] += 1

    def forward(
        self, words: Tensor, heard: Tensor, contexts: Tensor, signals: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The CRF's input with no, one and two tokens seen ahead, and the LSTM's output. Time comes first."""
        rate = self._settings.dropout * self.training
        if self.training:  # a prompt may come without its text
            heard = heard * (torch.rand(heard.shape[1]) > 0.15) * (torch.rand(heard.shape) > 0.1)
            signals = signals + torch.randn_like(signals) * signals[..., TIMED, None] * self._jitter
        unique, places = torch.stack((words, heard)).unique(return_inverse=True)
        known, unknown = self._vectors(unique)
        forgotten = torch.rand(words.shape) < self._forgetting[words] * self.training
        own = nn.functional.embedding(places[0] + forgotten * len(unique), torch.cat((known, unknown)))
        other = (
            self.context(contexts)
            + nn.functional.embedding(places[1], self.heard(known)) * (heard > 0)[..., None]
        )
        inputs = torch.cat((_thinned(torch.cat((own, other), -1), rate), signals), -1)
        outputs = self.lstm(inputs)[0]
        outputs = dropout(outputs, rate) if self._settings.fresh_dropout else _thinned(outputs, rate)
        now, next_, second = self.head(torch.cat((outputs, inputs), -1)).chunk(REACH + 1, -1)
        one = now + _ahead(next_, 1)
        two = one + _ahead(second, 2) * _ahead((words != _END)[..., None], 1)  # no word sees past its turn
        hidden = torch.stack((now, one, two)).relu()
        if self._settings.fresh_dropout:
            hidden = hidden * dropout(torch.ones_like(now), rate / 3)
        return hidden, outputs

    @torch.no_grad()
    def arrays(self, contexts: int) -> dict[str, np.ndarray]:
        """The weights as `tagging.encoder.Encoder` takes them, with the first `contexts` contexts."""
        kept = range(self._vocabulary.kept)
        words = self._vectors(torch.tensor(kept))[0]
        words[_UNKNOWN] = self.own.weight[_UNKNOWN]
        numbers = {
            "context": self.context.weight[:contexts],
            "heard": self.heard.weight.T,
            "head": self.head.weight.T,
            "head_bias": self.head.bias,
        }
        for layer, (below, recurrent, *biases) in enumerate(self.lstm.all_weights):
            for name, part in (("input", below), ("recurrent", recurrent), ("bias", biases[0] + biases[1])):
                opening, forgetting, candidate, output = part.chunk(4)
                numbers[f"{name}{layer}"] = torch.cat((opening, forgetting, output, candidate)).t()
        arrays = {
            name: np.ascontiguousarray(part.detach().numpy(), np.float16) for name, part in numbers.items()
        }
        arrays["context"] = arrays["context"].astype(np.float32)
        for name, table in (("words", words), ("pieces", self.spelling.weight)):
            scale = table.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127
            arrays[name], arrays[f"{name}_scale"] = (
                (table / scale).round().to(torch.int8).numpy(),
                scale.numpy(),
            )
        return arrays | {"vocabulary": pack_names({self._vocabulary.forms[index]: index for index in kept})}

    def _vectors(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's vector, and the one that it would have if it were unknown."""
        spelling = self.spelling(self._pieces[words])
        own = self.own(words * (words < self._vocabulary.learned))
        return own + self.taught(self._teacher[words]) + spelling, self.own.weight[_UNKNOWN] + spelling


def _ahead(values: Tensor, steps: int) -> Tensor:
    return pad(values, (0, 0, 0, 0, 0, steps))[steps:]


def _thinned(values: Tensor, rate: float) -> Tensor:
    """Dropout with one mask for a whole sequence, which suits an LSTM and costs little."""
    return values * dropout(torch.ones_like(values[:1]), rate)
