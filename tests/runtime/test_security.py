"""TLS, passwords and access rules, against mosquitto running the sample configuration."""

import asyncio
import re
import subprocess
from pathlib import Path

import pytest

from dastream.config import MqttConfig
from dastream.errors import DastreamError
from dastream.runtime.link import Link
from tests.support.waiting import free_port

CONFIGS = Path(__file__).parents[2] / "configs"
PASSWORD = "correct-horse-battery"


@pytest.fixture(scope="module")
def keys(program, tmp_path_factory):
    """A folder with an authority, the certificates that it signed, a stranger's, and passwords."""
    folder = tmp_path_factory.mktemp("keys")

    def certificate(name, *options):
        command = [
            program("openssl"),
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
        ]
        files = ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run([*command, *files, *options], cwd=folder, check=True, capture_output=True)

    signed = ("-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE")
    certificate("ca", "-addext", "keyUsage=keyCertSign")
    certificate("stranger")
    certificate("broker", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    certificate("dastream", *signed)
    (folder / "password").write_text(PASSWORD + "\n")
    (folder / "passwords").write_text(
        "".join(f"{user}:{PASSWORD}\n" for user in ("dastream", "recognizer", "frontend"))
    )
    subprocess.run([program("mosquitto_passwd"), "-U", folder / "passwords"], check=True)
    return folder


@pytest.fixture
def broker(make_mosquitto, keys):
    """The sample's two listeners, as `url` and `tls_url`."""
    port = free_port()
    sample = (
        (CONFIGS / "mosquitto.conf")
        .read_text()
        .replace("/etc/mosquitto/dastream.acl", str(CONFIGS / "mosquitto.acl"))
    )
    sample = re.sub(r"/etc/mosquitto/(\w+/)?", f"{keys}/", sample)
    broker = make_mosquitto(
        sample.replace("listener 1883 127.0.0.1", "").replace("listener 8883", f"listener {port} 127.0.0.1")
    )
    broker.tls_url = f"mqtts://127.0.0.1:{port}"
    return broker.start()


def login(user):
    return lambda client: client.username_pw_set(user, PASSWORD)


def problem(**settings):
    async def main():
        async with Link(MqttConfig(**settings), ["dastream/hall/#"]) as link:
            await link.tried.wait()
            return link.problem

    return asyncio.run(main())


def test_a_tagger_with_a_client_certificate_serves_a_recogniser_and_a_front_end(
    broker, keys, service, subscriber
):
    files = f"ca_file = '{keys}/ca.pem'\ncert_file = '{keys}/dastream.pem'\nkey_file = '{keys}/dastream.key'"
    service("--no-audio", "--broker", broker.tls_url, "--site", "hall", config=f"[mqtt]\n{files}")
    front_end = subscriber(broker.url, prepare=login("frontend"))
    recogniser = subscriber(broker.url, prepare=login("recognizer"))
    front_end.publish("dastream/hall/transcript/visitor", "forged").wait_for_publish()
    recogniser.publish("dastream/hall/act/visitor", {"type": "act", "state": "final", "text": "forged"})
    long_message = {"text": "hello", "padding": "x" * 100_000}  # more than one TLS record
    recogniser.publish("dastream/hall/transcript/visitor", long_message)
    front_end.event("turn_ended")
    front_end.event("worker", online=True)
    assert [act["text"] for act in front_end.finals()] == ["hello"]
    assert not any("/transcript/" in message.topic for message in front_end.messages)
    assert recogniser.messages == []


@pytest.mark.parametrize("in_url", [False, True])
def test_a_password_is_in_no_log_status_or_recording(in_url, broker, keys, service, subscriber, tmp_path):
    url = broker.url.replace("//", f"//dastream:{PASSWORD}@") if in_url else broker.url
    credentials = "" if in_url else "username = 'dastream'\npassword_file = '$CREDENTIALS_DIRECTORY/password'"
    config = f"[mqtt]\nbroker = '{url}'\n{credentials}"
    session = tmp_path / "session"
    running = service(
        "--no-audio",
        "--site",
        "hall",
        "--record",
        session,
        config=config,
        env={"CREDENTIALS_DIRECTORY": str(keys)},
    )
    client = subscriber(broker.url, prepare=login("dastream"))
    client.publish("dastream/hall/transcript/visitor", "hello")
    client.final()
    broker.stop()
    running.wait_for_log("no connection")
    running.stop()
    recorded = "".join(path.read_text() for path in session.glob("*/*"))
    assert "hello" in recorded
    assert PASSWORD not in running.log + repr(client.messages) + recorded


def test_each_failure_to_connect_names_its_remedy(broker, keys):
    ours = {"ca_file": keys / "ca.pem", "cert_file": keys / "dastream.pem", "key_file": keys / "dastream.key"}
    strangers = {"cert_file": keys / "stranger.pem", "key_file": keys / "stranger.key"}
    tls = broker.tls_url
    assert problem(broker=tls, **ours) is None
    assert "check mqtt.ca_file" in problem(broker=tls, **ours | {"ca_file": keys / "stranger.pem"})
    assert "check mqtt.ca_file" in problem(broker=tls, **ours | {"ca_file": None})
    assert "Hostname mismatch" in problem(broker=tls.replace("127.0.0.1", "localhost"), **ours)
    assert "mqtt.cert_file" in problem(broker=tls, **ours | strangers)
    assert "mqtt.cert_file" in problem(broker=tls, ca_file=keys / "ca.pem")
    assert "mqtts://" in problem(broker=tls.replace("mqtts", "mqtt"))
    assert "mqtt.password_file" in problem(broker=broker.url)
    assert "mqtt.password_file" in problem(
        broker=broker.url, username="dastream", password_file=keys / "passwords"
    )


def test_a_file_that_is_no_certificate_is_refused_at_the_start(keys):
    with pytest.raises(DastreamError, match="give readable PEM files"):
        problem(broker="mqtts://127.0.0.1:1", ca_file=keys / "password")
