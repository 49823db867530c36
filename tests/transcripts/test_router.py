import json

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dastream.errors import BadMessage, Flooding
from dastream.inputs import ChooseProfile, EndDialog, PromptEnded, PromptStarted, StartDialog, Transcript
from dastream.settings import Settings
from dastream.transcripts.router import Hermes, Router, Subscription
from tests.support.recognizers import wav
from tests.support.voices import voice

TOPIC = "dastream/hall/transcript/visitor"
FRAMES = "hermes/audioServer/hall/audioFrame"


def read(router, topic, **message):
    return router.read(topic, json.dumps(message).encode(), 0)


def test_the_topic_names_site_and_speaker_whatever_the_payload_says():
    router = Router("shop/acts")
    assert read(router, "shop/acts/hall/transcript/ann", text="hi", site="x", late=True) == [
        Transcript("hi", site="hall", speaker="ann")
    ]
    assert read(router, "shop/acts/hall/control", type="choose_profile", profile="ann", site="x") == [
        ChooseProfile("ann", site="hall")
    ]
    assert read(router, TOPIC, text="hi") == read(router, "hermes/asr/textCaptured", text="hi") == []


def test_a_subscription_says_where_names_come_from():
    router = Router(
        subscriptions=[
            Subscription(topic="vosk/{site}/+/{speaker}"),
            Subscription(topic="cloud/#", site_field="device.id", speaker_field="channel_index.0"),
            Subscription(topic="strict", format="vosk", speaker="ann"),
        ],
        site="home",
    )
    assert {"vosk/+/+/+", "cloud/#", "strict"} < {name for name, _ in router.filters}
    for topic, fields, site, speaker in [
        ("vosk/hall/out/ann", {}, "hall", "ann"),
        ("cloud/a/b", {"device": {"id": "hall"}, "channel_index": [0, 2]}, "hall", "0"),
        ("cloud", {}, "home", "visitor"),
        ("strict", {}, "home", "ann"),
    ]:
        assert read(router, topic, text="hi", **fields) == [Transcript("hi", site=site, speaker=speaker)]
    with pytest.raises(BadMessage, match="expected a vosk message"):
        router.read("strict", b"hi", 0)


@pytest.mark.parametrize("topic", ["", "a/#/b", "a+", "a/#b", "asr-{site}", "{room}", "{site}/{site}"])
def test_a_topic_that_is_no_filter_is_refused(topic):
    with pytest.raises(msgspec.ValidationError, match="whole level"):
        msgspec.convert({"topic": topic}, Subscription)


def test_a_wide_subscription_does_not_hear_our_own_acts():
    router = Router(subscriptions=[Subscription(topic="#")])
    assert not read(router, "dastream/hall/act/visitor", text="hi")
    assert read(router, TOPIC, text="hi") == [Transcript("hi", site="hall")]


def test_a_worker_hears_only_its_sites():
    router = Router(hermes=Hermes(), sites=["lobby"])
    assert ("dastream/lobby/transcript/+", 1) in router.filters
    assert not read(router, TOPIC, text="hi") + read(
        router, "hermes/asr/textCaptured", text="hi", siteId="hall"
    )


def test_a_hermes_dialogue_is_followed_on_its_own_topics():
    router = Router(hermes=Hermes())
    messages = [
        ("dialogueManager/sessionStarted", {"siteId": "hall", "sessionId": "s"}, StartDialog("s", "hall")),
        ("tts/say", {"siteId": "hall", "text": "Yes?", "id": "7"}, PromptStarted("Yes?", "7", site="hall")),
        ("tts/sayFinished", {"id": "7", "sessionId": None}, PromptEnded("7", "hall")),
        ("asr/partialTextCaptured", {"siteId": "hall", "text": "two"}, Transcript("two", False, site="hall")),
        ("asr/textCaptured", {"text": "", "likelihood": 0}, Transcript("", site="default")),
        ("dialogueManager/sessionEnded", {"siteId": "hall"}, EndDialog("hall")),
    ]
    for topic, message, expected in messages:
        assert router.site_of(f"hermes/{topic}", json.dumps(message).encode()) == expected.site
        assert read(router, f"hermes/{topic}", **message) == [expected]


