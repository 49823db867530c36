"""A real call through every real part: PortAudio, mosquitto, the service, a subscriber, and replay."""

import json
import time

import pytest

from dastream.sessions.timed_words import read_timed_words, transcripts
from dastream.transcripts.formats import own
from tests.support.service import replayed

RECOGNISER_DELAY = 0.3


@pytest.mark.timeout(300)
def test_the_bank_call_gives_acts_with_prosody_that_replay_exactly(
    data, mosquitto, virtual_microphone, service, subscriber, tmp_path
):
    call, session = data / "bank-call", tmp_path / "session"
    running = service(
        "--broker", mosquitto.url, "--site", "bank", "--record", session, env=virtual_microphone.env
    )
    front_end = subscriber(mosquitto.url, "dastream/bank/act/+", "dastream/bank/dialog")
    recogniser = subscriber(mosquitto.url, "nothing")

    player, start = virtual_microphone.play(call / "call.flac"), time.monotonic()
    for at, transcript in transcripts(read_timed_words(call / "recognized-words.jsonl"), "bank"):
        time.sleep(max(0, start + at + RECOGNISER_DELAY - time.monotonic()))
        recogniser.publish(f"dastream/bank/transcript/{transcript.speaker}", own.write(transcript))
    player.wait()
    running.stop()
    front_end.event("dialog_ended", reason="shutdown")

    finals = front_end.finals()
    assert replayed(session) == finals
    heard = sum(act["prosody"] for act in finals)
    assert heard > len(finals) / 2
    references = [
        act for act in map(json.loads, (call / "acts.jsonl").read_text().splitlines()) if act["label"]
    ]
    found = labels_found(references, finals, read_timed_words(call / "recognized-words.jsonl"))
    right = sum(label == reference["label"] for label, reference in zip(found, references, strict=True))
    print(f"{right} of {len(references)} right; {heard} of {len(finals)} acts with prosody")
    assert right >= 12, list(zip(found, references, strict=True))


def labels_found(references, finals, words):
    """For each reference, the label of the act that shares over half of the time of both, if any."""
    spans = []
    for speaker in {act["speaker"] for act in finals}:
        spoken = [word for name, word in words if name == speaker]
        for act in (act for act in finals if act["speaker"] == speaker):
            texts = act["text"].split()
            while [word.text for word in spoken[: len(texts)]] != texts:  # the engine dropped a word
                assert spoken.pop(0)
            spans.append((speaker, spoken[0].start, spoken[len(texts) - 1].end, act["label"]))
            del spoken[: len(texts)]
    found = []
    for reference in references:
        shares = [
            (
                (min(end, reference["end"]) - max(start, reference["start"]))
                / max(end - start, reference["end"] - reference["start"]),
                label,
            )
            for speaker, start, end, label in spans
            if speaker == reference["speaker"]
        ]
        share, label = max(shares)
        found.append(label if share > 0.5 else None)
    return found
