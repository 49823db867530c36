"""What a pretrained masked language model makes of the training sentences.

The encoder learns to predict its state at each word, which teaches syntax and word classes. Its guesses for
a word stand in for that word now and then, so that a small corpus shows more words than it has.
"""

import random
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
import torch
from msgspec.structs import replace

from dastream.corpus.lines import Line
from dastream.errors import DastreamError
from dastream.words import normalise

_VALUES = 64  # kept of a state
_STAND_INS = 10
_DEPTH = 2 / 3  # of the layer whose states count: syntax is clearest in the middle
_LONGEST = 40  # words in a sentence
_BATCH = 64
_TINY = 1e-6

Sentence = tuple[str, ...]


class Reading:
    """A row for each word of each sentence that was read. Row 0 stands for a word that was not."""

    def __init__(self, model: str, lines: Iterable[Line], swappable: Sequence[str]) -> None:
        """Only `swappable` words have stand-ins, and only they are ones."""
        sentences = sorted(dict.fromkeys(s for s in map(_sentence, lines) if 1 < len(s) <= _LONGEST), key=len)
        if not sentences:
            raise DastreamError("the `reader` has no sentence to read in a corpus whose share is 1 or more")
        self._firsts = dict(zip(sentences, accumulate(map(len, sentences), initial=1), strict=False))
        states, stand_ins = _read(model, sentences, swappable)
        self._stand_ins: list[list[str]] = [[], *stand_ins]
        self.states = np.pad(_condensed(states), ((1, 0), (0, 0)))

    def row(self, line: Line) -> int:
        """That of the line's first word."""
        return self._firsts.get(_sentence(line), 0)

    def reworded(self, line: Line, share: float, rng: random.Random) -> Line:
        """The line with stand-ins for this share of the words that have some."""
        if not (first := self.row(line)):
            return line
        words = list(line.spoken_words())
        for place, others in enumerate(self._stand_ins[first : first + len(words)]):
            if others and rng.random() < share:
                words[place] = replace(words[place], text=rng.choice(others))
        return replace(line, text=" ".join(word.text for word in words), words=line.words and words)


def _sentence(line: Line) -> Sentence:
    return tuple(normalise(word.text) for word in line.spoken_words())


@torch.no_grad()
def _read(
    name: str, sentences: list[Sentence], swappable: Sequence[str]
) -> tuple[np.ndarray, list[list[str]]]:
    """Each word's state and stand-ins. Nothing is masked, so the likeliest words are those most like it."""
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    model = AutoModelForMaskedLM.from_pretrained(name).eval()
    spelt = [tokenizer([word], is_split_into_words=True, add_special_tokens=False) for word in swappable]
    whole = {word: s.input_ids[0] for word, s in zip(swappable, spelt, strict=True) if len(s.input_ids) == 1}
    choices, ids, output = list(whole), list(whole.values()), model.get_output_embeddings()
    output.weight, output.bias = (torch.nn.Parameter(part[ids]) for part in (output.weight, output.bias))
    if torch.cpu._is_avx512_bf16_supported():
        model = model.bfloat16()
    states, stand_ins = [], []
    for start in range(0, len(sentences), _BATCH):
        batch = [[*sentence, "."] for sentence in sentences[start : start + _BATCH]]
        encoded = tokenizer(batch, is_split_into_words=True, padding=True, return_tensors="pt")
        result = model(**encoded, output_hidden_states=True)
        layer = result.hidden_states[round(_DEPTH * (len(result.hidden_states) - 1))].float().numpy()
        best = result.logits.topk(min(_STAND_INS, len(choices))).indices.tolist()
        for index, words in enumerate(batch):
            for place, word in enumerate(words[:-1]):
                first, last = encoded.word_to_tokens(index, place) or (0, 1)
                states.append(layer[index, first:last].mean(axis=0).astype(np.float16))
                stand_ins.append([choices[number] for number in best[index][first]] if word in whole else [])
    return np.array(states, np.float32), stand_ins


def _condensed(states: np.ndarray) -> np.ndarray:
    """The principal components, half whitened so that the first few do not drown the rest."""
    states -= states.mean(axis=0)
    states /= states.std(axis=0) + _TINY
    components = states @ np.linalg.eigh(states.T @ states)[1][:, -_VALUES:]
    components /= np.sqrt(components.std(axis=0)) + _TINY
    return components / components.std()
