"""Which worker serves which site. Every worker works it out alone, and they agree."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache

from dastream.config import Config


def owner(site: str, workers: Sequence[str]) -> str:
    """By rendezvous hashing: a worker that joins or leaves moves only its own share of the sites."""
    return max(workers, key=lambda worker: hashlib.sha256(f"{worker}/{site}".encode()).digest())


class Share:
    """The sites that one worker serves."""

    def __init__(self, config: Config) -> None:
        self._worker, self._workers = config.worker, config.fleet.workers
        self._sites = config.fleet.sites and frozenset(config.fleet.sites)
        self.serves = lru_cache(maxsize=16_384)(self._serves)

    def _serves(self, site: str) -> bool:
        if self._sites and site not in self._sites:
            return False
        return not self._workers or owner(site, self._workers) == self._worker
