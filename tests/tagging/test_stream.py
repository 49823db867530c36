import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dastream.tagging.cues import features
from dastream.tagging.model import Model
from dastream.tagging.scene import END, Token
from dastream.tagging.scorer import Scorer
from dastream.tagging.stream import COMMIT_AFTER, LONGEST_ACT, Stream
from tests.tagging.toys import VOCABULARY, random_model

TOY, KIOSK = random_model(), Model.load("kiosk-en")
CASES = [(TOY, VOCABULARY), (KIOSK, ("yes", "is", "it", "when", "thanks", "print", "zorbly"))]


def stream_of(model, tokens):
    stream = Stream(model)
    for index, token in enumerate(tokens):
        stream.put(index, token)
    return stream


@pytest.mark.parametrize(("model", "vocabulary"), CASES)
@given(st.data())
def test_revisions_in_any_order_give_the_spans_of_a_fresh_decoding(model, vocabulary, data):
    stream, tokens = Stream(model), []
    for _ in range(6):
        keep = data.draw(st.integers(0, len(tokens)))
        tokens[keep:] = map(Token, data.draw(st.lists(st.sampled_from(vocabulary), max_size=8)))
        for index, token in enumerate(tokens):
            stream.put(index, token)
        stream.cut(len(tokens))
        spans, fresh = stream.spans(), stream_of(model, tokens).spans()
        assert [span[:2] for span in spans] == [span[:2] for span in fresh]
        for span, expected in zip(spans, fresh, strict=True):
            assert span.scores == pytest.approx(expected.scores, abs=1e-4)


@given(st.lists(st.sampled_from(VOCABULARY), min_size=1, max_size=9))
def test_the_scorer_sums_the_features_that_trainers_fit(words):
    model, tokens = random_model(1), [*map(Token, words), Token(END)]
    weights, listed = model.weights, features(tokens, model.groups)
    used = np.zeros(weights.sparse.shape[:2], bool)
    for cue, slot in (feature for word in listed for feature in word):
        used[weights.cues[cue], slot] = True
    weights.sparse[~used] = 0
    scorer = Scorer(model)
    scorer.replace(0, tokens)
    expected = [weights.bias + sum(weights.sparse[weights.cues[c], s] for c, s in word) for word in listed]
    assert scorer.emissions(0)[:-1] == pytest.approx(np.array(expected), abs=1e-4)


@given(st.lists(st.sampled_from(VOCABULARY), max_size=30))
def test_a_boundary_is_committed_only_after_three_more_words(words):
    stream, count = Stream(TOY), 0
    for word in words:
        stream.put(len(stream.tokens), Token(word))
        if spans := stream.commit():
            count += spans[-1].stop
            assert len(stream.tokens) >= COMMIT_AFTER
    assert count + len(stream.tokens) == len(words)


def test_an_endless_act_is_cut():
    model = random_model()
    model.weights.bias[3:] = -100
    stream = stream_of(model, [Token("a")] * (LONGEST_ACT + COMMIT_AFTER))
    assert [span[:2] for span in stream.commit()] == [(0, LONGEST_ACT)]
    assert len(stream.tokens) == COMMIT_AFTER
