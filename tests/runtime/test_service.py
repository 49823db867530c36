import re
import signal
from urllib.request import urlopen

import pytest
from prometheus_client.parser import text_string_to_metric_families

from dastream.adaptation.folder import SUFFIX
from tests.support.service import dastream, replayed
from tests.support.waiting import free_port, wait_until

TRANSCRIPT = "dastream/hall/transcript/visitor"


def test_a_transcript_on_the_embedded_broker_comes_back_as_acts_and_then_its_turn(service, subscriber):
    client = subscriber(service("--no-audio", "--site", "hall").url)
    client.publish(TRANSCRIPT, {"text": "Is it", "final": False})
    client.publish(TRANSCRIPT, {"text": "Is it direct?", "final": True, "id": "t1"})
    turn = client.event("turn_ended")
    assert " ".join(act["text"] for act in turn["acts"]) == "Is it direct?"
    assert turn["acts"] == client.finals()
    assert client.events("act", state="partial")
    assert {(m.topic, m.body["type"]) for m in client.messages if m.topic != TRANSCRIPT} >= {
        ("dastream/hall/dialog", "dialog_started"),
        ("dastream/hall/act/visitor", "act"),
        ("dastream/hall/turn/visitor", "turn_ended"),
        ("dastream/hall/status", "status"),
    }


def test_bad_messages_are_logged_without_their_words_counted_and_skipped(service, subscriber):
    running = service("--no-audio", "--site", "hall")
    client = subscriber(running.url, "dastream/+/act/+", "dastream/+/status", "dastream/_worker/#")
    bad = [
        b'{"text": "my secret',
        b"\xff\xfe secret",
        b'{"secret": 1}',
        b'{"text":' + b"[" * 100_000,
        b"secret " * 200_000,
    ]
    for payload in bad:
        client.publish(TRANSCRIPT, payload)
    client.publish("dastream/hall/control", {"type": "secret"})
    for name in ("..", "", "x" * 100):
        client.publish(f"dastream/{name}/transcript/visitor", "secret")
    client.publish(TRANSCRIPT, "hello")
    client.final(text="hello")
    assert client.event("status", site="hall", rejected=6)["state"] == "ok"
    assert client.event("worker", rejected=9)["errors"] == 0
    assert len(client.finals()) == 1
    assert running.log.count("skipped: ") == 9
    assert TRANSCRIPT in running.log
    assert "my secret" not in running.log and "hello" not in running.log and "Traceback" not in running.log


def test_a_pause_ends_the_turn_with_no_further_message(service, subscriber):
    client = subscriber(service("--no-audio").url)
    client.publish(TRANSCRIPT, {"text": "one ticket", "final": True, "end_of_utterance": False})
    assert client.event("turn_ended")["reason"] == "silence"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_closes_open_acts_and_signs_off(number, mosquitto, service, subscriber):
    client = subscriber(mosquitto.url)
    running = service("--no-audio", "--broker", mosquitto.url, "--site", "hall", config="engine.wait = 600")
    client.publish(TRANSCRIPT, {"text": "a ticket", "final": True, "end_of_utterance": False})
    client.publish("dastream/hall/transcript/clerk", {"text": "where", "final": False})
    client.event("act", speaker="clerk")
    assert running.stop(number) == 0
    client.event("worker", online=False)
    ends = {act["id"]: act["state"] for act in client.events("act")}
    assert set(ends.values()) == {"final", "withdrawn"}
    assert client.event("dialog_ended")["reason"] == "shutdown"
    assert subscriber(mosquitto.url).event("status", site="hall")["state"] == "stopped"


def test_the_status_names_its_worker_whose_last_will_tells_of_a_kill(mosquitto, service, subscriber):
    running = service("--no-audio", "--broker", mosquitto.url, "--site", "hall")
    status = subscriber(mosquitto.url).event("status", site="hall")
    assert (status["model"], status["state"]) == ("kiosk-en", "ok")
    assert "yes_no_question" in status["labels"]
    client = subscriber(mosquitto.url, status["worker_topic"])
    client.event("worker", online=True)
    running.kill()
    client.event("worker", online=False)
    assert (
        subscriber(mosquitto.url, status["worker_topic"]).wait(lambda m: m.retained).body["online"] is False
    )


def test_a_site_that_gives_way_to_a_new_one_loses_its_retained_status(mosquitto, service, subscriber):
    service("--no-audio", "--broker", mosquitto.url, config="[engine]\nmax_sites = 1\ndialog_idle = 0.05")
    client = subscriber(mosquitto.url)
    client.publish(TRANSCRIPT, "hello")
    client.event("status", site="hall")
    client.event("dialog_ended")
    client.publish("dastream/platform/transcript/visitor", "hello")
    client.wait(lambda message: (message.topic, message.body) == ("dastream/hall/status", b""))


def test_a_flood_from_one_site_is_overtaken_by_another_sites_act(mosquitto, service, subscriber):
    running = service("--no-audio", "--broker", mosquitto.url)
    client = subscriber(mosquitto.url, "dastream/+/turn/+", "dastream/hall/transcript/+")
    running.send(signal.SIGSTOP)
    for number in range(300):
        client.publish("dastream/noisy/transcript/visitor", f"ticket {number} " * 20, qos=0)
    client.publish(TRANSCRIPT, "hello", qos=0)
    client.wait(lambda message: message.topic == TRANSCRIPT)
    running.send(signal.SIGCONT)
    wait_until(lambda: len(client.events("turn_ended")) == 301)
    assert [turn["site"] for turn in client.events("turn_ended")].index("hall") < 50


