"""A microphone that PortAudio really opens: the monitor of a private PulseAudio server's null sink."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.processes import Process


class VirtualMicrophone(Process):
    """With `env`, programs see it as `default` and `Virtual Mic`. It gives zeros until `play`."""

    def __init__(self, program, folder):
        self._program, self._socket, self._players = program, folder / "socket", []
        device = f'{{ type pulse; server "unix:{self._socket}"; device "mic.monitor" }}'
        (folder / "asound.conf").write_text(f'pcm.!default {device}\npcm."Virtual Mic" {device}\n')
        command = [
            *(program("pulseaudio"), "-n", "--daemonize=no", "--exit-idle-time=-1"),
            *("--use-pid-file=no", "--disable-shm=yes"),
            *("-L", f"module-native-protocol-unix socket={self._socket} auth-anonymous=1"),
            *("-L", "module-null-sink sink_name=mic rate=48000 channels=2 format=s16le norewinds=1"),
        ]
        env = {
            "PULSE_SERVER": f"unix:{self._socket}",
            "ALSA_CONFIG_PATH": str(folder / "asound.conf"),
            "XDG_CONFIG_HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
        }
        super().__init__(command, folder / "pulseaudio.log", env)

    def _list(self, kind):
        command = [self._program("pactl"), "list", "short", kind]
        return subprocess.run(command, env=os.environ | self.env, capture_output=True, text=True).stdout

    def is_ready(self):
        return "mic.monitor" in self._list("sources")

    def listeners(self):
        """A line for each stream that has it open."""
        return self._list("source-outputs").splitlines()

    def play(self, path):
        """Start playing a sound file, and return the player's process."""
        command = [self._program("paplay"), "-d", "mic", "--latency-msec=100", str(path)]
        self._players.append(subprocess.Popen(command, env=os.environ | self.env, stderr=subprocess.DEVNULL))
        return self._players[-1]

    def kill(self):
        for player in self._players:
            player.kill()
            player.wait()
        return super().kill()


@pytest.fixture
def unplugged_microphone(program):
    """One that appears at `start()`."""
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        microphone = VirtualMicrophone(program, Path(folder))
        yield microphone
        microphone.kill()


@pytest.fixture
def virtual_microphone(unplugged_microphone):
    return unplugged_microphone.start()