def test_hermes_audio_is_found_behind_other_chunks_and_replayed_audio_is_not():
    router, samples = Router(hermes=Hermes()), voice((120, 120), 0.016)
    (audio,) = router.read(FRAMES, wav(samples, extra=b"time\x08\0\0\0" + bytes(8)), 0)
    assert (audio.site, audio.samples) == ("hall", samples.tobytes())
    assert not router.read(FRAMES, wav(samples, extra=b"rpid\x02\0\0\0ab"), 0)


def test_hermes_audio_is_mixed_and_resampled():
    router = Router(hermes=Hermes())
    tone = (8000 * np.sin(2 * np.pi * 200 * np.arange(48_000) / 48_000)).astype("<i2")
    frames = [wav(np.repeat(block, 2), 48_000, 2) for block in np.split(tone, 50)]
    samples = np.frombuffer(
        b"".join(a.samples for frame in frames for a in router.read(FRAMES, frame, 0)), "<i2"
    )
    assert len(samples) > 15_000
    assert abs(np.fft.rfft(samples, 16_000)).argmax() == 200


@given(st.integers(0, 60), st.binary(min_size=1, max_size=4), st.integers(0, 80))
def test_a_damaged_audio_frame_is_refused_or_gives_whole_samples(at, junk, size):
    frame = wav(np.arange(16, dtype="<i2"))
    try:
        heard = Router(hermes=Hermes()).read(FRAMES, (frame[:at] + junk + frame[at + len(junk) :])[:size], 0)
    except BadMessage as error:
        assert "expected a WAV file" in str(error)
    else:
        assert all(len(audio.samples) % 2 == 0 for audio in heard)


@pytest.mark.parametrize(
    ("topic", "payload", "cause"),
    [
        (TOPIC, b'{"secret": 1}', "shape is unknown: expected"),
        (TOPIC, b'{"text": "secret', "expected JSON"),
        (TOPIC, b'{"text": ["secret"]}', r"expected a dastream transcript .*\$.text"),
        (TOPIC, b"{'text': secret()}", "printed dictionary"),
        (TOPIC, b"{'text': '" + b"secret" * 3000 + b"'}", "up to 16384 bytes"),
        (TOPIC, b'["secret"]', "not a list"),
        (TOPIC, b"secret\xff", "not UTF-8"),
        (TOPIC, b"secret " * 40_000, "max_bytes"),
        (TOPIC, b"[" * 200_000, "nested"),
        (TOPIC, b'{"text": "secret", "x": ' + b"[" * 16 + b"]" * 16 + b"}", "nested"),
        (TOPIC, b"{'x': " + b"[" * 5000, "printed dictionary"),
        ("dastream/hall/control", b'{"type": "dance"}', "one of start_dialog"),
        ("dastream/hall/control", b"secret", "not plain text"),
        ("dastream/hall/transcript/..", b"secret", "cannot name a speaker"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_refusal_names_the_topic_and_the_cause_but_no_words(topic, payload, cause):
    with pytest.raises(BadMessage, match=cause) as refusal:
        Router().read(topic, payload, 0)
    assert topic in str(refusal.value) and "secret" not in str(refusal.value)
    assert refusal.value.site == "hall"


def test_a_flooding_site_loses_partials_then_finals_and_recovers():
    router = Router(settings=Settings(max_rate=10))

    def served(payload, now=0.0, topic=TOPIC, late=False):
        for count in range(700):
            try:
                router.read(topic, payload, now, late)
            except Flooding:
                return count
        return 700

    assert 550 < served(b'{"partial": "a"}') < 600
    assert 5 < served(b"a") <= 11
    assert served(b"a", late=True) == 700
    assert served(b"a", topic="dastream/lobby/transcript/visitor") > 590
    assert 15 < served(b"a", now=2.0) <= 21
    assert served(b"a " * 1000, now=100.0) < 16
