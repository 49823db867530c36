"""One kiosk: its microphones, speakers and prompts, and the dialog that is running."""

import logging
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from dastream import sounds
from dastream.alignment.clock import Clock, Placement
from dastream.alignment.prompts import Prompts
from dastream.alignment.track import STALLED, Track
from dastream.audio.channel import SpeechMark
from dastream.dialog import Dialog
from dastream.errors import BadMessage
from dastream.events import Act, DialogEnded, DialogStarted, Event
from dastream.health import Counts, Health
from dastream.inputs import Audio, ChooseProfile, Control, PromptStarted, Transcript
from dastream.settings import Settings
from dastream.speaker import Speaker
from dastream.tagging.model import Model
from dastream.tagging.profile import Example, Profile, site_profile
from dastream.words import Word

KEPT_ACTS = 100
"""How many of a site's final acts can still be corrected."""
_USUAL_GAP = 1.0  # seconds between turns

log = logging.getLogger(__name__)


@dataclass
class Shared:
    """What all the sites of an engine have in common."""

    model: Model
    settings: Settings
    wait: float
    profiles: dict[str, Profile]
    ids: Iterator[str]
    stamp: Callable[..., str]
    """The wall time of a time on the engine's clock; by default, of the present."""


class Recent(NamedTuple):
    """A final act, and the name of the profile that would learn from it."""

    example: Example
    profile: str


