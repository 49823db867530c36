"""A real call's recogniser output in every format, through a real broker and the real service."""

from tests.support.recognizers import WRITERS, payloads, utterances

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

    def acts(site):
        turns = client.events("turn_ended", site=site)
        return [(act["speaker"], act["text"].lower(), act["label"]) for turn in turns for act in turn["acts"]]

    assert len({label for *_, label in acts("dastream")}) > 5
    for name in WRITERS:
        assert acts(name) == acts("dastream"), name
