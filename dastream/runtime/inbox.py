"""Messages waiting for the engine. Sites take turns, so a noisy one delays only itself."""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import Callable

from dastream.runtime.link import Message

MAX_SITE_BYTES = 4 * 2**20
MAX_TOTAL_BYTES = 16 * 2**20
FAIR_SHARE_BYTES = 2**13
"""When the inbox is full, a site may still hold this much, until the total has doubled."""
SLICE_SECONDS = 0.002
"""How long a backlog is worked on before the loop reads the sockets again."""

_OVERHEAD_BYTES = 1000  # of the Python objects that hold a site's only message


class _Queue:
    def __init__(self) -> None:
        self.messages: deque[Message] = deque()
        self.size = 0


def _size(message: Message) -> int:
    return len(message.topic) + len(message.payload) + _OVERHEAD_BYTES


class Inbox:
    """Serves a lone message at once, and a backlog one message a site in rotation."""

    def __init__(self, serve: Callable[[Message], None]) -> None:
        self._serve = serve
        self._queues: OrderedDict[str, _Queue] = OrderedDict()
        self._size = 0
        self._busy = False
        self._loop = asyncio.get_running_loop()

    def put(self, site: str, message: Message) -> bool:
        """Take the message, unless its site already has more than its share waiting."""
        if not self._busy:
            self._busy = True
            self._loop.call_soon(self._work)
            self._serve(message)
            return True
        queue = self._queues.get(site) or _Queue()
        held, total = queue.size + _size(message), self._size + _size(message)
        if held > MAX_SITE_BYTES or total > MAX_TOTAL_BYTES * (2 if held <= FAIR_SHARE_BYTES else 1):
            return False
        queue.messages.append(message)
        queue.size, self._size = held, total
        self._queues[site] = queue
        return True

    def drain(self, seconds: float) -> bool:
        """Serve waiting messages for up to this long, and say whether none is left."""
        until = time.monotonic() + seconds
        while self._queues and time.monotonic() < until:
            site, queue = self._queues.popitem(last=False)
            message = queue.messages.popleft()
            queue.size -= _size(message)
            self._size -= _size(message)
            if queue.messages:
                self._queues[site] = queue
            self._serve(message)
        return not self._queues

    def _work(self) -> None:
        try:
            self.drain(SLICE_SECONDS)
        finally:
            self._busy = bool(self._queues)
            if self._busy:
                self._loop.call_soon(self._work)
