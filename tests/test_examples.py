import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import Process
from tests.support.waiting import wait_until

EXAMPLES = Path(__file__).parents[1] / "examples"


def node_modules(program):
    root = subprocess.run([program("npm"), "root", "--global"], capture_output=True, text=True).stdout.strip()
    if not Path(root, "mqtt").is_dir():
        pytest.skip("needs MQTT.js: npm install --global mqtt")
    return {"NODE_PATH": root}


@pytest.mark.parametrize("name", ["subscriber.py", "subscriber.cjs"])
def test_the_example_prints_the_services_final_acts(name, program, service, subscriber, tmp_path):
    python = name.endswith(".py")
    runner, env = (sys.executable, {}) if python else (program("node"), node_modules(program))
    url = service("--no-audio").url
    (tmp_path / name).write_text((EXAMPLES / name).read_text().replace("1883", url.rpartition(":")[2]))
    example, recognizer = Process([runner, tmp_path / name], tmp_path / "log", env).start(), subscriber(url)

    def heard():
        """Speak until it has subscribed."""
        recognizer.publish("dastream/hall/transcript/ann", {"text": "thank", "final": False})
        recognizer.publish("dastream/hall/transcript/ann", "thank you").wait_for_publish()
        return example.log

    try:
        wait_until(heard)
    finally:
        example.kill()
    assert set(example.log.splitlines()) == {"ann thanks thank you"}
