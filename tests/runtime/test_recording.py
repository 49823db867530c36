import resource

from tests.support.service import dastream, replayed
from tests.support.waiting import wait_until

TRANSCRIPT = "dastream/kiosk/transcript/visitor"


def test_after_a_kill_the_recording_replays_and_closes_what_was_open(
    virtual_microphone, service, subscriber, tmp_path
):
    session = tmp_path / "session"
    running = service("--record", session, config="engine.wait = 600", env=virtual_microphone.env)
    client = subscriber(running.url)
    client.publish(TRANSCRIPT, {"text": "hello", "typed": True})
    client.publish(TRANSCRIPT, {"text": "thanks", "typed": True, "end_of_utterance": False})
    client.event("act", text="thanks")
    log = session / "000001" / "inputs.jsonl"
    wait_until(lambda: "thanks" in log.read_text() and '"audio"' in log.read_text())
    running.kill()
    first, second = replayed(session)
    assert (first, second["text"]) == (client.final(), "thanks")
    assert "ends abruptly" in dastream("replay", session).stderr


def test_a_full_disk_stops_the_recording_and_not_the_tagging(service, subscriber, tmp_path):
    running = service("--no-audio", "--record", tmp_path / "session")
    client = subscriber(running.url)
    # The system refuses to let its files grow, as it does when the disk is full.
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (2000, 2000))
    for number in range(40):
        client.publish(TRANSCRIPT, {"text": "thanks", "id": str(number)})
    assert "recording has stopped" in client.event("status", recording="failed")["problems"][0]
    client.publish(TRANSCRIPT, "goodbye")
    client.final(text="goodbye")
    assert running.stop() == 0
    saved = replayed(tmp_path / "session")
    assert 5 < len(saved) < 40
    assert saved == client.finals()[: len(saved)]


def test_nothing_is_stored_unless_asked(service, subscriber, tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.chdir(home)
    running = service("--no-audio", env={"HOME": str(home), "TMPDIR": str(home)})
    client = subscriber(running.url)
    client.publish(TRANSCRIPT, "hello")
    client.publish("dastream/kiosk/control", {"type": "correct", "act": client.final()["id"], "label": "yes"})
    client.event("correction", state="learned")
    running.stop()
    assert list(home.iterdir()) == []
    assert "hello" not in running.log
