import itertools

import numpy as np
import pycrfsuite
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dastream.tagging.decoder import Decoder
from dastream.tagging.weights import allowed_transitions


def path_scores(emissions, transitions, before):
    """Every path's score, by brute force."""
    return {
        path: emissions[range(len(path)), path].sum()
        + sum(transitions[a, b] for a, b in itertools.pairwise(path if before is None else (before, *path)))
        for path in itertools.product(range(len(transitions)), repeat=len(emissions))
    }


@given(st.integers(0, 2**32), st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3), st.booleans())))
def test_any_revisions_and_commitments_give_the_best_path_and_marginals_from_scratch(seed, edits):
    rng = np.random.default_rng(seed)
    transitions = np.where(allowed_transitions(2), rng.normal(size=(4, 4)), -np.inf)
    decoder, emissions, before = Decoder(transitions), np.zeros((0, 4)), None
    for first, count, commit in edits:
        first = min(first, len(emissions))
        emissions = np.concatenate((emissions[:first], rng.normal(size=(count, 4))))[:5]
        old = list(decoder.path)
        changed = decoder.update(first, emissions[first:])
        assert decoder.path[:changed] == old[:changed]
        if commit and len(emissions):
            before, emissions = decoder.path[0], emissions[1:]
            decoder.commit(1, before)
        scores = path_scores(emissions, transitions, before)
        assert tuple(decoder.path) == max(scores, key=scores.get)
        for index in range(len(emissions)):
            exact = np.bincount([path[index] for path in scores], np.exp(list(scores.values())))
            marginals = decoder.marginals(index, ahead=5)
            assert marginals / marginals.sum() == pytest.approx(exact / exact.sum())


def test_without_commitment_or_constraints_it_equals_crfsuite(tmp_path):
    rng = np.random.default_rng(0)
    trainer = pycrfsuite.Trainer(params={"c2": 0.1, "feature.possible_transitions": True}, verbose=False)
    sequences = [[[f"w{word}" for word in rng.choice(12, 3, False)] for _ in range(15)] for _ in range(40)]
    for sequence in sequences[:20]:
        trainer.append(sequence, [str(tag) for tag in rng.integers(6, size=15)])
    trainer.train(str(tmp_path / "crf"))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(tmp_path / "crf"))
    info = tagger.info()
    transitions = np.array([[info.transitions[a, b] for b in "012345"] for a in "012345"])
    for sequence in sequences[20:]:
        decoder = Decoder(transitions)
        for index, item in enumerate(sequence):
            scores = [sum(info.state_features.get((name, tag), 0) for name in item) for tag in "012345"]
            decoder.update(index, np.array([scores]))
        assert [str(tag) for tag in decoder.path] == tagger.tag(sequence)
        marginals = decoder.marginals(4, ahead=15)
        expected = [tagger.marginal(tag, 4) for tag in "012345"]
        assert marginals / marginals.sum() == pytest.approx(expected, abs=1e-4)
