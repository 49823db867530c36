"""The words that an encoder knows, and a pretrained teacher's vectors for them."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from dastream.corpus.lines import Line
from dastream.tagging.encoder import UNKNOWN, pieces, vocabulary_form
from dastream.tagging.scene import END
from dastream.training.neural.settings import EncoderSettings
from dastream.words import normalise

BUCKETS = 8192
_LEAST_COUNT = 3  # a rarer word gets no vector of its own: it teaches the encoder to use spelling and teacher
_MOST_WORDS = 30_000
_FUNCTION_WORDS = 200
_TEACHER_VALUES = 160


class Vocabulary:
    """Numbers all words: first nothing, unknown and the turn's end, then the corpora's by frequency."""

    def __init__(self, lines: Iterable[Line], settings: EncoderSettings) -> None:
        spellings = Counter(word.text for line in lines for word in line.spoken_words())
        counts: Counter[str] = Counter()
        for spelling, count in spellings.items():
            counts[vocabulary_form(normalise(spelling))] += count
        self.forms = ["", UNKNOWN, END, *(form for form, _ in counts.most_common())]
        self.learned = min(3 + sum(count >= _LEAST_COUNT for count in counts.values()), _MOST_WORDS)
        """The words before this index have vectors of their own."""
        self.kept = self.learned
        """The words before this index go into the model file."""
        self.teacher = np.zeros((len(self.forms), 1), np.float32)
        if settings.teacher:
            self._consult(settings.teacher, settings.teacher_words)
        self.counts = np.array([counts[form] for form in self.forms], np.float32)
        self.pieces = np.array([pieces(form, BUCKETS) for form in self.forms])
        numbers = {form: index for index, form in enumerate(self.forms)}
        self.index = numbers | {word: numbers[vocabulary_form(word)] for word in map(normalise, spellings)}
        """By a token's word."""

    def content_words(self) -> list[str]:
        """The kept words but the commonest, which mostly serve the grammar."""
        return [form for form in self.forms[_FUNCTION_WORDS : self.kept] if form.isalpha() and len(form) > 2]

    def _consult(self, name: str, extra: int) -> None:
        from transformers import AutoModel, AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(name)
        table = AutoModel.from_pretrained(name).get_input_embeddings().weight.detach().numpy()
        entries = sorted(tokenizer.get_vocab().items(), key=lambda entry: entry[1])
        wanted = {word: None for word, _ in entries if word.isalpha() and word.isascii() and word.islower()}
        known = set(self.forms)
        self.forms += [word for word in list(wanted)[:extra] if word not in known]
        self.kept = min(len(self.forms), _MOST_WORDS)
        encoded = tokenizer(self.forms[3:], add_special_tokens=False)["input_ids"]
        vectors = np.array([table[ids or [tokenizer.unk_token_id]].mean(axis=0) for ids in encoded])
        vectors -= vectors.mean(axis=0)
        vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -_TEACHER_VALUES:]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        self.teacher = np.pad(vectors * np.sqrt(vectors.shape[1]), ((3, 0), (0, 0))).astype(np.float32)
