import asyncio
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from dastream.config import Config, MqttConfig
from dastream.inputs import Transcript
from dastream.runtime.pipeline import MAX_FAILURES
from dastream.runtime.service import Service
from tests.support.processes import Process
from tests.support.service import DASTREAM
from tests.support.waiting import PATIENCE, eventually

UNITS = Path(__file__).parents[2] / "systemd"


@pytest.fixture
def manager():
    """The socket that systemd would listen on."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
        sock.bind(f"{folder}/notify")
        sock.settimeout(PATIENCE)
        yield sock


def environment(manager):
    return {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "100000", "JOURNAL_STREAM": "1:1"}


def hear(manager, start):
    while not (state := manager.recv(4096).decode()).startswith(start):
        pass
    return state


def unread(manager):
    manager.setblocking(False)
    states = []
    try:
        while True:
            states.append(manager.recv(4096).decode())
    except BlockingIOError:
        manager.settimeout(PATIENCE)
        return states


@pytest.mark.parametrize("name", ["dastream", "dastream-recognizer"])
def test_a_unit_verifies_and_is_little_exposed(name, program, tmp_path):
    unit = tmp_path / f"{name}@hall.service"
    unit.write_text(
        (UNITS / f"{name}@.service").read_text().replace("/opt/dastream/bin/dastream", sys.executable)
    )
    verified = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")
    report = subprocess.check_output(
        [program("systemd-analyze"), "security", "--offline=true", unit], text=True
    )
    assert float(re.search(r"exposure level for \S+: ([\d.]+)", report)[1]) < 3


def test_the_service_is_ready_and_alive_even_without_its_broker(manager, make_mosquitto, service):
    running = service("--no-audio", "--broker", make_mosquitto().url, env=environment(manager))
    hear(manager, "READY=1")
    hear(manager, "WATCHDOG=1")
    assert [line[:3] for line in running.log.splitlines()] == ["<4>", "<6>"]
    unread(manager)
    running.stop()
    hear(manager, "STOPPING=1")


def test_the_watchdog_starves_while_the_engine_fails(manager, monkeypatch, caplog):
    def broken(item, now):
        raise KeyError(item.text)

    async def main():
        async with Service(Config(microphones=[], mqtt=MqttConfig(embedded_port=0))) as service:
            await eventually(lambda: "STATUS=tagging" in unread(manager))
            with monkeypatch.context() as patch:
                patch.setattr(service.pipeline.engine, "feed", broken)
                for _ in range(MAX_FAILURES):
                    service.feed(Transcript("my secret"))
            unread(manager)
            service.link.problem = "a heartbeat has passed"
            states = await eventually(lambda: unread(manager))
            assert states == ["STATUS=a heartbeat has passed"]
            service.feed(Transcript("hello"))
            await eventually(lambda: "WATCHDOG=1" in unread(manager))

    for name, value in environment(manager).items():
        monkeypatch.setenv(name, value)
    asyncio.run(main())
    assert "KeyError" in caplog.text
    assert "secret" not in caplog.text


def test_the_recogniser_is_ready_and_alive_as_its_unit_runs_it(
    manager, mosquitto, virtual_microphone, tmp_path
):
    (tmp_path / "hall.toml").write_text(f"mqtt.broker = '{mosquitto.url}'")
    command = [*DASTREAM, "recognize", "--config", tmp_path / "hall.toml"]
    recogniser = Process(command, tmp_path / "log", environment(manager) | virtual_microphone.env).start()
    try:
        hear(manager, "READY=1")
        hear(manager, "WATCHDOG=1")
    finally:
        recogniser.kill()
