"""Decides from the acts when the kiosk speaks, what it says, and whether it may book. It keeps no clock."""

import secrets
from collections import deque
from datetime import datetime

from dastream.events import Act, DialogEnded, DialogStarted, SpeechStarted, SpeechStopped, TurnEnded
from dastream.inputs import PromptStarted
from dastream.reservation.booking import Booking
from dastream.reservation.phrases import is_courtesy, is_hedged, is_request
from dastream.reservation.timetable import Timetable

Heard = Act | TurnEnded | SpeechStarted | SpeechStopped | DialogStarted | DialogEnded

PATIENCE = 6.0
"""Seconds that the kiosk holds back for a visitor who has kept the floor or only listened."""
WORDS_DELAY = 3.0
"""Seconds that a recogniser gets to deliver the words of a voice that has stopped."""
STALE = 10.0
"""Seconds after which an act is too old to act on."""
OFFER_LIFETIME = 60.0
"""Seconds for which "Shall I book?" can be answered."""
SURE = 0.8
"""The confidence that a `yes` needs to book."""
MAX_ACTS = 50
"""Held at once, and explained on the page."""

_SLACK = 0.5  # seconds by which a voice may outlast its last word
_QUESTIONS = ("yes_no_question", "other_question")
_NO_REPLY = {
    "floor": "Keeps the floor, so the kiosk waits.",
    "backchannel": "Only listening: this confirms nothing.",
}
_COURTESIES = {"greeting": "Hello!", "thanks": "You're welcome.", "goodbye": "Goodbye!"}


