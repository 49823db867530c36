"""systemd's notify protocol. Outside systemd it does nothing."""

import os
import socket
import time
from contextlib import suppress


class Notifier:
    """Tells the service manager that we are ready, alive or stopping."""

    def __init__(self) -> None:
        # Taken out of the environment, so that a child process does not speak for us.
        address = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._period = int(os.environ.pop("WATCHDOG_USEC", 0)) / 1e6
        self._fed = float("-inf")

    def ready(self) -> None:
        """Start-up is over."""
        self._send("READY=1")

    def alive(self) -> None:
        """Work is getting done. Call it as often as you like."""
        if self._period and time.monotonic() - self._fed > self._period / 4:
            self._fed = time.monotonic()
            self._send("WATCHDOG=1")

    def status(self, line: str) -> None:
        """Set the line that `systemctl status` shows."""
        self._send(f"STATUS={line}")

    def stopping(self) -> None:
        """Shutdown has begun."""
        self._send("STOPPING=1")

    def _send(self, state: str) -> None:
        if self._address:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock, suppress(OSError):
                sock.sendto(state.encode(), socket.MSG_DONTWAIT, self._address)
