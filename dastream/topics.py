"""Where events are published, and the names that may stand in a topic."""

import re
from functools import lru_cache

from dastream.errors import BadMessage
from dastream.events import Act, Contour, DialogEnded, DialogStarted, Event, TurnEnded

PREFIX = "dastream"
LONGEST_NAME = 64
_UNSAFE = re.compile(r"[/\\+#]|\.\.|^[$.\s]|\s$")


def topic_of(event: Event, prefix: str = PREFIX) -> str:
    """The event's MQTT topic."""
    if isinstance(event, Act):
        return f"{prefix}/{event.site}/act/{event.speaker}"
    if isinstance(event, DialogStarted | DialogEnded):
        return f"{prefix}/{event.site}/dialog"
    return f"{prefix}/{event.site}/{'contour' if isinstance(event, Contour) else 'turn'}/{event.speaker}"


def qos_of(event: Event) -> int:
    """1 for an event that must arrive, 0 for one that is soon out of date."""
    if isinstance(event, Act):
        return int(event.state != "partial")
    return int(isinstance(event, TurnEnded | DialogStarted | DialogEnded))


@lru_cache(maxsize=4096)
def check_name(kind: str, name: str) -> str:
    """The name of a site, speaker or profile, if it is safe as a topic level and as a file's name."""
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable() or _UNSAFE.search(name):
        raise BadMessage(
            f"{name[:LONGEST_NAME]!r} cannot name a {kind}: use 1 to {LONGEST_NAME} printable characters, "
            "without / \\ + # or .., and with no $, dot or space first"
        )
    return name
