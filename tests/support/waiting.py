"""Waiting on conditions, and finding ports."""

import asyncio
import os
import random
import socket
import time

PATIENCE = 60


def wait_until(condition, what="the condition", timeout=PATIENCE):
    """The condition's first true value. `what` may be a function, called only on failure."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.01)
    return value


async def eventually(condition):
    """`wait_until` for a test that runs inside the event loop."""
    async with asyncio.timeout(PATIENCE):
        while not (value := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.005)
    return value


def free_port():
    """A port below those that the system hands out, so that it stays free while its server restarts."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 10
    while True:
        port = 12_000 + 2000 * worker + random.SystemRandom().randrange(2000)
        with socket.socket() as sock:
            try:
                sock.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def listening(port):
    with socket.socket() as sock:
        return sock.connect_ex(("127.0.0.1", port)) == 0
