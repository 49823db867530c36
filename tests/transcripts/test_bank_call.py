"""A real call's recogniser output in every format."""

import pytest

from dastream.audio.files import read_audio
from dastream.events import TurnEnded
from dastream.inputs import StartDialog
from dastream.transcripts.router import Hermes, Router
from tests.support.kiosk import Kiosk
from tests.support.recognizers import TIMED, WRITERS, payloads, utterances, wav

CONFIG = """
[hermes]
[[subscribe]]
topic = "vosk/{site}/{speaker}/finalTranscribe"
"""


def test_every_format_gives_the_labels_of_our_own(data, mosquitto, service, subscriber):
    service("--no-audio", "--broker", mosquitto.url, config=CONFIG)
    client = subscriber(mosquitto.url, "dastream/+/turn/+", "dastream/+/dialog")
    call = utterances(data / "bank-call" / "recognized-words.jsonl")
    for name in WRITERS:
        topic = "vosk/{}/{}/finalTranscribe" if name == "vosk-printed" else "dastream/{}/transcript/{}"
        for index, (speaker, words) in enumerate(call):
            for _, payload in payloads(name, words, index):
                client.publish(topic.format(name, speaker), payload)
        client.publish(f"dastream/{name}/control", {"type": "end_dialog"})
        client.event("dialog_ended", site=name)

    for index, (_, words) in enumerate(call):  # on its own topics, Hermes names no speaker
        for _, payload in payloads("rhasspy", words, index):
            client.publish("hermes/asr/textCaptured", payload)
    client.publish("hermes/dialogueManager/sessionEnded", {"siteId": "hall"})
    client.event("dialog_ended", site="hall")

    def acts(site):
        turns = client.events("turn_ended", site=site)
        return [(act["speaker"], act["text"].lower(), act["label"]) for turn in turns for act in turn["acts"]]

    assert " ".join(text for _, text, _ in acts("hall")) == " ".join(text for _, text, _ in acts("dastream"))
    assert len({label for *_, label in acts("dastream")}) > 5
    for name in WRITERS:
        assert acts(name) == acts("dastream" if name in TIMED else "dastream-untimed"), name


@pytest.mark.parametrize("name", ["rhasspy", "vosk", "whisper", "sherpa", "deepgram", "wyoming"])
def test_each_clock_finds_the_calls_audio_in_hermes_frames(data, name):
    """The call's middle, with the recogniser a second late."""
    samples = read_audio(data / "bank-call" / "call.flac")[16 * 16_000 : 27 * 16_000]
    call = [
        each
        for each in utterances(data / "bank-call" / "recognized-words.jsonl")
        if 16 < each[1][0].start < 26
    ]
    messages = [
        (16 + (at + 512) / 16_000, "hermes/audioServer/kiosk/audioFrame", wav(samples[at : at + 512]))
        for at in range(0, len(samples), 512)
    ]
    for index, (speaker, words) in enumerate(call):
        topic = "hermes/asr/textCaptured" if name == "rhasspy" else f"dastream/kiosk/transcript/{speaker}"
        for count, payload in payloads(name, words, index):
            messages.append((words[:count][-1].end + 1, topic, payload.replace(b'"hall"', b'"kiosk"')))
    kiosk, router = Kiosk(), Router(hermes=Hermes())
    kiosk.feed(StartDialog())
    for kiosk.now, topic, payload in sorted(messages, key=lambda message: message[0]):
        for item in router.read(topic, payload, kiosk.now):
            kiosk.feed(item)
    last = [turn.acts[-1] for turn in kiosk.all(TurnEnded)]
    assert [act.end for act in last] == pytest.approx([words[-1].end for _, words in call], abs=0.25)
    assert all(act.prosody for act in last)
