import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dastream.corpus.lines import Line
from dastream.offline import tag_lines
from dastream.tagging import batch
from dastream.tagging.stream import COMMIT_AFTER
from dastream.words import Word
from tests.tagging.toys import VOCABULARY, random_model

TOY = random_model()


@st.composite
def corpora(draw):
    """Two dialogs in which two speakers may overlap."""
    lines, clocks = [], dict.fromkeys(itertools.product("de", "xy"), 0.0)
    timed = draw(st.booleans())
    for dialog, speaker in draw(st.lists(st.sampled_from(sorted(clocks)), min_size=1, max_size=12)):
        words = []
        for text in draw(st.lists(st.sampled_from(VOCABULARY), min_size=1, max_size=5)):
            start = clocks[dialog, speaker] + draw(st.sampled_from((0, 0, 0.125, 0.75)))
            clocks[dialog, speaker] = start + 0.25 + (speaker == "x") / 512
            words.append(Word(text, start, clocks[dialog, speaker]) if timed else Word(text))
        lines.append(Line(" ".join(word.text for word in words), dialog, speaker, words=words))
    return lines


def summary(lines, **options):
    return [(a.dialog, a.speaker, a.text, a.label, a.end, a.scores) for a in tag_lines(lines, TOY, **options)]


@given(corpora())
def test_given_segments_give_one_act_for_each_line_in_order(lines):
    lines.insert(1, Line("...", "d", "x"))
    acts = tag_lines(lines, TOY, given_segments=True)
    assert [(a.dialog, a.speaker, a.text) for a in acts] == [(x.dialog, x.speaker, x.text) for x in lines]


@given(corpora())
def test_line_breaks_do_not_leak(lines):
    single = [Line(w.text, line.dialog, line.speaker, words=[w]) for line in lines for w in line.words]
    assert summary(single) == summary(lines)


@given(st.lists(st.sampled_from(VOCABULARY), min_size=8, max_size=20), st.integers(1, 4))
def test_a_given_act_sees_no_more_than_three_words_ahead(words, size):
    def first(rest):
        return summary([Line(" ".join(words[:size])), Line(" ".join(rest))], given_segments=True)[0]

    assert first(words[size:]) == first([*words[size : size + COMMIT_AFTER], "d", "a"])


@given(corpora(), st.booleans())
def test_what_others_say_after_the_wait_changes_nothing(lines, given_segments):
    lines = [line for line in lines if line.words[0].end is not None]
    start = max((line.words[-1].end for line in lines), default=0) + TOY.wait
    later = Line("a", "d", "z", words=[Word("a", start - 0.1, start + 0.01)])
    with_later = [act for act in summary([*lines, later], given_segments=given_segments) if act[1] != "z"]
    assert with_later == summary(lines, given_segments=given_segments)


@given(corpora(), st.integers(0, 5))
def test_the_batched_path_gives_the_acts_of_the_stream(lines, seed):
    model = random_model(seed, groups=("words", "boundary"), temperature=1.3)
    assert batch.suits(model)
    lines = [Line("a b", name, "z") for name in "de" for _ in range(3)] + lines
    batched = list(tag_lines(lines, model, given_segments=True))
    streamed = list(tag_lines(lines, model, given_segments=True, profiles={"nobody": None}))
    for act, expected in zip(batched, streamed, strict=True):
        assert (act.text, act.label, act.speaker) == (expected.text, expected.label, expected.speaker)
        assert (act.start, act.end) == pytest.approx((expected.start, expected.end), abs=1e-3)
        assert act.confidence == pytest.approx(expected.confidence, abs=2e-4)
    turns = {(act.turn, expected.turn) for act, expected in zip(batched, streamed, strict=True)}
    assert len(turns) == len({act.turn for act in batched}) == len({act.turn for act in streamed})
