"""`dastream run` in a process of its own, as a user would start it."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.support.processes import Process
from tests.support.waiting import PATIENCE

DASTREAM = [sys.executable, "-m", "dastream"]


def dastream(*arguments, cwd=None, env=None):
    """Run a command to its end."""
    command = [*DASTREAM, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, timeout=PATIENCE
    )


def replayed(session):
    """The final acts that `replay` prints."""
    result = dastream("replay", session, "--json")
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


class RunningService(Process):
    def is_ready(self):
        return "ready: " in self.log

    @property
    def url(self):
        """Its broker."""
        return re.search(r"ready: .* (mqtts?://[^\s,]+)", self.log)[1]


@pytest.fixture
def service(tmp_path):
    """Starts services with these arguments and this TOML. An embedded broker takes a free port."""
    made = []

    def start(*arguments, config=None, env=None):
        name = tmp_path / f"service-{len(made)}"
        if config is not None:
            name.with_suffix(".toml").write_text(config)
            arguments = ("--config", name.with_suffix(".toml"), *arguments)
        made.append(
            RunningService([*DASTREAM, "run", "--port", 0, *arguments], name.with_suffix(".log"), env)
        )
        return made[-1].start()

    yield start
    for running in made:
        running.kill()
