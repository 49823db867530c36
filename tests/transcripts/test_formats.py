import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dastream.errors import BadMessage
from dastream.events import Act, TurnEnded
from dastream.inputs import PromptEnded, PromptStarted, Transcript
from dastream.transcripts.formats import own
from dastream.transcripts.router import Hermes, Router
from dastream.transcripts.wording import words_of
from dastream.words import Word
from tests.support.kiosk import Kiosk, timed
from tests.support.recognizers import TIMED, WRITERS, payloads

TOPIC = "dastream/kiosk/transcript/visitor"
WORDS = timed("i'd like two tickets", 5.0, 6.5)


def read(*messages):
    router = Router()
    encoded = [(each if isinstance(each, str) else json.dumps(each)).encode() for each in messages]
    return [item for payload in encoded for item in router.read(TOPIC, payload, 0)]


def tagged(messages):
    kiosk = Kiosk()
    for item in read(*messages):
        kiosk.feed(item)
    return kiosk


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_is_told_by_its_shape_and_gives_one_turn(name):
    kiosk = tagged(payload.decode() for _, payload in payloads(name, WORDS))
    assert kiosk.heard.lower() == "i'd like two tickets"
    assert len(kiosk.all(TurnEnded)) == 1
    assert not kiosk.all(Act, state="withdrawn")
    if name in {*TIMED, "sherpa"}:
        assert kiosk.finals[-1].end - kiosk.finals[0].start == pytest.approx(
            1.5, abs=0.002 if name in TIMED else 0.2
        )


@pytest.mark.parametrize("text", ["is it direct", "\ufeffis it direct\r\n", "[noise] is it direct", "42"])
def test_plain_text_is_final(text):
    assert read(text) == [Transcript(text.strip("\ufeff\r\n"))]


def test_our_own_messages_survive_the_wire():
    for said in Transcript("", False), Transcript("hi", True, [Word("hi", 1, 2)], "7", False, typed=True):
        assert read(own.write(said).decode()) == [said]


def test_vosks_best_alternative_is_taken_and_unknown_words_are_left_out():
    words = [{"word": "[unk]", "start": 1, "end": 2}, {"word": "okay", "start": 2, "end": 3}]
    best = {"text": "[unk] okay", "confidence": 212.4, "result": words}
    assert read({"alternatives": [best, {"text": "oh hey"}]}) == [
        Transcript("okay", words=[Word("okay", 2, 3)])
    ]


def test_whispers_silence_and_noises_are_not_words():
    segments = [
        {"start": 0, "end": 2, "text": " Thanks for watching!", "no_speech_prob": 0.9, "avg_logprob": -1.4},
        {"start": 2, "end": 3, "text": " (door closes)"},
        {"start": 3, "end": 4, "text": " To Brno?"},
    ]
    hosted = [
        {"word": word, "start": at, "end": at + 0.4} for word, at in [("Thanks", 1), ("To", 3), ("Brno", 3.4)]
    ]
    for words in (None, hosted):
        (said,) = read({"text": "...", "segments": segments, "words": words})
        assert [(word.text, word.estimated) for word in words_of(said)] == [
            ("To", not words),
            ("Brno?", not words),
        ]


def test_deepgrams_finals_run_on_until_the_utterance_ends():
    def results(text):
        channel = {"alternatives": [{"transcript": text, "words": []}]}
        return {"type": "Results", "is_final": True, "speech_final": False, "channel": channel}

    messages = [
        {"type": "SpeechStarted", "channel": [0, 1]},
        results("I would"),
        results(""),
        results("like a ticket"),
    ]
    assert not tagged(messages).finals
    assert [act.text for act in tagged([*messages, {"type": "UtteranceEnd"}]).finals] == [
        "I would like a ticket"
    ]


def test_wyoming_events_are_read_as_they_are_on_the_wire():
    data = json.dumps({"text": "Where to?"})
    header = json.dumps({"type": "synthesize", "version": "1.5", "data_length": len(data)})
    assert read(f"{header}\n{data}", {"type": "played"}) == [PromptStarted("Where to?"), PromptEnded()]
    with pytest.raises(BadMessage, match=r"wyoming transcript.*`data`"):
        read({"type": "transcript", "data_length": 21})


def test_a_second_yes_in_one_hermes_session_is_no_repeat():
    message = {
        "text": "yes",
        "likelihood": 1,
        "seconds": 0.1,
        "sessionId": "s",
        "asrTokens": [[{"value": "yes", "time": None}]],
    }
    assert tagged([message, message]).heard == "yes yes"


@pytest.mark.parametrize(
    "words",
    [[Word("to"), Word("brno", 1, 2)], [Word("to", 0, 0), Word("brno", 0, 0)], timed("to brno", 1200, 1900)],
    ids=["missing", "all zero", "milliseconds"],
)
def test_unusable_times_cost_no_words(words):
    assert words_of(Transcript("To Brno?", words=words)) == [Word("To"), Word("Brno?")]


def test_a_phrase_that_is_timed_as_one_is_several_words():
    words = words_of(Transcript("Thank you!", words=[Word("thank you", 1, 2)]))
    assert ([word.text for word in words], words[0].start, words[-1].end) == (["Thank", "you!"], 1, 2)


values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | st.sampled_from(["Results", "a b"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "word", "type"]), inner)
    ),
    max_leaves=3,
)
SEEDS = [payload for name in WRITERS for _, payload in payloads(name, WORDS[:2])]
SEEDS.append(b'{"type": "prompt_started", "text": "hi", "id": "p", "duration": 1, "siteId": "hall"}')


@st.composite
def damaged(draw):
    """A real message with a few bytes, or one of its values, replaced."""
    payload = draw(st.sampled_from(SEEDS))
    if payload.startswith(b"{'") or draw(st.integers(0, 3)) == 0:
        at = draw(st.integers(0, len(payload)))
        return payload[:at] + draw(st.binary(max_size=3)) + payload[at + draw(st.integers(0, 3)) :]
    message = json.loads(payload)
    places, unvisited = [], [message]
    while unvisited:
        part = unvisited.pop()
        for key in part if isinstance(part, dict) else range(len(part)):
            places.append((part, key))
            unvisited += [part[key]] * isinstance(part[key], dict | list)
    part, key = draw(st.sampled_from(places))
    part[key] = draw(values)
    return json.dumps(message).encode()


@settings(max_examples=200)
@given(
    st.lists(damaged(), min_size=1, max_size=3),
    st.sampled_from(
        [TOPIC, TOPIC, TOPIC, "dastream/kiosk/control", "hermes/asr/textCaptured", "hermes/tts/say"]
    ),
)
def test_a_damaged_message_is_read_or_refused_and_the_next_is_served(messages, topic):
    kiosk, router = Kiosk(), Router(hermes=Hermes())
    for payload in messages:
        try:
            for item in router.read(topic, payload, 0):
                kiosk.feed(item)
        except BadMessage as error:
            assert str(error).isprintable()
    kiosk.wait(700)
    assert kiosk.say("hello")