class Dialog:
    """The kiosk's side of one site. Times are Unix times."""

    def __init__(self, timetable: Timetable, speaker: str = "visitor") -> None:
        self._timetable, self._speaker = timetable, speaker
        self._turns: deque[str] = deque(maxlen=MAX_ACTS)
        self.notes: dict[str, str] = {}
        """What the kiosk made of each recent act, by the act's id."""
        self._speaking = False
        self._begin(None)

    def _begin(self, dialog: str | None) -> None:
        self.booking = Booking(self._timetable)
        self.saying = f"Hello! {self.booking.question()}"
        self.deadline: float | None = None
        """When to call `wake`."""
        self._dialog = dialog
        self._held: deque[Act] = deque(maxlen=MAX_ACTS)
        self._voice_end = 0.0  # seconds from the dialog's start
        self._offer: str | None = None
        self._offered_at = 0.0

    @property
    def holding(self) -> bool:
        """The visitor's turn has ended, but they have more to say."""
        return bool(self._held)

    def hear(self, event: Heard, now: float) -> PromptStarted | None:
        """Follow one message, and give the reply if it is time for one."""
        if isinstance(event, DialogStarted | DialogEnded):
            if isinstance(event, DialogEnded) == (event.dialog == self._dialog):
                self._begin(event.dialog if isinstance(event, DialogStarted) else None)
        elif event.speaker == self._speaker:
            if isinstance(event, TurnEnded):
                return self._end_turn(event, now)
            if isinstance(event, SpeechStarted):
                self._speaking = not event.during_prompt  # which may be the kiosk's own voice
            elif isinstance(event, SpeechStopped) and self._speaking:
                self._speaking, self._voice_end = False, event.at or 0.0
            if self.deadline:
                return self._reply_or_hold(now, hearing_words=isinstance(event, Act))
        return None

    def wake(self, now: float) -> PromptStarted | None:
        """Stop holding back, if the deadline has come."""
        return self._reply(now) if self.deadline and now >= self.deadline else None

    def withdraw_offer(self) -> None:
        """Book on no `yes` until "Shall I book?" has been asked again."""
        self._offer = None

    def _end_turn(self, turn: TurnEnded, now: float) -> PromptStarted | None:
        if turn.turn in self._turns or not turn.acts or turn.reason == "dialog_ended":
            return None
        self._turns.append(turn.turn)
        if any(act.late for act in turn.acts) or now - datetime.fromisoformat(turn.time).timestamp() > STALE:
            for act in turn.acts:
                self._note(act, "Arrived too late to act on.")
            self.withdraw_offer()  # it may have been a "no"
            return None
        if turn.dialog != self._dialog:
            self._begin(turn.dialog)
        for act in turn.acts:
            if act.label in _NO_REPLY:
                self._note(act, _NO_REPLY[act.label])
        self._held.extend(act for act in turn.acts if act.label != "backchannel")
        return self._reply_or_hold(now)

    def _reply_or_hold(self, now: float, hearing_words: bool = False) -> PromptStarted | None:
        last = self._held[-1] if self._held else None
        if hearing_words or self._speaking or not last or last.label == "floor":
            self.deadline = now + PATIENCE
        elif last.end is not None and self._voice_end > last.end + _SLACK:
            self.deadline = now + WORDS_DELAY  # the microphone has heard more than the recogniser has sent
        else:
            return self._reply(now)
        return None

    def _reply(self, now: float) -> PromptStarted:
        turn = list(self._held)
        doubt = self._doubt(turn, now)
        self._held.clear()
        self.deadline = None
        if not doubt:
            for act in turn:
                if act.label == "yes":
                    self._note(act, "Confirms the offer, so the kiosk books.")
            return self._say(self.booking.book(), now)
        before = self.booking.journey
        sentences = [self._take(act, doubt) for act in turn if act.label != "floor"]
        labels = {act.label for act in turn}
        same_offer = self.booking.stage == "confirm" and self.booking.journey == before
        if same_offer and "no" in labels and "goodbye" not in labels:
            return self._say("All right, nothing is booked. What shall I change?", now)
        if same_offer and labels and labels <= {"yes", "order"}:
            sentences.append("To be sure, I need a plain yes.")
        if "goodbye" not in labels and not ("thanks" in labels and self.booking.stage == "booked"):
            sentences.append(self.booking.question())
        offers = self.booking.stage == "confirm" and "goodbye" not in labels
        return self._say(" ".join(dict.fromkeys(filter(None, sentences))), now, offers)

    def _doubt(self, turn: list[Act], now: float) -> str | None:
        """Why these acts do not book."""
        agreed = [act for act in turn if act.label == "yes"]
        if not agreed or self.booking.stage != "confirm":
            return "Agrees, but there is no offer to confirm yet."
        if not self._offer or now - self._offered_at > OFFER_LIFETIME:
            return "The offer has lapsed, so the kiosk asks again."
        if any(act.prompt != self._offer for act in agreed):
            return "Answers an earlier prompt, so the kiosk asks again."
        if max(act.confidence for act in agreed) < SURE:
            return "Not sure enough to book on."
        if turn[-1].label == "floor" or not all(self._adds_nothing(act) for act in turn):
            return "The turn goes on after the yes, so nothing is booked yet."
        return None

    def _adds_nothing(self, act: Act) -> bool:
        if act.label in ("statement", "order"):
            return is_courtesy(act.text)
        harmless = act.label in ("yes", "floor", *_COURTESIES)
        return harmless and not is_hedged(act.text) and not self.booking.changes(act.text)

    def _take(self, act: Act, doubt: str) -> str | None:
        """Act on one act, and give the sentence that it calls for."""
        if act.label in _QUESTIONS and not is_request(act.text):
            self._note(act, "A question: answered, and no slot is filled.")
            return self.booking.answer(act.text)
        if act.label == "repeat_request":
            self._note(act, "Did not catch it, so the kiosk repeats.")
            return self.saying.removesuffix(self.booking.question()).strip()
        if act.label == "disruption":
            self._note(act, "Broken off: its words fill no slot.")
            return "Take your time."
        if changed := self.booking.fill(act.text):
            self._note(act, f"Fills the slot{'s' * (len(changed) > 1)}: {', '.join(changed)}.")
        elif act.label == "yes":
            self._note(act, doubt)
        elif act.label in ("statement", "order") and self.booking.stage == "destination":
            return self.booking.answer("")
        return _COURTESIES.get(act.label)

    def _say(self, text: str, now: float, offers: bool = False) -> PromptStarted:
        prompt = PromptStarted(text, id=f"p-{secrets.token_hex(4)}", expects_confirmation=offers)
        self.saying = text
        self._offer, self._offered_at = prompt.id if offers else None, now
        return prompt

    def _note(self, act: Act, note: str) -> None:
        self.notes[act.id] = note
        if len(self.notes) > MAX_ACTS:
            del self.notes[next(iter(self.notes))]
