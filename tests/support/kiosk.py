"""An engine with a hand-turned clock and a synthetic microphone."""

from functools import cache

from dastream.engine import Engine
from dastream.events import Act
from dastream.inputs import SAMPLE_RATE, Audio, Tick, Transcript
from dastream.settings import Settings
from dastream.tagging.model import Model
from dastream.words import Word, split, spread
from tests.support.voices import silence, voice

BLOCK = 960


@cache
def kiosk_model():
    return Model.load("kiosk-en")


def timed(text, start, end):
    """The text's words, with true times that fill `start` to `end`."""
    return [Word(word.text, word.start, word.end) for word in spread(split(text), start, end)]


class Kiosk:
    def __init__(self, model=None, profiles=None, seed=1, **settings):
        self.engine = Engine(
            model or kiosk_model(), Settings(**settings), seed=seed, epoch=0, profiles=profiles
        )
        self.now = 0.0
        self.events = []

    def feed(self, item):
        events = self.engine.feed(item, self.now)
        self.events += events
        return events

    def wait(self, seconds):
        """Let time pass with no audio."""
        self.now += seconds
        return self.feed(Tick())

    def play(self, samples, **where):
        """Let time pass with this audio. Returns when it started and ended."""
        start = self.now
        for at in range(0, len(samples), BLOCK):
            block = samples[at : at + BLOCK]
            self.now += len(block) / SAMPLE_RATE
            self.feed(Audio(block.tobytes(), **where))
        return start, self.now

    def pause(self, seconds):
        return self.play(silence(seconds))

    def speak(self, seconds, hertz=(130, 110)):
        return self.play(voice(hertz, seconds))

    def say(self, text, times=None, **fields):
        """Send a transcript. Returns the final acts that it caused."""
        events = self.feed(Transcript(text, words=times and timed(text, *times), **fields))
        return [event for event in events if isinstance(event, Act) and event.state == "final"]

    def all(self, kind, **fields):
        return [
            event
            for event in self.events
            if isinstance(event, kind)
            and all(getattr(event, name) == value for name, value in fields.items())
        ]

    @property
    def finals(self):
        return self.all(Act, state="final")

    @property
    def heard(self):
        """The words of all final acts."""
        return " ".join(act.text for act in self.finals)

    @property
    def health(self):
        return self.engine.health("kiosk", self.now)
