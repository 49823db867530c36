import collections

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dastream.events import Act, TurnEnded
from dastream.tagging.explanation import explain
from dastream.tagging.model import Model
from dastream.tagging.profile import Profile
from dastream.tagging.weights import Weights
from dastream.words import Word, split
from tests.tagging.toys import VOCABULARY, conversation, random_model

TOY, KIOSK = random_model(), Model.load("kiosk-en")
messages = st.lists(
    st.tuples(
        st.sampled_from(("x", "y")),
        st.lists(st.sampled_from(VOCABULARY).map(Word), max_size=7),
        st.sampled_from(("partial", "partial", "final", "utterance")),
    ),
    max_size=12,
)


def play(script):
    talk, events = conversation(TOY), []
    for speaker, words, kind in script:
        events += talk.hear(speaker, words, final=kind != "partial", ends_turn=kind == "utterance")
    return events + talk.end_turn("x", "dialog_ended") + talk.end_turn("y", "dialog_ended")


def finals(events):
    return [event for event in events if isinstance(event, Act) and event.state == "final"]


def said(text, talk=None):
    return finals((talk or conversation(KIOSK)).hear("visitor", split(text), final=True, ends_turn=True))


@given(messages)
def test_every_id_ends_exactly_once_and_nothing_follows(script):
    histories = collections.defaultdict(list)
    for event in play(script):
        if isinstance(event, Act):
            histories[event.id].append(event)
    for history in histories.values():
        assert [act.state == "partial" for act in history] == [True] * (len(history) - 1) + [False]
        assert [act.revision for act in history] == list(range(1, len(history) + 1))


@given(messages)
def test_final_acts_hold_each_final_word_once_and_turns_hold_each_act(script):
    events = play(script)
    for name in "xy":
        spoken = [
            w.text for speaker, words, kind in script if speaker == name and kind != "partial" for w in words
        ]
        acts = [act for act in finals(events) if act.speaker == name]
        assert " ".join(act.text for act in acts).split() == spoken
        assert [
            act for e in events if isinstance(e, TurnEnded) and e.speaker == name for act in e.acts
        ] == acts


@given(messages)
def test_partial_hypotheses_leave_no_trace_in_final_acts(script):
    plain = [message for message in script if message[2] != "partial"]
    for act, expected in zip(finals(play(script)), finals(play(plain)), strict=True):
        assert (act.speaker, act.text, act.label) == (expected.speaker, expected.text, expected.label)
        assert act.confidence == pytest.approx(expected.confidence, abs=2e-4)


def test_a_silence_between_words_ends_the_turn():
    words = [Word("a", 0.0, 0.2), Word("b", 0.69, 0.9), Word("c", 1.4, 1.6)]
    events = conversation(TOY).hear("x", words, final=True, ends_turn=True)
    turns = [event for event in events if isinstance(event, TurnEnded)]
    assert [(turn.reason, turn.acts[-1].end) for turn in turns] == [
        ("silence", 0.9),
        ("end_of_utterance", 1.6),
    ]


def test_an_answer_and_a_question_in_one_breath_are_two_acts():
    acts = said("yes please when does it leave")
    assert [(act.text, act.label) for act in acts] == [
        ("yes please", "yes"),
        ("when does it leave", "other_question"),
    ]


def test_case_and_punctuation_change_the_text_but_not_the_scores():
    [plain], [written] = said("i'd like a ticket"), said("“I’d LIKE a ticket , ”")
    assert written.text == "“I’d LIKE a ticket , ”"
    assert written.scores == plain.scores


def test_a_question_mark_counts_as_evidence():
    assert [said(text)[0].label for text in ("To Brno.", "To Brno?")] == ["statement", "yes_no_question"]


def test_the_prompt_tells_an_answer_from_listening():
    asked, told = conversation(KIOSK), conversation(KIOSK)
    asked.prompt("A return to Brno, for two.", "p1", expects_confirmation=True)
    told.prompt("The first train stops in two places", "p2")
    assert [(act.label, act.prompt) for act in said("okay", asked) + said("okay", told)] == [
        ("yes", "p1"),
        ("backchannel", "p2"),
    ]


def test_a_profile_changes_only_its_speakers_labels():
    difference = Weights.zeros(2 * len(KIOSK.labels), KIOSK.encoder.width, {"1 cheers": 0})
    difference.sparse[0, 2, len(KIOSK.labels) + KIOSK.labels.index("order")] = 30
    talk = conversation(KIOSK)
    talk.use_profile("visitor", Profile(KIOSK.checksum, difference))
    assert said("cheers", talk)[0].label == "order"
    assert finals(talk.hear("other", split("cheers"), final=True, ends_turn=True))[0].label != "order"


def test_the_explanation_finds_the_word_that_decided():
    talk = conversation(KIOSK)
    [act] = said("where does it stop", talk)
    name, weight = explain(KIOSK, talk.example(act.id))[0]
    assert name == "word 1: where"
    assert weight > 1


def test_a_withdrawn_partial_does_not_tie_the_next_words_to_an_old_prompt():
    talk = conversation(KIOSK)
    talk.prompt("Where to?", "p1")
    talk.hear("visitor", split("uh"), final=False)
    talk.hear("visitor", [], final=False)
    talk.prompt("Shall I book it?", "p2", expects_confirmation=True)
    assert [act.prompt for act in said("yes", talk)] == ["p2"]