class Site:
    """Times are seconds on the engine's clock. Each method adds what happens to `events`."""

    def __init__(self, name: str, shared: Shared) -> None:
        self.name = name
        self.events: list[Event] = []
        self.dialog: Dialog | None = None
        self.tracks: dict[str, Track] = {}
        self.chosen: dict[str, str] = {}
        """The profiles that speakers have been given for this dialog."""
        self.recent: dict[str, Recent] = {}
        self.prompts = Prompts(shared.settings)
        self._shared, self._settings = shared, shared.settings
        self._speakers: dict[str, Speaker] = {}
        self._last_clock: Clock | None = None
        self._active = -math.inf
        self._last_transcript: float | None = None
        self._counts = Counts()

    def check_room(self, item: Transcript | Audio | Control) -> None:
        """Raise `BadMessage` if the input would bring one speaker too many."""
        known: Collection[str]
        match item:
            case Audio():
                known = self.tracks
            case Transcript():
                known = self.dialog.speakers if self.dialog else ()
            case ChooseProfile():
                known = self.chosen
            case _:
                return
        if len(known) >= self._settings.max_speakers and item.speaker not in known:
            problem = f"no room for the speaker {item.speaker!r}: {self.name} has {len(known)} (max_speakers)"
            raise BadMessage(problem, self.name)

    def listen(self, audio: Audio, now: float) -> None:
        """Take a block of one microphone's audio."""
        track = self.tracks.get(audio.speaker) or self.tracks.setdefault(
            audio.speaker, Track(audio.speaker, now)
        )
        for mark in track.push(audio, now):
            self._mark(track, mark)
        if self._settings.contours and (
            drawn := sounds.contour(self.name, self._shared.stamp(), self.dialog, track)
        ):
            self.events.append(drawn)

    def hear(self, transcript: Transcript, words: Sequence[Word], now: float) -> None:
        """Take a transcript and its words."""
        speaker, final = self._speaker(transcript.speaker), transcript.final
        track = self._track(transcript.speaker) if not (transcript.typed or transcript.late) else None
        self._counts.transcripts += 1
        self._last_transcript = now
        if speaker.repeats(transcript, words, now):
            self._counts.duplicates += final
            return
        ends = final and transcript.end_of_utterance is not False
        if words:
            placed = self._place(speaker, words, track, final, ends, now)
            if not transcript.typed:
                audible, placed = len(placed.words), self.prompts.without_echo(placed, final, now)
                self._counts.echoes += final and len(placed.words) < audible
        else:
            placed = Placement(words)
            speaker.clock.forget_partial()
        if placed.words:
            self._prepare(transcript.speaker, placed, track, now)
        if self.dialog and (placed.words or transcript.speaker in self.dialog.speakers):
            self._add(self.dialog.hear(transcript, placed, track, ends))
        speaker.note(transcript, placed, track, ends, now)

    def start_prompt(self, message: PromptStarted, now: float) -> None:
        """The kiosk starts to speak."""
        self.prompts.start(message, now)
        self._active = now
        if self.dialog is None:
            self.start_dialog(None, "prompt", now)
        # Words that were spoken before the prompt do not answer it, however late they come.
        since = now - self._settings.max_delay
        if not any(t.channel.speech(max(t.claimed + 0.3, since), now) for t in self.tracks.values()):
            self._announce(math.inf)

    def choose(self, speaker: str, profile: str | None, now: float) -> None:
        """Give a speaker a profile until the dialog ends."""
        self._active = now
        if profile is None:
            self.chosen.pop(speaker, None)
            return
        self.chosen[speaker] = profile
        if profile not in self._shared.profiles:
            log.warning("%s: there is no profile %r yet; corrections will start it", self.name, profile)

    def start_dialog(self, name: str | None, reason: str, origin: float) -> Dialog:
        """Begin a dialog whose second 0 is at `origin`."""
        if self.dialog:
            self.end_dialog("new_dialog")
        shared, ids = self._shared, next(self._shared.ids)
        name, self._active = name or ids, max(origin, self._active)
        self.dialog = Dialog(
            shared.model,
            site=self.name,
            name=name,
            ids=ids,
            origin=origin,
            wait=shared.wait,
            stamp=shared.stamp,
        )
        when = {"time": shared.stamp(), "origin": shared.stamp(origin)}
        self.events.append(DialogStarted(site=self.name, dialog=name, reason=reason, **when))
        for track in self.tracks.values():
            track.drawn = min(track.drawn, origin)
        return self.dialog

    def end_dialog(self, reason: str) -> None:
        """End every open act, and forget the visitor."""
        if self.dialog:
            for name in self.dialog.speakers:
                self._end_turn(name, "dialog_ended")
                self._speakers[name].leave()
            time = self._shared.stamp()
            self.events.append(DialogEnded(site=self.name, dialog=self.dialog.name, reason=reason, time=time))
        self.dialog = None
        self.chosen.clear()
        self.prompts.take_started(math.inf)

    def deadline(self, now: float) -> float:
        """When `expire` next has something to do, as far as is known at `now`."""
        due = self._idle_at()
        for speaker in self._speakers.values():
            due = min(due, speaker.deadline(now))
        for track in self.tracks.values():
            if track.speaking_since is not None:
                due = min(due, track.channel.until + STALLED)
        return due

    def expire(self, now: float) -> None:
        """Do what silence up to `now` calls for."""
        for track in self.tracks.values():
            if track.speaking_since is not None and track.channel.until + STALLED <= now:
                self._mark(track, track.stop())
        for name, speaker in self._speakers.items():
            if speaker.deadline(now) <= now:
                self._end_turn(name, "silence")
        if self._idle_at() <= now:
            self.end_dialog("idle")

    def profile_name(self, speaker: str) -> str:
        """The name of the profile that the speaker's corrections go to."""
        return self.chosen.get(speaker) or (
            speaker if speaker in self._shared.profiles else site_profile(self.name)
        )

    def profile(self, name: str) -> Profile | None:
        """The profile of this name, or else the site's."""
        return self._shared.profiles.get(name) or self._shared.profiles.get(site_profile(self.name))

    def health(self, now: float) -> Health:
        """The site's state, for the status."""
        overdue = now - self._settings.max_delay
        return Health(
            self.dialog.name if self.dialog else None,
            {name: track.health(now) for name, track in self.tracks.items()},
            None if self._last_transcript is None else round(now - self._last_transcript, 1),
            any(track.unanswered_since() < overdue for track in self.tracks.values()),
            msgspec.structs.replace(self._counts),
        )

    def _speaker(self, name: str) -> Speaker:
        speaker = self._speakers.get(name)
        if speaker is None:
            if len(self._speakers) >= self._settings.max_speakers:
                present = self.dialog.speakers if self.dialog else {}
                del self._speakers[next(other for other in self._speakers if other not in present)]
            speaker = self._speakers[name] = Speaker(self._shared.wait, self._settings.max_delay)
        return speaker

    def _track(self, speaker: str) -> Track | None:
        return next(iter(self.tracks.values())) if len(self.tracks) == 1 else self.tracks.get(speaker)

    def _place(
        self,
        speaker: Speaker,
        words: Sequence[Word],
        track: Track | None,
        final: bool,
        ends: bool,
        now: float,
    ) -> Placement:
        if self._last_clock and self._last_clock is not speaker.clock:
            speaker.clock.follow(self._last_clock)
        placed = speaker.clock.place(
            words, now, track, final=final, ends=ends, floor=self._floor(speaker, now)
        )
        if track:
            track.answer(now)
        if final:
            self._last_clock = speaker.clock
            if len(placed.words) < len(words):
                self._counts.ghosts += 1
                log.info('%s: dropped words that came in silence; send "typed": true to keep such', self.name)
        return placed

    def _floor(self, speaker: Speaker, now: float) -> float:
        """The earliest time at which the speaker's next words can have begun."""
        if self.dialog is None:
            return -math.inf
        latest = max([other.end for other in self._speakers.values()])
        if (
            latest > now - 0.1 and not speaker.in_turn
        ):  # transcripts come faster than speech, as a backlog does
            return latest + _USUAL_GAP
        return max(speaker.end, self.dialog.origin)

    def _prepare(self, name: str, placed: Placement, track: Track | None, now: float) -> None:
        """Bring the dialog up to the moment at which the words were spoken."""
        span, self._active = placed.span(), now
        dialog = self.dialog or self.start_dialog(None, "words", min(span[0], now) if span else now)
        if span:
            for other in dialog.speakers:
                speaker = self._speakers[other]
                if (
                    other == name
                    or not speaker.in_turn
                    or speaker.guessing
                    or speaker.track not in (track, None)
                ):
                    continue
                if span[0] > speaker.end - 0.1 and span[1] >= speaker.end + self._shared.wait > -math.inf:
                    self._end_turn(other, "silence")  # the speech that kept their turn open was this
        self._announce(span[0] if span and placed.doubt is None else math.inf)
        dialog.conversation.use_profile(name, self.profile(self.profile_name(name)))

    def _announce(self, until: float) -> None:
        assert self.dialog
        for message in self.prompts.take_started(until):
            self.dialog.conversation.prompt(message.text, message.id, message.expects_confirmation)

    def _end_turn(self, name: str, reason: str) -> None:
        assert self.dialog
        self._speakers[name].end_turn()
        self._add(self.dialog.conversation.end_turn(name, reason))

    def _add(self, events: list[Event]) -> None:
        assert self.dialog
        self.events += events
        for event in events:
            if isinstance(event, Act) and event.state == "final":
                self._counts.acts += 1
                if example := self.dialog.conversation.example(event.id):
                    self.recent[event.id] = Recent(example, self.profile_name(event.speaker))
                if len(self.recent) > KEPT_ACTS:
                    del self.recent[next(iter(self.recent))]

    def _idle_at(self) -> float:
        if self.dialog is None and not self.chosen:
            return math.inf
        return max(self._active, self.prompts.until) + self._settings.dialog_idle

    def _mark(self, track: Track, mark: SpeechMark) -> None:
        during = self.prompts.playing(mark.at)
        self.events.append(sounds.speech(self.name, self._shared.stamp(), self.dialog, track, mark, during))
