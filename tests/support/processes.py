"""A program that a test starts, stops, freezes and starts again."""

import os
import signal
import subprocess

from tests.support.waiting import PATIENCE, wait_until


class Process:
    def __init__(self, command, log_path, env=None):
        self.command, self.log_path, self.env = [str(part) for part in command], log_path, env or {}
        self.process = None

    @property
    def log(self):
        """Everything that it has printed since it last started."""
        return self.log_path.read_text()

    def is_ready(self):
        return True

    def start(self):
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=os.environ | self.env
            )
        wait_until(
            lambda: self.process.poll() is not None or self.is_ready(), lambda: f"a start:\n{self.log}"
        )
        assert self.process.poll() is None, self.log
        return self

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log, lambda: f"{text!r} in:\n{self.log}")

    def send(self, number):
        self.process.send_signal(number)

    def stop(self, number=signal.SIGTERM):
        """Its exit status."""
        if self.process is None:
            return None
        self.send(number)
        self.send(signal.SIGCONT)
        return self.process.wait(PATIENCE)

    def kill(self):
        return self.stop(signal.SIGKILL)
