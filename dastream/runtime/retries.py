"""Waiting between attempts."""

import asyncio
import random

FIRST_SECONDS = 0.1
LONGEST_SECONDS = 5.0


class Backoff:
    """Each wait is twice the last, with jitter so that a fleet does not come back all at once."""

    def __init__(self) -> None:
        self._delay = FIRST_SECONDS

    def reset(self) -> None:
        """The attempt worked."""
        self._delay = FIRST_SECONDS

    async def wait(self) -> None:
        """Sleep until the next attempt is due."""
        await asyncio.sleep(self._delay * random.uniform(0.5, 1.0))
        self._delay = min(2 * self._delay, LONGEST_SECONDS)
