"""What an act's words are about. What the visitor does with them is the tagger's business."""

import re
from collections.abc import Iterable

import msgspec

from dastream.words import normalise

DAYS = ("today", "tomorrow", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_NUMBER_WORDS = """one two three four five six seven eight nine ten eleven twelve
    thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty"""
_NUMBERS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split(), 1)}
_TIMES = {
    "first": "00:00",
    "earliest": "00:00",
    "morning": "06:00",
    "noon": "12:00",
    "afternoon": "12:00",
    "evening": "17:00",
    "tonight": "17:00",
    "last": "24:00",
    "latest": "24:00",
}
_TOPICS = {
    "price": r"much|cost|costs|price|fare|expensive",
    "changes": r"direct|change|changes|nonstop",
    "duration": r"how long|arrive|arrives|get there",
    "departures": r"when|what time|leave|leaves|depart|departs",
}
_RULED_OUT = re.compile(r"\b(not|from|instead of|don't want( to go)?)( (to|on|at|in|the))* \S+")
_TICKETS = re.compile(r"\b([1-9]\d?) (?:tickets?|seats?|people|adults?|of us)\b")
_CLOCK = re.compile(r"\b(?:(?:at|around|after) (\d\d?)\b|(\d\d?)(?= ?(?:o'clock|am|pm|:\d\d)\b)|^(\d\d?)\b)")
_REQUEST = re.compile(
    r"\b(can|could|may|would|will) (i|we|you)( please)? (get|have|book|buy|make|give|take)\b"
)
_HEDGE = re.compile(r"\b(but|wait|no|not|don't|actually|unless|if|maybe|though|cancel|hold|hang)\b")
_COURTESY = re.compile(r"((please|book|it|that|that's|is|fine|right|good|great|perfect|go|ahead|do)( |$))*")


class Journey(msgspec.Struct, frozen=True):
    """The slots of a booking."""

    destination: str | None = None
    day: str | None = None
    time: str | None = None
    """HH:MM: the earliest departure that suits."""
    tickets: int | None = None

    def updated(self, news: "Journey") -> "Journey":
        return msgspec.structs.replace(self, **news.filled())

    def filled(self) -> dict[str, str | int]:
        return {slot: value for slot, value in msgspec.structs.asdict(self).items() if value}


def journey_in(text: str, towns: Iterable[str]) -> Journey:
    """The slots that a text names. Of two towns or days the later wins, as when people correct themselves."""
    plain = _RULED_OUT.sub("", _plain(text)).strip()
    tickets = _TICKETS.search(plain)
    return Journey(
        destination=_last(plain, towns),
        day=_last(plain.replace("tonight", "today"), DAYS),
        time=_time(_TICKETS.sub("", plain).strip()),
        tickets=int(tickets[1]) if tickets else None,
    )


def topic_of(question: str) -> str | None:
    """What a question asks about a route: `price`, `changes`, `duration` or `departures`."""
    plain = _plain(question)
    return next((topic for topic, words in _TOPICS.items() if re.search(rf"\b({words})\b", plain)), None)


def is_request(question: str) -> bool:
    """Whether a question only asks politely, as "can I get a ticket" does."""
    return bool(_REQUEST.search(_plain(question))) and not topic_of(question)


def is_hedged(text: str) -> bool:
    """Whether the words take something back, as in "yes but wait"."""
    return bool(_HEDGE.search(_plain(text)))


def is_courtesy(text: str) -> bool:
    """Whether the words add nothing to a yes, as "book it please" does."""
    return bool(_COURTESY.fullmatch(_plain(text)))


def _plain(text: str) -> str:
    words = [":".join(map(normalise, word.split(":"))).strip(":") for word in text.split()]
    return " ".join(_NUMBERS.get(word, word) for word in words if word)


def _last(plain: str, names: Iterable[str]) -> str | None:
    spelled = {name.lower(): name for name in names}
    return next((spelled[word] for word in reversed(plain.split()) if word in spelled), None)


def _time(plain: str) -> str | None:
    part = _last(plain, _TIMES)
    clock = _CLOCK.search(plain)
    if not clock or (clock[3] == "1" and plain != "1"):  # "one moment" is no time
        return part and _TIMES[part]
    hour = int(clock[1] or clock[2] or clock[3])
    after_noon = re.search(r"(?<![a-z])pm\b", plain) or part in ("afternoon", "evening", "tonight")
    if hour < 12 and (after_noon or hour < 6):  # no train leaves before six in the morning
        hour += 12
    return f"{hour:02}:00"