def test_endless_site_and_speaker_names_are_refused_past_the_limits(mosquitto, service, subscriber):
    running = service(
        "--no-audio",
        "--broker",
        mosquitto.url,
        config="[engine]\nmax_sites = 5\nmax_speakers = 3\ndialog_idle = 600",
    )
    client = subscriber(mosquitto.url, "dastream/+/act/+", "dastream/_worker/#")
    client.publish(TRANSCRIPT, "hello")
    client.final()
    for number in range(500):
        client.publish(f"dastream/site{number}/transcript/visitor", "hello")
        client.publish(f"dastream/hall/transcript/speaker{number}", "hello")
    assert client.event("worker", rejected=1000 - 4 - 2)["sites"] == 5
    for site in ("hall", "kiosk"):  # the service's own site always has room
        client.publish(f"dastream/{site}/transcript/visitor", "thanks")
        client.final(site=site, text="thanks")
    assert len(running.log.splitlines()) < 50


def test_a_correction_is_learned_survives_a_kill_and_can_be_undone(service, subscriber, tmp_path):
    def say(client, text):
        seen = len(client.events("turn_ended"))
        client.publish("dastream/hall/control", {"type": "start_dialog"})
        client.publish(TRANSCRIPT, text)
        return wait_until(lambda: client.events("turn_ended")[seen:])[0]["acts"][0]

    def correct(client, act, label):
        client.publish("dastream/hall/control", {"type": "correct", "act": act, "label": label})
        return client.event("correction", act=act, label=label)

    running = service("--no-audio", "--profiles", tmp_path / "profiles", "--record", tmp_path / "session")
    client = subscriber(running.url)
    first = say(client, "zorblat")
    assert first["label"] != "goodbye"
    assert correct(client, first["id"], "goodbye")["state"] == "learned"
    assert say(client, "zorblat")["label"] == "goodbye"
    assert correct(client, first["id"], None)["state"] == "learned"
    assert say(client, "zorblat")["label"] == first["label"]
    assert correct(client, first["id"], "thanks")["state"] == "learned"
    assert "not among" in correct(client, "no-such-act", "yes")["reason"]
    live = client.finals()
    wait_until(lambda: (tmp_path / "session/000001/inputs.jsonl").read_text().count('"profile":') == 3)
    running.kill()

    running = service("--no-audio", "--profiles", tmp_path / "profiles", "--record", tmp_path / "session")
    client = subscriber(running.url)
    assert say(client, "zorblat")["label"] == "thanks"
    running.stop()
    assert replayed(tmp_path / "session") == live + client.finals()


def test_home_assistant_finds_each_site_when_asked_to(mosquitto, service, subscriber):
    service(
        "--no-audio", "--broker", mosquitto.url, "--site", "hall", config="home_assistant.discovery = true"
    )
    found = subscriber(mosquitto.url, "homeassistant/event/#").wait(lambda message: True)
    assert "hall" in found.topic
    assert "yes_no_question" in found.body["event_types"]


def test_prometheus_gets_the_counts(service, subscriber):
    port = free_port()
    client = subscriber(service("--no-audio", config=f"metrics.listen = '{port}'").url)
    client.publish(TRANSCRIPT, "{")
    client.publish(TRANSCRIPT, "hello")
    client.event("status", site="hall")
    with urlopen(f"http://127.0.0.1:{port}/metrics") as answer:
        families = text_string_to_metric_families(answer.read().decode())
    figures = {(s.name, s.labels.get("site")): s.value for family in families for s in family.samples}
    assert figures["dastream_messages_total", None] == 2
    assert figures["dastream_rejected_total", None] == 1
    assert figures["dastream_connected", None] == 1
    assert figures["dastream_message_seconds_count", None] == 1
    assert ("dastream_site_acts_total", "hall") in figures


def test_the_console_starts_with_the_service(service):
    url = re.search(r"console is at (\S+)", service("--no-audio", "--console", "127.0.0.1:0").log)[1]
    with urlopen(url) as page:
        assert page.headers.get_content_type() == "text/html"


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["--config", "absent.toml"], "cannot read the config absent.toml"),
        (["--model", "absent"], "name a model file, or one of"),
        (["--model", "damaged.npz"], "is damaged"),
        (["--profiles", "."], "is damaged"),
        (["--record", "damaged.npz/session"], "name another folder"),
        (["--site", "a+b"], "cannot name a site"),
        (["--recognize"], "needs a microphone"),
    ],
)
def test_a_start_that_cannot_work_is_refused_in_one_line(arguments, remedy, tmp_path):
    for suffix in (".npz", SUFFIX):
        (tmp_path / f"damaged{suffix}").write_bytes(b"PK")
    result = dastream("run", "--no-audio", "--port", 0, *arguments, cwd=tmp_path)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1
    assert remedy in result.stderr


def test_a_taken_port_suggests_the_broker_that_has_it(mosquitto):
    result = dastream("run", "--no-audio", "--port", mosquitto.port)
    assert result.returncode == 1
    assert [line for line in result.stderr.splitlines() if f"--broker {mosquitto.url}" not in line] == []


def test_the_live_path_imports_no_heavy_library(service, subscriber):
    running = service("--no-audio", env={"PYTHONPROFILEIMPORTTIME": "1"})
    client = subscriber(running.url)
    client.publish(TRANSCRIPT, "hello")
    client.final()
    imported = set(re.findall(r"\| +(\w+)", running.log))
    assert "numpy" in imported
    assert not imported & {"scipy", "sklearn", "torch", "matplotlib", "aiohttp", "sounddevice"}
